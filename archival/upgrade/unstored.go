package upgrade

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A vacancy is an id that a node has left by a purge, with no later step of that node under it.
type vacancy struct {
	node format.Entity
	id   format.SourceID
}

// findUnstoredNodes finds the nodes that were taken for a purged one, and not purged themselves. Nothing was stored for
// such a node, but a later copy has a relationship that ends on it. It returns the first such run for each vacancy.
//
// One without such a relationship has left no trace. If the source still has it, the next copy takes it for a new node.
func (u *upgrader) findUnstoredNodes(ctx context.Context, w *window) (map[vacancy]format.RunID, error) {
	suspects, err := u.findLateRelationships(ctx, w)
	if err != nil {
		return nil, err
	}
	staysOf := func(node format.Entity) []stay { return staysIn(u.retrace(w.lineages[node])) }
	// A relationship's own run is what counts here, so the receipts are not asked.
	asWritten := func(relationship *archival.Version) format.Marker { return format.Marker{Run: relationship.Run} }

	found := map[vacancy]format.RunID{}
	noteIfLate := func(relationship *archival.Version, end *format.End, last stay) {
		at := vacancy{node: end.Entity, id: last.sourceID()}
		isLate := last.Until.Run != 0 && last.Until.Run < relationship.Run
		if isLate && w.Has(last.ID) && (found[at] == 0 || relationship.Run < found[at]) {
			found[at] = relationship.Run
		}
	}
	for refs := range slices.Chunk(suspects, 10*lookUpSize) {
		err := u.archive.EachIntactVersion(ctx, format.KindRelationship, refs, func(page []archival.Version) error {
			return u.eachEnd(ctx, page, staysOf, asWritten, noteIfLate)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// findLateRelationships returns what a copy wrote with an end that has the very time of a node which an earlier run had
// purged. An unstored node has that time, and few others do.
func (u *upgrader) findLateRelationships(ctx context.Context, w *window) (late []format.Ref, err error) {
	firstPurges := map[int64]format.RunID{} // by time
	var beganElsewhere []int64
	for _, versions := range w.under {
		for _, v := range versions {
			if !v.isPurged() {
				continue
			}
			if first := firstPurges[v.Time.UnixMilli()]; first == 0 || v.purges[0].Run < first {
				firstPurges[v.Time.UnixMilli()] = v.purges[0].Run
			}
			if !w.Has(v.Entity.ID) {
				beganElsewhere = append(beganElsewhere, v.Entity.ID)
			}
		}
	}
	if len(firstPurges) == 0 {
		return nil, nil
	}

	earliest := slices.Min(slices.Collect(maps.Values(firstPurges)))
	err = u.archive.EachEndTime(ctx, earliest, w.IDWindow, beganElsewhere, func(relationship format.Ref, at int64) {
		if first := firstPurges[at]; first == 0 || first >= relationship.Run {
			return
		}
		if report := runs.Lookup(u.reports, relationship.Run); report != nil && report.Kind() == runs.KindArchive {
			late = append(late, relationship)
		}
	})
	return slices.Compact(late), err
}

// withUnstored adds a comeback for each of a node's vacancies that was taken.
func withUnstored(steps []*step, taken map[vacancy]format.RunID) []*step {
	seen := map[format.SourceID]bool{}
	for _, s := range slices.Backward(steps) {
		id := s.version.Source
		if run := taken[vacancy{node: s.version.Entity, id: id}]; run != 0 && !seen[id] {
			steps = append(steps, unstoredAfter(s, run))
		}
		seen[id] = true
	}
	return steps
}
