package rangeread

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// An EmptyError says that a query selects nothing, and what would.
type EmptyError struct {
	Field   string // of the Request: "from", "labels" or "types"
	Message string
}

func (e *EmptyError) Error() string { return e.Message }

// Check refuses a query that selects nothing, with an *EmptyError, and warns of what would surprise its author.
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
	var labels, types []string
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
		return nil, &EmptyError{"labels", labels[0]}
	case len(types) > 0 && len(types) == len(s.Types):
		return nil, &EmptyError{"types", types[0]}
	}
	return append(labels, types...), nil
}

func unknown(problem, name string, known []string) string {
	if near, found := config.Nearest(name, known); found {
		return fmt.Sprintf("%s %.60q; did you mean %.60q?", problem, name, near)
	}
	return fmt.Sprintf("%s %.60q; `coldgraph status` lists what is", problem, name)
}

func (s scope) explainEmpty(ctx context.Context, zone *time.Location) error {
	coverage, err := ReadCoverage(ctx, s.archive, zone)
	if err != nil {
		return err
	}
	if coverage.Oldest.IsZero() {
		return &EmptyError{"from", fmt.Sprintf("the archive %q is empty; run `coldgraph archive` first, or correct elasticsearch.prefix", s.archive.Names())}
	}
	nothing := "nothing"
	if len(s.Labels)+len(s.Types) > 0 {
		nothing = "nothing with those labels and types"
	}
	return &EmptyError{"from", fmt.Sprintf("%s is archived for %s; the archive covers %s", nothing, s.Describe(zone), coverage.Days(zone).Describe(zone))}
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
