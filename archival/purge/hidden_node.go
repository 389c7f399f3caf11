package purge

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A hiddenNode is a hidden node with what the archive knows of it.
type hiddenNode struct {
	*neo4jdb.HiddenNode
	// receipt lists the node as ref. It is nil if none does.
	receipt *format.Receipt
	ref     format.Ref
	// version is what was purged, and indexKey its label. They are zero if the archive cannot give it.
	version  archival.Version
	indexKey format.IndexKey
	// hiddenEnds are the hidden nodes to which a late writer has linked this one, which no other read shows.
	hiddenEnds []*hiddenNode
}

// A hiddenGroup is a hidden owner with its hidden dependents, or a hidden node alone. It goes back whole, or not at
// all.
type hiddenGroup []*hiddenNode

// ownerOrSelf is the id of the node with which this one stays or goes.
func (n *hiddenNode) ownerOrSelf() int64 {
	if n.receipt != nil {
		if owner, isDependent := n.receipt.Owners[n.ID]; isDependent {
			return owner
		}
	}
	return n.ID
}

// countedUnder gives the label under which the report counts the node.
func (n *hiddenNode) countedUnder() format.IndexKey {
	key := format.IndexKey{Kind: format.KindNode, Name: n.indexKey.Name}
	if n.version.IsZero() && len(n.Note.Labels) > 0 {
		key.Name = n.Note.Labels[0]
	}
	return key
}

// hasChanged reports whether the node differs from the version that was purged.
func (n *hiddenNode) hasChanged() bool {
	content, _ := n.Revealed().Content()
	return n.Note.Archive == "" || n.Degree > 0 || content != n.version.Content
}

// asDueNode describes the node, as it was just read, as the due node that it was before it was hidden.
func (n *hiddenNode) asDueNode(now *neo4jdb.HiddenNode) *neo4jdb.Node {
	now.Note.Labels = n.Note.Labels
	return &neo4jdb.Node{
		ID:     n.ID,
		Time:   neo4jdb.EntityTime{State: neo4jdb.Due, At: n.version.Time, WallOffset: n.version.WallOffset},
		Label:  n.indexKey.Name,
		Degree: now.Degree,
		Node:   now.Revealed(),
	}
}

// loadHiddenGroups returns the whole groups of those of the nodes that are hidden.
func (p *Purger) loadHiddenGroups(ctx context.Context, ids []int64) ([]hiddenGroup, error) {
	nodes, err := p.loadHidden(ctx, ids)
	if err != nil {
		return nil, err
	}
	// The owners come first, because their receipts list the other dependents.
	for _, related := range []func(map[int64]*hiddenNode) []int64{ownersOf, dependentsOf} {
		missing := slices.DeleteFunc(related(nodes), func(id int64) bool { return nodes[id] != nil })
		more, err := p.loadHidden(ctx, missing)
		if err != nil {
			return nil, err
		}
		maps.Copy(nodes, more)
	}
	byOwner := map[int64]hiddenGroup{}
	for _, id := range slices.Sorted(maps.Keys(nodes)) {
		owner := nodes[id].ownerOrSelf()
		byOwner[owner] = append(byOwner[owner], nodes[id])
	}
	var groups []hiddenGroup
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		groups = append(groups, byOwner[owner])
	}
	return groups, nil
}

func ownersOf(nodes map[int64]*hiddenNode) (owners []int64) {
	for _, node := range nodes {
		owners = append(owners, node.ownerOrSelf())
	}
	return owners
}

func dependentsOf(nodes map[int64]*hiddenNode) (dependents []int64) {
	seen := map[*format.Receipt]bool{}
	for _, node := range nodes {
		if node.receipt == nil || seen[node.receipt] {
			continue
		}
		seen[node.receipt] = true
		for dependent, owner := range node.receipt.Owners {
			if nodes[owner] != nil {
				dependents = append(dependents, dependent)
			}
		}
	}
	return dependents
}

// loadHidden reads those of the nodes that this archive may have hidden, and finds their receipts and versions.
func (p *Purger) loadHidden(ctx context.Context, ids []int64) (map[int64]*hiddenNode, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	nodes := map[int64]*hiddenNode{}
	err := neo4jdb.Retry(ctx, func() error {
		return p.Source.Hidden(ctx, ids, func(node *neo4jdb.HiddenNode) {
			if node.Note.Archive == p.archive.Names() || node.Note.Archive == "" {
				nodes[node.ID] = &hiddenNode{HiddenNode: node}
			}
		})
	})
	if err != nil || len(nodes) == 0 {
		return nodes, err
	}
	if err := p.findReceipts(ctx, nodes); err != nil {
		return nil, err
	}
	return nodes, p.findPurgedVersions(ctx, nodes)
}

// findReceipts gives each node the receipt that its note names or, if the note is lost, the last that lists its id.
func (p *Purger) findReceipts(ctx context.Context, nodes map[int64]*hiddenNode) error {
	ids := slices.Collect(maps.Keys(nodes))
	return p.archive.EachReceiptListing(ctx, format.KindNode, ids, p.hiddenSince(), func(r *format.Receipt) error {
		name := r.Position().String()
		for _, ref := range r.Nodes {
			node := nodes[ref.ID]
			if node == nil {
				continue
			}
			isLatest := node.receipt == nil || r.Position().Compare(node.receipt.Position()) > 0
			if node.Note.Batch == name || (node.Note.Batch == "" && isLatest) {
				node.receipt = r
				node.ref = ref
			}
		}
		return nil
	})
}

func (p *Purger) findPurgedVersions(ctx context.Context, nodes map[int64]*hiddenNode) error {
	var refs []format.Ref
	for _, node := range nodes {
		if node.receipt != nil {
			refs = append(refs, node.ref)
		}
	}
	versions, err := p.archive.IntactVersions(ctx, format.KindNode, refs)
	if err != nil {
		return err
	}
	indexKeys, err := p.indexKeysByName(ctx)
	if err != nil {
		return err
	}
	for _, version := range versions {
		node := nodes[version.Source.ID]
		if version.Source.Store != p.store { // The source was rebuilt, and the receipt means another node.
			node.receipt = nil
			continue
		}
		node.version = version
		node.indexKey = indexKeys[version.Index]
		// A node that has lost its note has lost its former labels with it.
		if stored, err := version.Content.Node(); err == nil && node.Note.Archive == "" {
			node.Note.Labels = stored.Labels
		}
	}
	return nil
}

// indexKeysByName gives the label or type of each index.
func (p *Purger) indexKeysByName(ctx context.Context) (map[string]format.IndexKey, error) {
	indices, err := p.archive.Indices(ctx)
	keys := map[string]format.IndexKey{}
	for _, index := range indices {
		keys[index.Name] = index.Key
	}
	return keys, err
}
