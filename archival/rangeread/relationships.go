package rangeread

import (
	"context"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// newestRevisions has the newest due version of each relationship that has several.
type newestRevisions map[format.Entity]versionOrder

// A versionOrder has the fields of a header that order an entity's versions, in a third of the header's memory.
type versionOrder struct {
	run      format.RunID
	revision int64
	digest   format.Digest
	// isSuperseded says that the entity has a later version, which need not be due.
	isSuperseded bool
}

func (n newestRevisions) note(header format.Header) {
	if header.IsDue() && !n.supersedes(header) {
		n[header.Entity] = versionOrder{
			run:          header.Run,
			revision:     header.Revision,
			digest:       header.Digest,
			isSuperseded: header.Ending.Cause == format.Superseded,
		}
	}
}

// supersedes reports whether a newer version than this one has been noted.
func (n newestRevisions) supersedes(header format.Header) bool {
	newest := n[header.Entity]
	return format.Header{Run: newest.run, Revision: newest.revision, Digest: newest.digest}.Compare(header) > 0
}

// noteSuccessors adds the later versions that the range's searches have not found, since those have other times.
func (n newestRevisions) noteSuccessors(ctx context.Context, archive archival.Versions) error {
	var superseded []format.Entity
	for entity, newest := range n {
		if newest.isSuperseded {
			superseded = append(superseded, entity)
		}
	}
	for batch := range slices.Chunk(superseded, revisedBatchSize) {
		revisions, err := archive.RevisionsOf(ctx, format.KindRelationship, batch)
		if err != nil {
			return err
		}
		for _, revision := range revisions {
			n.note(revision)
		}
	}
	return nil
}

// readRelationships emits the due relationships, and the neighbours that they need. The selected nodes must be emitted.
func (r *reader) readRelationships(ctx context.Context) error {
	nodes := r.selectedNodes()
	if err := r.noteLateEnds(ctx, nodes); err != nil {
		return err
	}
	revisions := newestRevisions{}
	scan, err := r.archive.PlanRelationshipScan(ctx, r.selection, nodes, r.parallel, revisions.note)
	if err != nil {
		return planningError(err)
	}
	if err := revisions.noteSuccessors(ctx, r.archive); err != nil {
		return err
	}
	r.meter.Begin(r.verb+" relationships", 0, scan.Count())
	err = scan.Read(ctx, func(ctx context.Context, page archival.Page) error {
		relationships, err := newestIn(page, revisions)
		if err != nil {
			return err
		}
		r.meter.Advance(int64(page.Len()), 0)
		return r.emitOrQueue(ctx, relationships)
	})
	if err != nil {
		return err
	}
	return r.emitWithNeighbours(ctx, r.pending.take())
}

// selectedNodes names the nodes whose relationships the archive cannot find by time alone. No scan may be running.
func (r *reader) selectedNodes() archival.RangeNodes {
	nodes := archival.RangeNodes{TimeChanged: r.timeChanged}
	if len(r.query.Labels) > 0 {
		nodes.Selected = r.slots.idsWith(Selected)
	}
	return nodes
}

// newestIn decodes the relationships of a page that no revision supersedes.
func newestIn(page archival.Page, revisions newestRevisions) ([]Relationship, error) {
	relationships := make([]Relationship, 0, page.Len())
	for i := range page.Len() {
		version, err := page.Version(i)
		if !version.IsZero() && revisions.supersedes(version.Header) {
			continue // so it does not matter whether it is damaged
		}
		if err != nil {
			return nil, damaged(err)
		}
		relationships = append(relationships, Relationship{Version: version})
	}
	return relationships, nil
}

// emitOrQueue emits the relationships whose ends the sink has, and makes the others pending. If that fills a batch, it
// emits the batch too. It overwrites the slice.
func (r *reader) emitOrQueue(ctx context.Context, relationships []Relationship) error {
	ready, fullBatch := r.triage(relationships)
	if err := r.emitRelationships(ctx, ready); err != nil {
		return err
	}
	return r.emitWithNeighbours(ctx, fullBatch)
}

// triage drops the relationships that the range does not hold, or that were seen before. It returns those whose ends
// the sink has, and makes the others pending. It also returns all that are pending if they fill a batch.
func (r *reader) triage(relationships []Relationship) (ready, fullBatch []Relationship) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	ready = relationships[:0]
	for _, relationship := range relationships {
		start := r.slots.of(relationship.Start.Entity)
		end := r.slots.of(relationship.End.Entity)
		if !r.belongs(&relationship, start, end) {
			continue
		}
		isNew := r.seenRelationships.add(relationship.Entity)
		if !isNew {
			continue
		}
		switch {
		case r.leavesOut(&relationship, start, end):
			r.countLeftOut(&relationship)
		case start.emitted() && end.emitted():
			relationship.StartID = start.id()
			relationship.EndID = end.id()
			ready = append(ready, relationship)
		default:
			r.pending.add(relationship)
		}
	}
	if r.pending.full() {
		fullBatch = r.pending.take()
	}
	return ready, fullBatch
}

