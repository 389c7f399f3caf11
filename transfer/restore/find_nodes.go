package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// findNodes marks the nodes that the source has as found, and returns their slots. It looks by id, and then by key.
func (r *restorer) findNodes(ctx context.Context, nodes []*item) (map[*item]slot, error) {
	slots, err := r.findNodesByID(ctx, nodes)
	if err != nil {
		return nil, err
	}
	byKey := map[*format.KeyDefinition][]*item{}
	for _, node := range nodes {
		_, foundByID := slots[node]
		// Where a purged node's key is in use, that is another node.
		if foundByID || node.purged {
			continue
		}
		if _, definition := r.keys.Of(node.node); definition != nil {
			byKey[definition] = append(byKey[definition], node)
		}
	}
	for definition, keyed := range byKey {
		if err := r.findNodesByKey(ctx, definition, keyed, slots); err != nil {
			return nil, err
		}
	}
	for node := range slots {
		node.found = true
	}
	return slots, nil
}

// findNodesByID finds the nodes that have never left the source.
func (r *restorer) findNodesByID(ctx context.Context, nodes []*item) (map[*item]slot, error) {
	byID := map[int64][]*item{}
	for _, node := range nodes {
		if node.archived().MayBeIn(r.store) && !r.created.hasNode(node.Source.ID) {
			byID[node.Source.ID] = append(byID[node.Source.ID], node)
		}
	}

	slots := map[*item]slot{}
	var edited []*item
	recognise := func(live *neo4jdb.Node) error {
		draft, unfit := r.drafter.Node(live)
		if unfit != nil || r.created.hasNode(live.ID) {
			return nil //nolint:nilerr // A node that cannot be encoded can still be found by its key.
		}
		for _, node := range byID[live.ID] {
			verdict, err := r.judge.Compare(ctx, node.archived(), draft)
			if err != nil {
				return err
			}
			state := stateOf(verdict, node, draft)
			if state == nodeAbsent {
				continue
			}
			slots[node] = slot{id: live.ID, fingerprint: r.fingerprint(live.Node), state: state}
			if verdict != identity.Unchanged {
				edited = append(edited, node)
			}
		}
		return nil
	}
	err := neo4jdb.Retry(ctx, func() error {
		return r.live.Nodes(ctx, slices.Sorted(maps.Keys(byID)), neo4jdb.WithProperties, recognise)
	})
	if err != nil {
		return nil, err
	}

	// Another node may have been restored to that id since, and an edit is always that of the latest occupant.
	editedIDs := mapItems(edited, func(node *item) int64 { return node.Source.ID })
	occupants, err := r.history.lastOccupants(ctx, format.KindNode, r.store, editedIDs)
	for _, node := range edited {
		if occupants[node.Source.ID].Entity != node.Entity {
			delete(slots, node)
		}
	}
	return slots, err
}

// stateOf keeps a doubt apart where the node has no key and its id still has its time, so that it is not created beside
// what may well be itself.
func stateOf(verdict identity.Verdict, archived *item, live *format.Draft) nodeState {
	keepsTime := !live.Time.IsZero() && archived.HasTimeOf(live.Header)
	switch {
	case verdict.IsSame():
		return nodeLive
	case verdict != identity.Stranger && archived.Key.IsZero() && keepsTime:
		return nodeEdited
	}
	return nodeAbsent
}

// fingerprint stands for a live node's key, or else for its content. It tells later whether the id is still that
// node's.
func (r *restorer) fingerprint(node format.Node) uint32 {
	if key, definition := r.keys.Of(node); definition != nil {
		return uint32(key.Hash)
	}
	content, _ := node.Content()
	return uint32(content.Digest().Short())
}

// findNodesByKey adds to slots the nodes whose key a live node has.
func (r *restorer) findNodesByKey(
	ctx context.Context, definition *format.KeyDefinition, nodes []*item, slots map[*item]slot,
) error {
	matches, err := r.liveWithKey(ctx, definition, nodes)
	if err != nil {
		return err
	}
	for i, liveByID := range matches {
		node := nodes[i]
		var candidates []slot
		for id, live := range liveByID {
			// Two archived nodes with one key are two nodes, so what this run has created is not this one.
			if !r.isWanted(node) || !r.created.hasNode(id) {
				candidates = append(candidates, slot{id: id, fingerprint: r.fingerprint(live), state: nodeLive})
			}
		}
		if len(candidates) == 1 {
			slots[node] = candidates[0]
		} else if len(candidates) > 1 {
			slots[node] = slot{state: nodeAmbiguous}
		}
	}
	return nil
}

// liveWithKey returns, for each of the nodes, the live nodes that have its key, by id.
func (r *restorer) liveWithKey(
	ctx context.Context, definition *format.KeyDefinition, nodes []*item,
) ([]map[int64]format.Node, error) {
	return r.Source.NodesWithKey(ctx, definition, mapItems(nodes, func(it *item) format.Node { return it.node }))
}

// markConstraintConflicts gives a conflict to each node that a uniqueness constraint would refuse.
func (r *restorer) markConstraintConflicts(ctx context.Context, nodes []*item) error {
	for _, constraint := range r.constraints {
		covered := filterItems(nodes, func(it *item) bool {
			return slices.Contains(it.node.Labels, constraint.Label) && !constraint.Key(it.node.Properties).IsZero()
		})
		matches, err := r.liveWithKey(ctx, constraint, covered)
		if err != nil {
			return err
		}
		for i, liveByID := range matches {
			for id := range liveByID {
				covered[i].conflict = conflict{
					cause: fmt.Sprintf("a live node (Neo4j id %d) has the same %s, which must be unique",
						id, strings.Join(constraint.Properties, " and ")),
					hint: "Change or delete the live node.",
				}
			}
		}
	}
	return nil
}
