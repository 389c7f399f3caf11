package subject

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

// A path does not follow a relationship that the application has withdrawn, since its far end may have passed to
// someone else. But if that end belongs to nobody else, its archived versions are still the subject's data, and an
// erasure must reach them.

// withdrawnToCross returns those of a step's withdrawn relationships that it crosses all the same.
func (w *walker) withdrawnToCross(ctx context.Context, links []*Link, step config.Hop) (map[*Link]bool, error) {
	byFarEnd := map[format.Entity][]*Link{}
	for _, link := range links {
		if link.Due.Ending.Cause == format.Withdrawn {
			_, far := link.ends(step)
			byFarEnd[far] = append(byFarEnd[far], link)
		}
	}
	farEnds := slices.Collect(maps.Keys(byFarEnd))
	headers, err := ReadHeaders(ctx, w.archive, farEnds)
	if err != nil {
		return nil, err
	}
	wasNeverDue := func(far format.Entity) bool { return format.NewestDue(headers[far]).IsZero() }
	farEnds = slices.DeleteFunc(farEnds, wasNeverDue)
	unlinked, err := w.findUnlinked(ctx, farEnds, step)
	if err != nil {
		return nil, err
	}

	toCross := map[*Link]bool{}
	for _, far := range farEnds {
		for _, link := range byFarEnd[far] {
			if link.dependent() == far {
				// A dependent that has got another owner is no longer withdrawn.
				toCross[link] = format.NewestDue(headers[far]).Ending.Cause == format.Withdrawn
			} else {
				toCross[link] = unlinked[far]
			}
		}
	}
	return toCross, nil
}

// findUnlinked returns the nodes to which no due relationship leads by a step, if the walk is to reach such nodes.
func (w *walker) findUnlinked(
	ctx context.Context, nodes []format.Entity, step config.Hop,
) (map[format.Entity]bool, error) {
	if !w.reachesUnlinked || len(nodes) == 0 {
		return nil, nil
	}
	unlinked := map[format.Entity]bool{}
	for _, node := range nodes {
		unlinked[node] = true
	}
	links, err := w.readLinks(ctx, nodes, step)
	for _, link := range links {
		if _, far := link.ends(step); link.IsDue() {
			delete(unlinked, far)
		}
	}
	return unlinked, err
}

// dependent returns the end that was the other's dependent, or the zero Entity.
func (l *Link) dependent() format.Entity {
	due := format.Document{Header: l.Due, Start: format.End{Entity: l.Start}, End: format.End{Entity: l.End}}
	return due.Dependent()
}
