package runs

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A hiddenNode is a hidden node with what the archive knows of it.
type hiddenNode struct {
	*neo4jdb.HiddenNode
	receipt *format.Receipt // that lists it; nil if there is none
	ref     format.Ref
	// version is what was purged, and shelf its label. They are zero if the archive cannot give it.
	version archival.Version
	shelf   format.IndexKey
	// hiddenEnds are the hidden nodes to which a late writer has linked this one, which no other read shows.
	hiddenEnds []*neo4jdb.Node
}

// A family is a hidden owner with its hidden dependents, or a hidden node alone. It goes back whole, or not at all.
type family []*hiddenNode

// head is the id of the node with which this one stays or goes.
func (n *hiddenNode) head() int64 {
	if n.receipt != nil {
		if owner, isDependent := n.receipt.Owners[n.ID]; isDependent {
			return owner
		}
	}
	return n.ID
}

// label is the one under which the node is counted.
func (n *hiddenNode) label() string {
	if n.version.Kind == 0 && len(n.Note.Labels) > 0 {
		return n.Note.Labels[0]
	}
	return n.shelf.Name
}

// changed reports whether the node differs from the version that was purged.
func (n *hiddenNode) changed() bool {
	content, _ := n.Revealed().Content()
	return n.Note.Archive == "" || n.Degree > 0 || content != n.version.Content
}

// putBack returns nodes that a late writer has changed to the source, with their families and relationships. The end
// of the stage then treats them like any edited node.
func (p *purger) putBack(ctx context.Context, changed []int64) error {
	if len(changed) == 0 {
		return nil
	}
	if err := p.Archive.Refresh(ctx); err != nil {
		return err
	}
	families, err := p.loadFamilies(ctx, changed)
	if err != nil {
		return err
	}
	free, clashing, err := p.sortByKey(ctx, families)
	if err != nil {
		return err
	}
	if err := p.returnOrHalve(ctx, free); err != nil {
		return err
	}
	return p.archiveChanged(ctx, slices.Concat(clashing...))
}

// returnOrHalve halves what Neo4j refuses, until the family at fault stands alone.
func (p *purger) returnOrHalve(ctx context.Context, families []family) error {
	// An earlier try may have brought some of them back, as neighbours.
	families = slices.DeleteFunc(slices.Clone(families), func(f family) bool { return !p.hidden.holds(f) })
	if len(families) == 0 {
		return nil
	}
	err := p.returnNodes(ctx, slices.Concat(families...), true)
	if !neo4jdb.Failed(err, neo4jdb.Refused, neo4jdb.TooBig) {
		return err
	}
	if half := len(families) / 2; half > 0 {
		if err := p.returnOrHalve(ctx, families[:half]); err != nil {
			return err
		}
		return p.returnOrHalve(ctx, families[half:])
	}
	if !p.hidden.holds(families[0]) {
		return err
	}
	if err = p.returnNodes(ctx, families[0], false); neo4jdb.ViolatesConstraint(err) && p.hidden.holds(families[0]) {
		return p.archiveChanged(ctx, families[0])
	}
	return err
}

// holds reports whether a node of the family is still in a batch.
func (q *hiddenQueue) holds(nodes family) bool {
	for _, batch := range q.batches {
		for _, node := range nodes {
			if _, held := batch.digests[node.ID]; held {
				return true
			}
		}
	}
	return false
}

// loadFamilies returns the families of those of the nodes that are hidden.
func (p *purger) loadFamilies(ctx context.Context, ids []int64) ([]family, error) {
	nodes, err := p.loadHidden(ctx, ids)
	if err != nil {
		return nil, err
	}
	load := func(ids []int64) error {
		more, err := p.loadHidden(ctx, slices.DeleteFunc(ids, func(id int64) bool { return nodes[id] != nil }))
		maps.Copy(nodes, more)
		return err
	}
	var heads []int64
	for _, node := range nodes {
		heads = append(heads, node.head())
	}
	if err := load(heads); err != nil {
		return nil, err
	}
	var dependents []int64
	for receipt := range receiptsOf(nodes) {
		for dependent, owner := range receipt.Owners {
			if nodes[owner] != nil {
				dependents = append(dependents, dependent)
			}
		}
	}
	if err := load(dependents); err != nil {
		return nil, err
	}
	byHead := map[int64]family{}
	for _, id := range slices.Sorted(maps.Keys(nodes)) {
		head := nodes[id].head()
		byHead[head] = append(byHead[head], nodes[id])
	}
	var families []family
	for _, head := range slices.Sorted(maps.Keys(byHead)) {
		families = append(families, byHead[head])
	}
	return families, nil
}