// belongs reports whether a relationship is the range's, though it may be left out. The whole archive also has one
// without a due end, if an import brought it or that end is lost, but not one of a withdrawn dependent.
func (s *scope) belongs(relationship *Relationship, start, end slot) bool {
	endsOnSelected := start.role() == Selected || end.role() == Selected
	mayLackDueEnd := relationship.Entity.Store == format.ImportedStore || s.dropsDangling || s.query.ForRestore
	takesAll := s.query.All && len(s.query.Labels) == 0 && mayLackDueEnd
	return s.shows(&relationship.Header) && (endsOnSelected || takesAll || s.inRangeByOwnTime(relationship))
}

// inRangeByOwnTime reports whether the range holds a relationship whatever its ends are.
func (s *scope) inRangeByOwnTime(relationship *Relationship) bool {
	return !relationship.Time.IsZero() && s.selection.SelectsRelationshipsByTime() &&
		s.selection.CoversVersion(&relationship.Header)
}

// leavesOut reports whether a relationship is left out for its own time, or for an end that is known to be OutOfRange
// or lost.
func (s *scope) leavesOut(relationship *Relationship, start, end slot) bool {
	if start.role() == lost || end.role() == lost {
		return true
	}
	isDatedOutside := !relationship.Time.IsZero() && !s.selection.CoversVersion(&relationship.Header)
	leavesRange := isDatedOutside || start.role() == OutOfRange || end.role() == OutOfRange
	return leavesRange && !s.query.Neighbors && !s.inRangeByOwnTime(relationship)
}

// countLeftOut needs the mutex to be held.
func (r *reader) countLeftOut(relationship *Relationship) {
	if r.slots.of(relationship.Start.Entity).role() == lost || r.slots.of(relationship.End.Entity).role() == lost {
		r.counts.RelationshipsLost++
		return
	}
	r.counts.addLeftOut(r.typeOf(relationship.Index), 1)
}

// typeOf returns the type whose relationships an index holds, or else the name of one that is newer than the scope.
func (s *scope) typeOf(index string) string {
	byName := func(known archival.Index, name string) int { return strings.Compare(known.Name, name) }
	if i, found := slices.BinarySearchFunc(s.selection.Indices, index, byName); found {
		return s.selection.Indices[i].Key.Name
	}
	return index
}

// emitRelationships gives the sink relationships that have the ids of their ends.
func (r *reader) emitRelationships(ctx context.Context, relationships []Relationship) error {
	if len(relationships) == 0 {
		return nil
	}
	r.mutex.Lock()
	r.counts.Relationships += int64(len(relationships))
	r.mutex.Unlock()
	r.meter.Advance(0, int64(len(relationships)))
	return r.sink.Relationships(ctx, relationships)
}
