package rangeread

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrEmpty matches, by errors.Is, every error that says that a query selects nothing.
var ErrEmpty = errors.New("the query selects nothing")

// SelectsNothing refuses a query because of a field of its Request: "from", "labels" or "types".
func SelectsNothing(field, cause, hint string) error {
	refusal := usererror.Invalid(field, cause, hint)
	refusal.SettingImplied = true
	refusal.Err = ErrEmpty
	return refusal
}

// Check refuses a query that selects nothing, with ErrEmpty, and warns of what would surprise its author.
func Check(
	ctx context.Context, archive archival.Archive, query Query, zone *time.Location,
) (warnings []string, err error) {
	opened, err := openScope(ctx, archive, query)
	if err != nil {
		return nil, err
	}
	if query.HasSubjects() {
		return opened.checkSubjects(ctx, zone)
	}
	counts, err := archive.CountRange(ctx, opened.selection)
	if err != nil {
		return nil, err
	}
	isEmpty := counts.Total() == 0
	warnings, err = opened.checkNames(ctx, isEmpty)
	if err != nil {
		return nil, err
	}
	if isEmpty {
		return nil, opened.explainEmpty(ctx, zone)
	}
	if query.Context != Linked {
		warnings = append(warnings, opened.moment.warnings()...)
	}
	partial, err := partialWarnings(ctx, archive, opened.reports, query, zone)
	if err != nil {
		return nil, err
	}
	removed, err := opened.removalWarnings(ctx, zone)
	if err != nil {
		return nil, err
	}
	replaced, err := opened.replacedWarnings(ctx)
	return slices.Concat(warnings, opened.lossWarnings(), removed, partial, replaced, opened.zoneWarnings(zone)), err
}

// IsEmpty reports whether a range has no due data. Check refuses such a range, whatever context it would have.
func IsEmpty(ctx context.Context, archive archival.Archive, query Query) (bool, error) {
	if query.HasSubjects() {
		return false, nil // It has the subjects themselves.
	}
	indices, err := archive.Indices(ctx)
	if err != nil {
		return false, err
	}
	counts, err := archive.CountRange(ctx, query.toRange(indices))
	return counts.Total() == 0, err
}

// checkNames warns of each label and type that the archive has never seen. It refuses the query if an unknown label
// may be why the range is empty, or if all of its types are unknown.
func (s *scope) checkNames(ctx context.Context, rangeIsEmpty bool) (warnings []string, err error) {
	labels, err := s.unknownLabels(ctx)
	if err != nil {
		return nil, err
	}
	types := s.unknownTypes()
	switch {
	case len(s.selection.Indices) == 0: // explainEmpty says that the whole archive is empty
		return nil, nil
	case rangeIsEmpty && len(labels) > 0:
		return nil, SelectsNothing("labels", labels[0].Cause, labels[0].Hint)
	case len(types) > 0 && len(types) == len(s.query.Types):
		return nil, SelectsNothing("types", types[0].Cause, types[0].Hint)
	}
	for _, problem := range slices.Concat(labels, types) {
		warnings = append(warnings, problem.Error())
	}
	return warnings, nil
}

// unknownLabels describes each of the query's labels that no due node has.
func (s *scope) unknownLabels(ctx context.Context) ([]*usererror.Error, error) {
	indexed := s.indexedNames(format.KindNode)
	var problems []*usererror.Error
	for _, label := range s.query.Labels {
		if slices.Contains(indexed, label) {
			continue
		}
		// A node with several labels is in the index of only one.
		count, err := s.archive.CountDueNodesWithLabel(ctx, label)
		if err != nil {
			return nil, err
		}
		if count == 0 {
			problems = append(problems, describeUnknown("no node is archived under the label", label, indexed))
		}
	}
	return problems, nil
}

// unknownTypes describes each of the query's types that has no index.
func (s *scope) unknownTypes() []*usererror.Error {
	indexed := s.indexedNames(format.KindRelationship)
	var problems []*usererror.Error
	for _, name := range s.query.Types {
		if !slices.Contains(indexed, name) {
			problems = append(problems, describeUnknown("no relationship is archived under the type", name, indexed))
		}
	}
	return problems
}

// indexedNames lists the labels or the types that have an index.
func (s *scope) indexedNames(kind format.Kind) []string {
	var names []string
	for _, index := range s.selection.Indices {
		if index.Key.Kind == kind {
			names = append(names, index.Key.Name)
		}
	}
	return names
}

func describeUnknown(problem, name string, known []string) *usererror.Error {
	cause := fmt.Sprintf("%s %.60q", problem, name)
	if nearest, found := config.Nearest(name, known); found {
		return usererror.New(cause, fmt.Sprintf("did you mean %.60q?", nearest))
	}
	return usererror.New(cause, "`coldgraph status` lists what is")
}

// explainEmpty refuses the query, and says which dates the archive covers.
func (s *scope) explainEmpty(ctx context.Context, zone *time.Location) error {
	coverage, err := ReadCoverage(ctx, s.archive, zone)
	if err != nil {
		return err
	}
	if coverage.Oldest.IsZero() {
		cause := fmt.Sprintf("the archive %q is empty", s.archive.Names())
		return SelectsNothing("from", cause, "run `coldgraph archive` first, or correct elasticsearch.prefix")
	}
	nothing := "nothing"
	if len(s.query.Labels) > 0 || len(s.query.Types) > 0 {
		nothing = "nothing with those labels and types"
	}
	cause := fmt.Sprintf("%s is archived for %s", nothing, s.query.Describe(zone))
	if len(s.accepted) > 0 {
		cause += ": " + describeAccepted(s.accepted)
	}
	return SelectsNothing("from", cause, "the archive covers "+coverage.Days(zone).Describe(zone))
}
