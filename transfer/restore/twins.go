package restore

import (
	"context"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// twins are the live relationships that an archived one could be although its id says otherwise: the source has
// returned to a backup or was rebuilt, or the application has made it again. Each stands for one at most.
type twins struct {
	mutex  sync.Mutex
	listed map[format.Hash]struct{} // the types and pairs of ends that were looked at
	free   map[format.Hash][]int64  // by likeness
}

// likeness is equal for relationships with equal content between the same two ids.
func likeness(start, end int64, content format.Content) format.Hash {
	var sum format.Checksum
	sum.AddRelationship(start, end, content)
	return sum.Sum
}

// findTwins marks the relationships that have a twin. Only those between two nodes that were live before can.
func (r *restorer) findTwins(ctx context.Context, parcels []*parcel) error {
	parcels = those(parcels, func(p *parcel) bool {
		ends := r.endsOf(p)
		p.link.Start, p.link.End = ends[0].id, ends[1].id
		return ends[0].standing == live && ends[1].standing == live
	})
	if len(parcels) == 0 {
		return nil
	}
	t := &r.twins
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if err := r.listTwins(ctx, parcels); err != nil {
		return err
	}
	var ids []int64
	alike := map[format.Hash][]*parcel{}
	for _, p := range parcels {
		if hash := likeness(p.link.Start, p.link.End, p.Content); len(t.free[hash]) > 0 {
			if alike[hash] = append(alike[hash], p); len(alike[hash]) == 1 {
				ids = append(ids, t.free[hash]...)
			}
		}
	}
	holders, err := r.history.holders(ctx, format.KindRelationship, r.store, ids)
	for hash, group := range alike {
		for _, p := range group {
			// One that the archive knows as another entity is a parallel relationship.
			key := format.RelationshipKey(p.link.Type, p.link.Start, p.link.End)
			i := slices.IndexFunc(t.free[hash], func(id int64) bool { return holders[id].Entity == p.Entity })
			if i < 0 {
				i = slices.IndexFunc(t.free[hash], func(id int64) bool { return holders[id].Key != key })
			}
			if p.found = i >= 0; p.found {
				t.free[hash] = slices.Delete(t.free[hash], i, i+1)
			}
		}
	}
	return err
}

// listTwins reads what lies between the ends of these relationships, once for each type and pair.
func (r *restorer) listTwins(ctx context.Context, parcels []*parcel) error {
	t, pairs := &r.twins, map[string][][2]int64{}
	if t.listed == nil {
		t.listed, t.free = map[format.Hash]struct{}{}, map[format.Hash][]int64{}
	}
	for _, p := range parcels {
		key := format.RelationshipKey(p.link.Type, p.link.Start, p.link.End).Hash
		if _, listed := t.listed[key]; !listed {
			t.listed[key], pairs[p.link.Type] = struct{}{}, append(pairs[p.link.Type], [2]int64{p.link.Start, p.link.End})
		}
	}
	for kind, ends := range pairs {
		var found map[format.Hash][]int64
		err := neo4jdb.Retry(ctx, func() error {
			found = map[format.Hash][]int64{}
			return r.Source.Between(ctx, kind, ends, func(id int64, link neo4jdb.Connection) {
				if content, err := link.Content(); err == nil && !r.made(format.KindRelationship, id) {
					hash := likeness(link.Start, link.End, content)
					found[hash] = append(found[hash], id)
				}
			})
		})
		if err != nil {
			return err
		}
		for hash, ids := range found {
			t.free[hash] = ids
		}
	}
	return nil
}
