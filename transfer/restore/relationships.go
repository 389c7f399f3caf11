package restore

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// restoreRelationships creates the relationships of a page that are wanted and missing. All of their ends have slots.
func (r *restorer) restoreRelationships(ctx context.Context, page []rangeread.Relationship) error {
	items := relationshipItems(page)
	if err := r.history.bringUpToDate(ctx, items); err != nil {
		return err
	}
	if err := r.findRelationships(ctx, items); err != nil {
		return err
	}
	missing := filterItems(items, func(it *item) bool { return !it.found && hasNoConflict(it) && r.isWanted(it) })
	if err := r.createNeighbours(ctx, missing); err != nil {
		return err
	}
	// One batch at a time, so that under a maximum rate the ends are confirmed shortly before they are used.
	for batch := range slices.Chunk(missing, r.writer.throttle.BatchSize) {
		if err := r.createRelationships(ctx, batch); err != nil {
			return err
		}
	}
	for _, it := range items {
		switch {
		case it.found:
			r.counter.live(it)
		case !r.isWanted(it):
			r.counter.deletedByApplication(it, r.keys)
		case hasNoConflict(it):
			r.counter.restored(it)
		default:
			r.counter.conflict(it, r.keys)
		}
	}
	return nil
}

func (r *restorer) createRelationships(ctx context.Context, relationships []*item) error {
	if err := r.confirmEnds(ctx, relationships); err != nil {
		return err
	}
	for _, relationship := range relationships {
		r.attach(relationship)
	}
	return r.writer.write(ctx, filterItems(relationships, hasNoConflict))
}

func (r *restorer) endsOf(relationship *item) [2]slot {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return [2]slot{r.slots[relationship.endPositions[0]], r.slots[relationship.endPositions[1]]}
}

func (it *item) setEnds(ends [2]slot) {
	it.relationship.Start = ends[0].id
	it.relationship.End = ends[1].id
}

// attach gives a relationship the ids of its ends, or else a conflict.
func (r *restorer) attach(relationship *item) {
	ends := r.endsOf(relationship)
	relationship.setEnds(ends)
	for side, end := range ends {
		// An end may be left in the archive only because the other end cannot be restored. The conflict then names
		// that other end, which is the cause.
		if !end.state.canBeEnd() || (end.state == nodeArchived && hasNoConflict(relationship)) {
			name := r.counter.nameOf(relationship.endPositions[side])
			relationship.conflict = whyNoEnd[end.state]
			relationship.conflict.causeWithoutValues = "one of its ends " + relationship.conflict.cause
			relationship.conflict.cause = "its end, " + name + ", " + relationship.conflict.cause
		}
	}
}

// confirmEnds looks again at the live ends of these relationships. They may have been found hours ago, and Neo4j may
// have given their ids to others since.
func (r *restorer) confirmEnds(ctx context.Context, relationships []*item) error {
	liveEnds := map[int64]slot{} // by position
	var ids []int64
	for _, relationship := range relationships {
		for side, end := range r.endsOf(relationship) {
			position := relationship.endPositions[side]
			if _, listed := liveEnds[position]; end.state == nodeLive && !listed {
				liveEnds[position] = end
				ids = append(ids, end.id)
			}
		}
	}
	fingerprints := map[int64]uint32{}
	err := neo4jdb.Retry(ctx, func() error {
		return r.live.Nodes(ctx, ids, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
			fingerprints[node.ID] = r.fingerprint(node.Node)
			return nil
		})
	})
	if err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for position, end := range liveEnds {
		if now, exists := fingerprints[end.id]; !exists || now != end.fingerprint {
			r.slots[position].state = nodeAbsent
		}
	}
	return nil
}
