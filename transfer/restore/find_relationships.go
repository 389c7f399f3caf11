package restore

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// findRelationships marks the relationships that the source has as found. It looks by id, and then by content.
func (r *restorer) findRelationships(ctx context.Context, relationships []*item) error {
	if err := r.findRelationshipsByID(ctx, relationships); err != nil {
		return err
	}
	// Only a relationship between two nodes that were live before can have an equal one.
	var betweenLiveNodes []*item
	for _, it := range relationships {
		if it.found || !hasNoConflict(it) {
			continue
		}
		if ends := r.endsOf(it); ends[0].state == nodeLive && ends[1].state == nodeLive {
			it.setEnds(ends)
			betweenLiveNodes = append(betweenLiveNodes, it)
		}
	}
	if len(betweenLiveNodes) == 0 {
		return nil
	}
	return r.findEqualRelationships(ctx, betweenLiveNodes)
}

// findRelationshipsByID finds those that have never left the source, edited or not.
func (r *restorer) findRelationshipsByID(ctx context.Context, relationships []*item) error {
	byID := map[int64][]*item{}
	for _, it := range relationships {
		if it.archived().MayBeIn(r.store) {
			byID[it.Source.ID] = append(byID[it.Source.ID], it)
		}
	}
	return neo4jdb.Retry(ctx, func() error {
		return r.live.Relationships(ctx, slices.Sorted(maps.Keys(byID)), 0, func(live *neo4jdb.Relationship) error {
			created := r.created.hasRelationship(live.ID, live.Start.ID, live.End.ID)
			for _, it := range byID[live.ID] {
				ends := r.endsOf(it)
				liveEnds := [2]int64{ends[0].liveID(), ends[1].liveID()}
				it.found = !created && identity.CompareBetween(it.archived(), r.store, live, liveEnds).IsSame()
			}
			return nil
		})
	})
}

// equalRelationships are the live relationships that an archived one could be although its id says otherwise: the
// source has returned to a backup or was rebuilt, or the application has made it again. Each stands for one at most.
type equalRelationships struct {
	mutex  sync.Mutex
	listed map[format.Hash]struct{} // the keys of the types and pairs of ends that were looked at
	free   map[format.Hash][]int64  // the ids that no archived relationship has taken yet, by hashRelationship
}

// findEqualRelationships lets each relationship take a live one with equal content between the same two nodes.
func (r *restorer) findEqualRelationships(ctx context.Context, relationships []*item) error {
	equal := &r.equalRelationships
	equal.mutex.Lock()
	defer equal.mutex.Unlock()
	if err := r.listLiveBetween(ctx, relationships); err != nil {
		return err
	}
	var liveIDs []int64
	byHash := map[format.Hash][]*item{}
	for _, it := range relationships {
		hash := it.relationshipHash()
		if len(equal.free[hash]) == 0 {
			continue
		}
		if byHash[hash] == nil {
			liveIDs = append(liveIDs, equal.free[hash]...)
		}
		byHash[hash] = append(byHash[hash], it)
	}
	occupants, err := r.history.lastOccupants(ctx, format.KindRelationship, r.store, liveIDs)
	if err != nil {
		return err
	}
	for hash, alike := range byHash {
		for _, it := range alike {
			if i := chooseEqual(it, equal.free[hash], occupants); i >= 0 {
				it.found = true
				equal.free[hash] = slices.Delete(equal.free[hash], i, i+1)
			}
		}
	}
	return nil
}

// chooseEqual says which of the live ids an archived relationship is, or -1. One that the archive knows as another
// entity between the same ends is a parallel relationship, and not this one.
func chooseEqual(it *item, liveIDs []int64, occupants map[int64]format.Header) int {
	if i := slices.IndexFunc(liveIDs, func(id int64) bool { return occupants[id].Entity == it.Entity }); i >= 0 {
		return i
	}
	key := it.relationshipKey()
	return slices.IndexFunc(liveIDs, func(id int64) bool { return occupants[id].Key != key })
}

// listLiveBetween reads what lies between the ends of these relationships, once for each type and pair.
func (r *restorer) listLiveBetween(ctx context.Context, relationships []*item) error {
	equal := &r.equalRelationships
	pairsByType := map[string][][2]int64{}
	for _, it := range relationships {
		key := it.relationshipKey().Hash
		if _, listed := equal.listed[key]; listed {
			continue
		}
		equal.listed[key] = struct{}{}
		wanted := it.relationship
		pairsByType[wanted.Type] = append(pairsByType[wanted.Type], [2]int64{wanted.Start, wanted.End})
	}
	for relationshipType, pairs := range pairsByType {
		var found map[format.Hash][]int64
		err := neo4jdb.Retry(ctx, func() error {
			found = map[format.Hash][]int64{}
			return r.Source.RelationshipsBetween(ctx, relationshipType, pairs, func(id int64, live neo4jdb.Connection) {
				content, err := live.Content()
				if err == nil && !r.created.hasRelationship(id, live.Start, live.End) {
					hash := hashRelationship(live.Start, live.End, content)
					found[hash] = append(found[hash], id)
				}
			})
		})
		if err != nil {
			return err
		}
		maps.Copy(equal.free, found)
	}
	return nil
}
