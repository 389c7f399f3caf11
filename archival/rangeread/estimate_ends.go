package rangeread

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// lookUpEnds adds the ends of these relationships to those that are known. One that the archive lacks is lost.
func (e *estimator) lookUpEnds(ctx context.Context, relationships []archival.Version) error {
	var unknown []format.Entity
	for _, version := range relationships {
		for _, end := range (&Relationship{Version: version}).ends() {
			if _, isKnown := e.ends[end]; !isKnown {
				e.ends[end] = choice{role: lost}
				unknown = append(unknown, end)
			}
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	choices, err := e.chooseEnds(ctx, slices.Clone(unknown))
	if err != nil {
		return err
	}
	maps.Copy(e.ends, choices)
	if err := e.markSelected(ctx, choices); err != nil {
		return err
	}
	if err := e.markDueOfContext(ctx, slices.Clone(unknown)); err != nil {
		return err
	}
	if e.withWholeContext && e.moment.predatesContext {
		return e.markContext(ctx, unknown)
	}
	return nil
}

// markSelected tells the selected nodes from the neighbours that are due in the range too.
func (e *estimator) markSelected(ctx context.Context, choices map[format.Entity]choice) (err error) {
	var due []format.Header
	for _, chosen := range choices {
		if chosen.role == Neighbour && chosen.IsDue() {
			due = append(due, chosen.Header)
		}
	}
	if len(e.query.Labels) > 0 && len(due) > 0 {
		due, err = e.archive.DueHeadersOf(ctx, e.selection, entitiesOf(due))
	}
	for _, version := range due {
		if chosen := choices[version.Entity]; chosen.role == Neighbour && chosen.Ref() == version.Ref() {
			e.ends[version.Entity] = choice{version, Selected}
		}
	}
	return err
}

// markDueOfContext finds the ends that the context has, and that were also due in the range. Each is selected, or else
// counted in keptAsContext.
func (e *estimator) markDueOfContext(ctx context.Context, ends []format.Entity) error {
	ends = slices.DeleteFunc(ends, func(end format.Entity) bool { return e.ends[end].role != Context })
	if len(ends) == 0 {
		return nil
	}
	due, err := e.archive.DueHeadersOf(ctx, e.selection, ends)
	for _, version := range due {
		switch {
		case e.ends[version.Entity].role != Context || !e.selects(&version):
		case e.moment.isDueByItsRules(version):
			e.ends[version.Entity] = choice{version, Selected}
		default:
			e.wasDueInRange[version.Entity] = true
		}
	}
	return err
}

// markContext is for a range that predates the context. It keeps its own versions of neighbours that the context has.
func (e *estimator) markContext(ctx context.Context, ends []format.Entity) error {
	seen, err := e.archive.SeenAt(ctx, ends, e.moment.ContextMoment)
	for _, version := range seen {
		if e.ends[version.Entity].role == Neighbour {
			e.ends[version.Entity] = choice{version, Context}
		}
	}
	return err
}
