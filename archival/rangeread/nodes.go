package rangeread

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// revisedBatchSize is how many revised nodes are looked up together. Each has two versions at least.
const revisedBatchSize = lookUpBatchSize / 2

// readNodes emits the selected nodes. Most have one version in the range and are streamed; the rest are looked up.
func (r *reader) readNodes(ctx context.Context) error {
	revised := map[format.Entity]struct{}{}
	noteRevision := func(header format.Header) { revised[header.Entity] = struct{}{} }
	scan, err := r.archive.PlanNodeScan(ctx, r.selection, r.parallel, noteRevision)
	if err != nil {
		return planningError(err)
	}
	r.meter.Begin(r.verb+" nodes", 0, scan.Count()+int64(len(revised)))
	err = scan.Read(ctx, func(ctx context.Context, page archival.Page) error {
		return r.emitUnrevisedNodes(ctx, page, revised)
	})
	if err != nil {
		return err
	}
	return r.readRevisedNodes(ctx, revised)
}

// emitUnrevisedNodes emits a page of first versions, less those of the revised nodes.
func (r *reader) emitUnrevisedNodes(ctx context.Context, page archival.Page, revised map[format.Entity]struct{}) error {
	nodes := make([]Node, 0, page.Len())
	for i := range page.Len() {
		version, err := page.Version(i)
		if _, superseded := revised[version.Entity]; superseded && !version.IsZero() {
			continue // so it does not matter whether it is damaged
		}
		if err != nil {
			return damaged(err)
		}
		// The archive has compared the time only to the millisecond.
		if r.selects(&version.Header) {
			nodes = append(nodes, Node{Role: Selected, Version: version})
		}
	}
	r.meter.Advance(int64(page.Len()), 0)
	return r.emitNodes(ctx, nodes, emittedFlag)
}

// readRevisedNodes emits those of the revised nodes that are selected.
func (r *reader) readRevisedNodes(ctx context.Context, revised map[format.Entity]struct{}) error {
	entities := slices.SortedFunc(maps.Keys(revised), func(a, b format.Entity) int { return cmp.Compare(a.ID, b.ID) })
	for batch := range slices.Chunk(entities, revisedBatchSize) {
		choices, err := r.chooseVersions(ctx, batch, func(versions []format.Header) choice {
			chosen := r.chooseSelected(versions)
			if chosen.role == Selected && wasRedated(chosen.Header, versions) {
				r.timeChanged = append(r.timeChanged, chosen.Entity.ID)
			}
			return chosen
		})
		if err != nil {
			return err
		}
		if err := r.emitChosen(ctx, choices, emittedFlag); err != nil {
			return err
		}
		r.meter.Advance(int64(len(batch)), 0)
	}
	return nil
}

// wasRedated reports whether a node's relationships may record another time than that of the chosen version. They may
// record that of any version, also of a later one that was not due.
func wasRedated(chosen format.Header, versions []format.Header) bool {
	hasOtherTime := func(version format.Header) bool { return !version.Time.Equal(chosen.Time) }
	return chosen.TimeChanged || slices.ContainsFunc(versions, hasOtherTime)
}

// emitNodes gives the sink those of the nodes that it has not had before. It overwrites the slice. flags are added to
// their slots: the emittedFlag may be set early while no relationship is being read.
func (r *reader) emitNodes(ctx context.Context, nodes []Node, flags slot) error {
	nodes = r.numberNewNodes(nodes, flags)
	if len(nodes) == 0 {
		return nil
	}
	r.meter.Advance(0, int64(len(nodes)))
	return r.sink.Nodes(ctx, nodes)
}

// numberNewNodes gives an id to each node that has none, counts those, and returns them. It overwrites the slice.
func (r *reader) numberNewNodes(nodes []Node, flags slot) []Node {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	fresh := nodes[:0]
	for _, node := range nodes {
		if known := r.slots.of(node.Entity); known.numbered() {
			if known.role() == Neighbour && node.Role == Context { // The range predates the context, which has it too.
				r.slots.set(node.Entity, known.withRole(Context))
			}
			continue
		}
		node.ID = r.nextID
		r.nextID++
		if node.Role == Selected {
			r.counts.Nodes++
		} else {
			r.counts.ContextNodes++
		}
		r.slots.set(node.Entity, numberedSlot(node.Role, node.ID)|flags)
		fresh = append(fresh, node)
	}
	return fresh
}
