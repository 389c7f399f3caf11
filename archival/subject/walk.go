package subject

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

// An arrival is a node together with all that decides where a path may go on from it.
type arrival struct {
	node format.Entity
	// during has the runs that saw all of the context's relationships since the last due one.
	during Span
	// anchor is the run whose context goes with the last due relationship, or zero if there was none.
	anchor format.RunID
}

// A visit is an arrival after some steps, and the ways in which the last of them led to it. A subject's has none.
type visit struct {
	arrival
	ways []way
}

// A way is one step over one relationship.
type way struct {
	from  *visit
	link  *Link
	isDue bool // it is crossed as due, and not as a part of the context
}

// A walker follows the paths of one selection.
type walker struct {
	archive  archival.Archive
	timeline Timeline
	indices  map[string]string   // by type
	layers   map[string][]*visit // where each beginning of a path leads, by its text
	trails   *Trails
}

// Walk follows the paths of a selection through all years. The archive must be open, as by Open.
func Walk(ctx context.Context, archive archival.Archive, timeline Timeline, selection Selection) (*Trails, error) {
	indices, err := indicesByName(ctx, archive, format.KindRelationship)
	if err != nil {
		return nil, err
	}
	var subjects []*visit
	for _, node := range selection.Subjects {
		subjects = append(subjects, &visit{arrival: arrival{node: node, during: Always}})
	}
	w := walker{
		archive:  archive,
		timeline: timeline,
		indices:  indices,
		layers:   map[string][]*visit{"": subjects},
		trails:   &Trails{visits: slices.Clone(subjects)},
	}
	for _, path := range selection.Along {
		if err := w.follow(ctx, path); err != nil {
			return nil, err
		}
	}
	return w.trails, nil
}

// follow takes those steps of a path that no earlier path began with.
func (w *walker) follow(ctx context.Context, path Path) error {
	for i, step := range path {
		beginning := path[:i+1]
		if _, isTaken := w.layers[beginning.String()]; isTaken {
			continue
		}
		before := w.layers[path[:i].String()]
		after, err := w.takeStep(ctx, before, step)
		if err != nil {
			return err
		}
		if len(before) > 0 && len(after) == 0 {
			w.trails.DeadEnds = append(w.trails.DeadEnds, beginning)
		}
		w.layers[beginning.String()] = after
		w.trails.visits = append(w.trails.visits, after...)
	}
	return nil
}

func (w *walker) takeStep(ctx context.Context, before []*visit, step config.Hop) ([]*visit, error) {
	index, isArchived := w.indices[step.Type]
	if !isArchived {
		return nil, nil
	}
	visitsAt := map[format.Entity][]*visit{}
	for _, from := range before {
		visitsAt[from.node] = append(visitsAt[from.node], from)
	}
	search := archival.LinkSearch{Nodes: slices.Collect(maps.Keys(visitsAt)), Index: index}
	links, err := ReadLinks(ctx, w.archive, search)
	if err != nil {
		return nil, err
	}

	after := layer{}
	for _, link := range links {
		near, far := link.Start, link.End
		if !step.Outgoing {
			near, far = far, near
		}
		for _, from := range visitsAt[near] {
			w.cross(from, link, far, after)
		}
	}
	return slices.Collect(maps.Values(after)), nil
}

// cross adds the ways over a relationship that hold. One that was context before it became due is crossed as both.
func (w *walker) cross(from *visit, link *Link, far format.Entity, after layer) {
	spans := link.contextSpans()
	for _, span := range spans {
		if during := span.intersect(from.during); !during.isEmpty() {
			after.add(arrival{node: far, during: during, anchor: from.anchor}, way{from: from, link: link})
		}
	}
	if !link.IsDue() {
		return
	}
	anchor := w.timeline.ContextOf(link.ArchivedBy())
	if !from.during.Has(anchor) {
		return
	}
	during := Always
	if len(spans) > 0 {
		// The context shows since when it has existed, so it leads to nothing that was archived before that.
		during.First = spans[0].First
	}
	after.add(arrival{node: far, during: during, anchor: anchor}, way{from: from, link: link, isDue: true})
}

// A layer has the visits that one step leads to.
type layer map[arrival]*visit

func (l layer) add(at arrival, by way) {
	if l[at] == nil {
		l[at] = &visit{arrival: at}
	}
	l[at].ways = append(l[at].ways, by)
}
