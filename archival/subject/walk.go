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
	// farIsDueSince says that the node to which the context led has fallen due without this relationship.
	farIsDueSince bool
}

// A walker follows the paths of one selection.
type walker struct {
	archive  archival.Archive
	timeline Timeline
	// reachesUnlinked also reaches a due node that the application has unlinked from the path, and from all else.
	reachesUnlinked bool

	indices map[string]string   // by type
	layers  map[string][]*visit // where each beginning of a path leads, by its text
	trails  *Trails
}

// Walk follows the paths of a selection through all years. The archive must be open, as by Open.
func Walk(ctx context.Context, archive archival.Archive, timeline Timeline, selection Selection) (*Trails, error) {
	w := walker{archive: archive, timeline: timeline}
	return w.walk(ctx, selection)
}

func (w *walker) walk(ctx context.Context, selection Selection) (_ *Trails, err error) {
	w.indices, err = indicesByName(ctx, w.archive, format.KindRelationship)
	if err != nil {
		return nil, err
	}
	var subjects []*visit
	for _, node := range selection.Subjects {
		subjects = append(subjects, &visit{arrival: arrival{node: node, during: Always}})
	}
	w.layers = map[string][]*visit{"": subjects}
	w.trails = &Trails{visits: slices.Clone(subjects)}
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
		after, metOpposite, err := w.takeStep(ctx, before, step)
		if err != nil {
			return err
		}
		if len(before) > 0 && len(after) == 0 {
			w.trails.deadEnds = append(w.trails.deadEnds, beginning)
		}
		if len(after) == 0 && metOpposite {
			w.trails.reversed = append(w.trails.reversed, beginning)
		}
		w.layers[beginning.String()] = after
		w.trails.visits = append(w.trails.visits, after...)
	}
	return nil
}

// takeStep also reports whether the step has met relationships of its type that point the other way.
func (w *walker) takeStep(
	ctx context.Context, before []*visit, step config.Hop,
) (after []*visit, metOpposite bool, err error) {
	visitsAt := map[format.Entity][]*visit{}
	for _, from := range before {
		visitsAt[from.node] = append(visitsAt[from.node], from)
	}
	links, err := w.readLinks(ctx, slices.Collect(maps.Keys(visitsAt)), step)
	if err != nil {
		return nil, false, err
	}
	isOpposite := func(link *Link) bool {
		near, _ := link.ends(step)
		return len(visitsAt[near]) == 0
	}
	metOpposite = slices.ContainsFunc(links, isOpposite)
	after, err = w.cross(ctx, visitsAt, slices.DeleteFunc(links, isOpposite), step)
	return after, metOpposite, err
}

// readLinks returns the relationships of a step's type at some nodes, in either direction.
func (w *walker) readLinks(ctx context.Context, nodes []format.Entity, step config.Hop) ([]*Link, error) {
	index, isArchived := w.indices[step.Type]
	if !isArchived {
		return nil, nil
	}
	return ReadLinks(ctx, w.archive, archival.LinkSearch{Nodes: nodes, Index: index})
}

// cross returns where the relationships of a step lead from the visits at their near ends.
func (w *walker) cross(
	ctx context.Context, visitsAt map[format.Entity][]*visit, links []*Link, step config.Hop,
) ([]*visit, error) {
	withdrawnToCross, err := w.withdrawnToCross(ctx, links, step)
	if err != nil {
		return nil, err
	}

	dueSince, err := w.findDueSince(ctx, links, step)
	if err != nil {
		return nil, err
	}
	after := layer{}
	tried := 0
	for _, link := range links {
		near, far := link.ends(step)
		tried += len(visitsAt[near])
		if err := checkBranching(tried); err != nil {
			return nil, err
		}
		isDue := link.IsDue() || withdrawnToCross[link]
		for _, from := range visitsAt[near] {
			// A relationship that was context before it became due is crossed as both.
			after.crossAsContext(way{from: from, link: link, farIsDueSince: dueSince[far]}, far)
			if isDue {
				after.crossAsDue(from, link, far, w.timeline.ContextOf(link.ArchivedBy()))
			}
		}
	}
	return slices.Collect(maps.Values(after)), nil
}

// A layer has the visits that one step leads to.
type layer map[arrival]*visit

// crossAsContext adds a way for each span in which the relationship existed together with those before it.
func (l layer) crossAsContext(by way, far format.Entity) {
	for _, span := range by.link.contextSpans() {
		if during := span.intersect(by.from.during); !during.isEmpty() {
			l.add(arrival{node: far, during: during, anchor: by.from.anchor}, by)
		}
	}
}

// crossAsDue adds a way if the relationships before this one were whole when it was archived.
func (l layer) crossAsDue(from *visit, link *Link, far format.Entity, archived format.RunID) {
	if !from.during.Has(archived) {
		return
	}
	during := Always
	if spans := link.contextSpans(); len(spans) > 0 {
		// The context shows since when it has existed, so it leads to nothing that was archived before that.
		during.First = spans[0].First
	}
	l.add(arrival{node: far, during: during, anchor: archived}, way{from: from, link: link, isDue: true})
}

func (l layer) add(at arrival, by way) {
	if l[at] == nil {
		l[at] = &visit{arrival: at}
	}
	l[at].ways = append(l[at].ways, by)
}
