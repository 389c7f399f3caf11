package rangeread

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrEmpty lies under every error that says that a query selects nothing.
var ErrEmpty = errors.New("the query selects nothing")

// SelectsNothing refuses a query because of a field of its Request: "from", "labels" or "types".
func SelectsNothing(field, cause, hint string) error {
	refusal := usererror.Invalid(field, cause, hint)
	refusal.SettingImplied = true
	refusal.Err = ErrEmpty
	return refusal
}

// Check refuses a query that selects nothing, with ErrEmpty, and warns of what would surprise its author.
func Check(ctx context.Context, archive *elastic.Archive, query Query, zone *time.Location) (warnings []string, err error) {
	s, err := openScope(ctx, archive, query)
	if err != nil {
		return nil, err
	}
	nodes, err := archive.Count(ctx, format.KindDueNode, elastic.And(s.dueInRange(), s.withLabels()))
	if err != nil {
		return nil, err
	}
	links, err := archive.Count(ctx, format.KindRelationship, s.timedLinks())
	if err != nil {
		return nil, err
	}
	if warnings, err = s.checkNames(ctx, nodes+links == 0); err != nil {
		return nil, err
	}
	if nodes+links == 0 {
		return nil, s.explainEmpty(ctx, zone)
	}
	if s.All {
		return warnings, nil
	}
	reach, err := s.reach(ctx, zone)
	if err == nil && reach.Before(s.To) {
		warnings = append(warnings, "the range reaches past what has been archived: newer data, from "+when.Describe(reach, zone)+" on, is not in it")
	}
	return warnings, err
}

// openScope makes all that was written visible, and fails if a part of the archive cannot be read.
func openScope(ctx context.Context, archive *elastic.Archive, query Query) (scope, error) {
	if err := archive.CheckHealth(ctx); err != nil {
		return scope{}, err
	}
	if err := checkNoneLost(ctx, archive); err != nil {
		return scope{}, err
	}
	if err := archive.Refresh(ctx); err != nil {
		return scope{}, err
	}
	return newScope(ctx, archive, query)
}

func checkNoneLost(ctx context.Context, archive *elastic.Archive) error {
	lost, err := archive.LostIndices(ctx)
	if err == nil && len(lost) > 0 {
		err = fmt.Errorf("the archive has lost the index %s, so any range may be incomplete; restore it from a backup", strings.Join(lost, ", "))
	}
	return err
}

// checkNames warns of each label and type that the archive has never seen, and refuses if that leaves none.
func (s scope) checkNames(ctx context.Context, empty bool) ([]string, error) {
	var labels, types []*usererror.Error
	shelvedLabels, shelvedTypes := s.shelved(format.KindDueNode), s.shelved(format.KindRelationship)
	for _, label := range s.Labels {
		if slices.Contains(shelvedLabels, label) {
			continue
		}
		count, err := s.archive.Count(ctx, format.KindDueNode, elastic.And(elastic.Terms(elastic.Labels, label), elastic.Not(s.inContext())))
		if err != nil {
			return nil, err
		}
		if count == 0 {
			labels = append(labels, unknown("no node is archived under the label", label, shelvedLabels))
		}
	}
	for _, kind := range s.Types {
		if !slices.Contains(shelvedTypes, kind) {
			types = append(types, unknown("no relationship is archived under the type", kind, shelvedTypes))
		}
	}
	switch {
	case len(s.indices) == 0:
		return nil, nil
	case empty && len(labels) > 0:
		return nil, SelectsNothing("labels", labels[0].Cause, labels[0].Hint)
	case len(types) > 0 && len(types) == len(s.Types):
		return nil, SelectsNothing("types", types[0].Cause, types[0].Hint)
	}
	var warnings []string
	for _, warning := range append(labels, types...) {
		warnings = append(warnings, warning.Error())
	}
	return warnings, nil
}

func unknown(problem, name string, known []string) *usererror.Error {
	cause := fmt.Sprintf("%s %.60q", problem, name)
	if near, found := config.Nearest(name, known); found {
		return usererror.New(cause, fmt.Sprintf("did you mean %.60q?", near))
	}
	return usererror.New(cause, "`coldgraph status` lists what is")
}

func (s scope) explainEmpty(ctx context.Context, zone *time.Location) error {
	coverage, err := ReadCoverage(ctx, s.archive, zone)
	if err != nil {
		return err
	}
	if coverage.Oldest.IsZero() {
		return SelectsNothing("from", fmt.Sprintf("the archive %q is empty", s.archive.Names()),
			"run `coldgraph archive` first, or correct elasticsearch.prefix")
	}
	nothing := "nothing"
	if len(s.Labels)+len(s.Types) > 0 {
		nothing = "nothing with those labels and types"
	}
	return SelectsNothing("from", fmt.Sprintf("%s is archived for %s", nothing, s.Describe(zone)),
		"the archive covers "+coverage.Days(zone).Describe(zone))
}

// reach returns a time before which the archive is complete: the latest cutoff of a copy that came to its end, or
// else the end of the last day that the archive holds.
func (s scope) reach(ctx context.Context, zone *time.Location) (reach time.Time, err error) {
	runs, err := archival.List[struct {
		Cutoff time.Time
		State  string
	}](ctx, s.archive, "run", 100)
	for _, run := range runs {
		if (run.State == "finished" || run.State == "refused") && run.Cutoff.After(reach) {
			reach = run.Cutoff
		}
	}
	if err != nil || !reach.IsZero() {
		return reach, err
	}
	coverage, err := ReadCoverage(ctx, s.archive, zone)
	return coverage.Days(zone).End, err
}
