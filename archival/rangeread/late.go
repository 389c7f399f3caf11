package rangeread

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// noteLateEnds finds the neighbours that data touches which came after the range was closed. The range may lack those,
// and then shows each as it was when the first such data came. That takes a scan of its own, so that the choice does
// not depend on the order of reading. It is usually empty.
func (r *reader) noteLateEnds(ctx context.Context, nodes archival.RangeNodes) error {
	if r.moment.Run == 0 || r.query.ForRestore {
		return nil
	}
	scan, err := r.archive.PlanLateScan(ctx, r.selection, nodes, r.moment.neighboursAsOf(), r.parallel)
	if err != nil {
		return err
	}
	r.touchedLate = map[format.Entity]format.RunID{}
	return scan.Read(ctx, func(_ context.Context, page archival.Page) error {
		for i := range page.Len() {
			// The scan that follows fails on damage that matters.
			if version, damage := page.Version(i); damage == nil {
				r.noteLateEndsOf(&Relationship{Version: version})
			}
		}
		return nil
	})
}

func (r *reader) noteLateEndsOf(relationship *Relationship) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, end := range relationship.ends() {
		first, noted := r.touchedLate[end]
		if !r.slots.of(end).numbered() && (!noted || relationship.Run < first) {
			r.touchedLate[end] = relationship.Run
		}
	}
}