func receiptsOf(nodes map[int64]*hiddenNode) map[*format.Receipt]bool {
	receipts := map[*format.Receipt]bool{}
	for _, node := range nodes {
		if node.receipt != nil {
			receipts[node.receipt] = true
		}
	}
	return receipts
}

// loadHidden reads those of the nodes that this archive may have hidden, and finds their receipts and versions.
func (p *purger) loadHidden(ctx context.Context, ids []int64) (map[int64]*hiddenNode, error) {
	nodes := map[int64]*hiddenNode{}
	slices.Sort(ids)
	err := neo4jdb.Retry(ctx, func() error {
		return p.Source.Hidden(ctx, slices.Compact(slices.Clone(ids)), func(node *neo4jdb.HiddenNode) {
			if node.Note.Archive == p.Archive.Names() || node.Note.Archive == "" {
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
func (p *purger) findReceipts(ctx context.Context, nodes map[int64]*hiddenNode) error {
	var since format.RunID
	p.lease.Read(func(c *Control) { since = c.HiddenSince })
	filter := elastic.And(elastic.Since(since), elastic.Naming(format.KindDueNode, slices.Collect(maps.Keys(nodes))...))
	return elastic.Retry(ctx, func() error {
		return p.Archive.Receipts(ctx, filter, func(receipt *format.Receipt) error {
			name := receipt.Position().String()
			for _, ref := range receipt.Nodes {
				node := nodes[ref.ID]
				if node == nil {
					continue
				}
				later := node.receipt == nil || receipt.Position().Compare(node.receipt.Position()) > 0
				if node.Note.Batch == name || (node.Note.Batch == "" && later) {
					node.receipt, node.ref = receipt, ref
				}
			}
			return nil
		})
	})
}

func (p *purger) findPurgedVersions(ctx context.Context, nodes map[int64]*hiddenNode) error {
	var refs []format.Ref
	for _, node := range nodes {
		if node.receipt != nil {
			refs = append(refs, node.ref)
		}
	}
	versions, err := p.intactVersions(ctx, format.KindDueNode, refs)
	if err != nil {
		return err
	}
	shelves, err := p.shelves(ctx)
	for _, version := range versions {
		node := nodes[version.Source.ID]
		if version.Source.Store != p.copier.store { // the source was rebuilt, and the receipt means another node
			node.receipt = nil
			continue
		}
		node.version, node.shelf = version, shelves[version.Index]
		if stored, err := version.Content.Node(); err == nil && node.Note.Archive == "" {
			node.Note.Labels = stored.Labels
		}
	}
	return err
}

// shelves gives the label or type of each index.
func (p *purger) shelves(ctx context.Context) (map[string]format.IndexKey, error) {
	indices, err := p.Archive.Indices(ctx)
	shelves := map[string]format.IndexKey{}
	for _, index := range indices {
		shelves[index.Name] = index.Key
	}
	return shelves, err
}

// A returnBatch says what a transaction puts back, and what follows from that if it is committed.
type returnBatch struct {
	Deliveries []*Delivery `json:"deliveries"`
	// Tally takes back the deletions that the run has counted.
	Tally    Tally                  `json:"tally"`
	Detached map[int64]format.RunID `json:"detached"` // the nodes, until all of their relationships have followed
	Heads    []int64                `json:"heads"`    // those of them that are no dependents
}

func (b *returnBatch) count(c *Control) {
	c.Run.Report.Add(&b.Tally)
	for node, run := range b.Detached {
		c.detach(node, run)
	}
	if c.Run.Stage == purgeNodes {
		c.Run.Revisit = append(without(c.Run.Revisit, b.Heads), b.Heads...)
		c.Run.LinkLimit = -1 // the relationships have new ids
	}
}

// A returningLink is a purged relationship with the present ids of its ends.
type returningLink struct {
	version  archival.Version
	shelf    format.IndexKey
	purgedBy format.RunID
	neo4jdb.Connection
}

// commitReturn reveals hidden nodes and creates purged relationships, in one transaction.
func (p *purger) commitReturn(ctx context.Context, nodes []*hiddenNode, links []returningLink) error {
	if len(nodes)+len(links) == 0 {
		return nil
	}
	batch, linkDelivery := p.returnBatchOf(nodes, links)
	ids, labelled := make([]int64, len(nodes)), make([]neo4jdb.Labelled, len(nodes))
	for i, node := range nodes {
		ids[i] = node.ID
		labelled[i] = neo4jdb.Labelled{ID: node.ID, Labels: node.Note.Labels}
	}
	connections := make([]neo4jdb.Connection, len(links))
	for i, link := range links {
		connections[i] = link.Connection
	}
	err := neo4jdb.RetryUnreachable(ctx, func() error {
		return p.runBatch(ctx, &openBatch{Return: batch}, func(tx *neo4jdb.Transaction) (none neo4jdb.Skipped, err error) {
			if err := tx.Lock(ctx, ids, nil, nil); err != nil {
				return none, err
			}
			if err := tx.Reveal(ctx, labelled); err != nil {
				return none, err
			}
			created, err := tx.CreateRelationships(ctx, connections)
			if err != nil {
				return none, err
			}
			return none, p.lease.Commit(func(*Control) { linkDelivery.IDs = created })
		})
	})
	if err != nil {
		return err
	}
	p.hidden.dequeue(ids)
	for _, id := range batch.Heads {
		p.putBacks[id]++
	}
	slog.Info("put back into the source", "nodes", len(nodes), "relationships", len(links))
	return nil
}

// returnBatchOf also returns the delivery of the relationships, whose ids are not known yet.
func (p *purger) returnBatchOf(nodes []*hiddenNode, links []returningLink) (*returnBatch, *Delivery) {
	nodeDelivery, linkDelivery := &Delivery{Kind: format.KindDueNode}, &Delivery{Kind: format.KindRelationship}
	batch := &returnBatch{Deliveries: []*Delivery{nodeDelivery, linkDelivery}, Tally: NewTally(), Detached: map[int64]format.RunID{}}
	run := p.state().Report.Run
	uncount := func(shelf format.IndexKey, purgedBy format.RunID) {
		if purgedBy == run {
			batch.Tally.Count(shelf, Counts{Seen: -1, Deleted: -1, PutBack: 1})
		} else { // the report of an earlier run stays as it was filed
			batch.Tally.PutBackOfEarlier++
		}
	}
	for _, node := range nodes {
		if node.head() == node.ID {
			batch.Heads = append(batch.Heads, node.ID)
		}
		if node.receipt == nil {
			const detail = "the archive has no receipt for it, so it went back without its relationships"
			batch.Tally.notPutBack(Problem{Unattached, format.KindDueNode, node.label(), node.ID, detail})
			continue
		}
		nodeDelivery.Refs = append(nodeDelivery.Refs, node.ref)
		nodeDelivery.IDs = append(nodeDelivery.IDs, node.ID)
		batch.Detached[node.ID] = node.receipt.Run
		uncount(format.IndexKey{Kind: format.KindDueNode, Name: node.label()}, node.receipt.Run)
	}
	for _, link := range links {
		linkDelivery.Refs = append(linkDelivery.Refs, link.version.Ref())
		linkDelivery.Keys = append(linkDelivery.Keys, format.RelationshipKey(link.Type, link.Start, link.End).Hash)
		uncount(link.shelf, link.purgedBy)
	}
	return batch, linkDelivery
}
