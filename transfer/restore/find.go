package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// findNodes marks the nodes that the source has, and returns their seats. It looks by id first, and then by key.
func (r *restorer) findNodes(ctx context.Context, parcels []*parcel) (map[*parcel]seat, error) {
	seats, err := r.findByID(ctx, parcels)
	if err != nil {
		return nil, err
	}
	// Where a purged node's key is in use under another id, that is another node.
	byKey := map[*format.KeyDefinition][]*parcel{}
	for _, p := range those(parcels, func(p *parcel) bool { return !p.found && !p.purged }) {
		if _, definition := r.keys.Of(p.node); definition != nil {
			byKey[definition] = append(byKey[definition], p)
		}
	}
	for definition, keyed := range byKey {
		err := r.findByKey(ctx, definition, keyed, func(p *parcel, holders map[int64]uint32) {
			if r.wanted(p) { // two archived nodes with one key are two nodes
				maps.DeleteFunc(holders, func(id int64, _ uint32) bool { return r.made(p.Kind, id) })
			}
			for id, mark := range holders {
				if len(holders) == 1 {
					p.found, seats[p] = true, seat{id, mark, live}
				} else {
					p.found, seats[p] = true, seat{standing: ambiguous}
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return seats, nil
}

// findByID also looks for purged nodes, which are there again if the source has returned to a backup.
func (r *restorer) findByID(ctx context.Context, parcels []*parcel) (map[*parcel]seat, error) {
	byID, seats := map[int64][]*parcel{}, map[*parcel]seat{}
	for _, p := range parcels {
		if p.Source.Store == r.store && !r.made(p.Kind, p.Source.ID) {
			byID[p.Source.ID] = append(byID[p.Source.ID], p)
		}
	}
	err := neo4jdb.Retry(ctx, func() error {
		return r.live.Nodes(ctx, slices.Sorted(maps.Keys(byID)), neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
			for _, p := range byID[node.ID] {
				if standing := r.recognise(p, node); standing != absent && !r.made(p.Kind, node.ID) {
					seats[p] = seat{node.ID, r.mark(node.Node), standing}
				}
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	// An equal node may have been restored to that id since, and an edit is always that of the latest holder.
	doubted := those(parcels, func(p *parcel) bool { return seats[p].standing == edited || (seats[p].standing == live && p.purged) })
	holders, err := r.history.holders(ctx, format.KindDueNode, r.store, each(doubted, func(p *parcel) int64 { return p.Source.ID }))
	for _, p := range doubted {
		holder := holders[p.Source.ID]
		alike := holder.Digest == p.Digest || (!p.Key.IsZero() && holder.Key == p.Key)
		if holder.Entity != p.Entity && (alike || seats[p].standing == edited) {
			delete(seats, p)
		}
	}
	for p := range seats {
		p.found = true
	}
	return seats, err
}

// recognise says what the node that now has a parcel's id is to it, by the rule that the next copy will apply.
func (r *restorer) recognise(p *parcel, node *neo4jdb.Node) standing {
	sameTime := node.Time.At.Equal(p.Time)
	if key, definition := r.keys.Of(p.node); definition != nil {
		now := definition.Key(node.Properties)
		if now == key && (!p.purged || definition.Covers(node.Labels)) {
			return live
		}
		if !now.IsZero() {
			return absent
		}
	}
	switch content, _ := node.Content(); {
	case content == p.Content && (!p.purged || sameTime || !node.Time.Dependent):
		return live
	case !p.purged && sameTime && !p.Time.IsZero():
		return edited
	}
	return absent
}

// mark stands for a node's key, or else for its content.
func (r *restorer) mark(node format.Node) uint32 {
	if key, definition := r.keys.Of(node); definition != nil {
		return uint32(key.Hash)
	}
	content, _ := node.Content()
	return uint32(content.Digest().Short())
}

// findByKey tells found, for each parcel, the ids and marks of the live nodes with its key.
func (r *restorer) findByKey(ctx context.Context, definition *format.KeyDefinition, parcels []*parcel, found func(*parcel, map[int64]uint32)) error {
	holders, err := r.Source.NodesWithKey(ctx, definition, each(parcels, func(p *parcel) format.Node { return p.node }))
	for i, live := range holders {
		marks := map[int64]uint32{}
		for id, node := range live {
			marks[id] = r.mark(node)
		}
		found(parcels[i], marks)
	}
	return err
}

// findClashes gives a conflict to each node that a uniqueness constraint would refuse.
func (r *restorer) findClashes(ctx context.Context, parcels []*parcel) error {
	for _, constraint := range r.unique {
		covered := those(parcels, func(p *parcel) bool {
			return slices.Contains(p.node.Labels, constraint.Label) && !constraint.Key(p.node.Properties).IsZero()
		})
		err := r.findByKey(ctx, constraint, covered, func(p *parcel, holders map[int64]uint32) {
			for id := range holders {
				p.conflict = fmt.Sprintf("the live node %d has the same %s, which must be unique", id, strings.Join(constraint.Properties, " and "))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// confirmEnds looks again at the live ends of these relationships. They may have been found hours ago, and Neo4j may
// have given their ids to others since.
func (r *restorer) confirmEnds(ctx context.Context, links []*parcel) error {
	ends := map[int64]seat{} // by dense id
	var ids []int64
	for _, link := range links {
		for side, end := range r.endsOf(link) {
			if _, listed := ends[link.seats[side]]; end.standing == live && !listed {
				ends[link.seats[side]], ids = end, append(ids, end.id)
			}
		}
	}
	marks := map[int64]uint32{}
	err := neo4jdb.Retry(ctx, func() error {
		return r.live.Nodes(ctx, ids, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
			marks[node.ID] = r.mark(node.Node)
			return nil
		})
	})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for dense, end := range ends {
		if mark, exists := marks[end.id]; err == nil && (!exists || mark != end.mark) {
			r.seats[dense].standing = absent
		}
	}
	return err
}
