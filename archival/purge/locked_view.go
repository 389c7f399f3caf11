package purge

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A lockedView is what a transaction has read under its locks, by Neo4j id. It lacks what the application has deleted.
type lockedView struct {
	nodes         map[int64]lockedNode
	relationships map[int64]lockedRelationship
}

type lockedNode struct {
	time           neo4jdb.EntityTime
	labels         []string
	degree         int64
	equalsDocument bool
}

type lockedRelationship struct {
	start, end     int64
	isDue          bool // by a time of its own
	keepsDueNodes  bool // it leads to newer data, and the settings keep its due end for that
	equalsDocument bool
}

// batchContents lists each node and relationship of some groups once.
type batchContents struct {
	nodes                    map[int64]*nodeEvidence
	relationships            map[int64]*relationshipEvidence
	nodeIDs, relationshipIDs []int64
}

func contentsOf(groups []*group) batchContents {
	contents := batchContents{nodes: map[int64]*nodeEvidence{}, relationships: map[int64]*relationshipEvidence{}}
	for _, g := range groups {
		for _, node := range g.nodes {
			contents.nodes[node.ID] = node
			contents.nodeIDs = append(contents.nodeIDs, node.ID)
		}
		for _, relationship := range g.relationships {
			if contents.relationships[relationship.ID] == nil {
				contents.relationships[relationship.ID] = relationship
				contents.relationshipIDs = append(contents.relationshipIDs, relationship.ID)
			}
		}
	}
	return contents
}

// lockAndRead locks the groups, reads them again, and compares them with their documents. The comparison is made here
// and not in Cypher, which holds 1 and 1.0 equal. Neighbours are neither locked nor compared here, since they stay.
func (p *Purger) lockAndRead(ctx context.Context, tx *neo4jdb.Transaction, groups []*group) (*lockedView, error) {
	batch := contentsOf(groups)
	if err := tx.Lock(ctx, batch.nodeIDs, batch.relationshipIDs, p.constrainedLabels(batch)); err != nil {
		return nil, err
	}
	nodes, err := readLockedNodes(ctx, tx, batch, groups[0].candidate.hidden)
	if err != nil {
		return nil, err
	}
	relationships, err := p.readLockedRelationships(ctx, tx, batch)
	if err != nil {
		return nil, err
	}
	return &lockedView{nodes: nodes, relationships: relationships}, nil
}

// constrainedLabels lists the labels of the batch's nodes that have a uniqueness constraint. Their keys are locked too,
// so that a MERGE waits for the key and not for a node that is about to go.
func (p *Purger) constrainedLabels(batch batchContents) (labels []string) {
	for _, constraint := range p.Constraints {
		for _, node := range batch.nodes {
			if slices.Contains(node.Labels, constraint.Label) {
				labels = append(labels, constraint.Label)
				break
			}
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// readLockedNodes reads live nodes, or else the one node that is hidden already.
func readLockedNodes(
	ctx context.Context, tx *neo4jdb.Transaction, batch batchContents, hidden *hiddenNode,
) (map[int64]lockedNode, error) {
	nodes := make(map[int64]lockedNode, len(batch.nodes))
	add := func(node *neo4jdb.Node) {
		content, err := node.Content()
		nodes[node.ID] = lockedNode{
			time:           node.Time,
			labels:         node.Labels,
			degree:         node.Degree,
			equalsDocument: err == nil && content.Digest() == batch.nodes[node.ID].document.Digest,
		}
	}
	if hidden != nil {
		return nodes, tx.Hidden(ctx, batch.nodeIDs, func(now *neo4jdb.HiddenNode) { add(hidden.asDueNode(now)) })
	}
	const detail = neo4jdb.WithProperties | neo4jdb.WithDegree
	return nodes, tx.Nodes(ctx, batch.nodeIDs, detail, func(node *neo4jdb.Node) error {
		add(node)
		return nil
	})
}

func (p *Purger) readLockedRelationships(
	ctx context.Context, tx *neo4jdb.Transaction, batch batchContents,
) (map[int64]lockedRelationship, error) {
	detail := neo4jdb.WithProperties
	if p.keepsNewerRelationships() {
		detail |= neo4jdb.WithEndTimes
	}
	relationships := make(map[int64]lockedRelationship, len(batch.relationships))
	return relationships, tx.Relationships(ctx, batch.relationshipIDs, detail, func(live *neo4jdb.Relationship) error {
		proven := batch.relationships[live.ID]
		keepTimeless(&live.Start, proven.Start)
		keepTimeless(&live.End, proven.End)
		sameEnds := live.Start.ID == proven.Start.ID && live.End.ID == proven.End.ID
		relationships[live.ID] = lockedRelationship{
			start:          live.Start.ID,
			end:            live.End.ID,
			isDue:          live.Time.State == neo4jdb.Due,
			keepsDueNodes:  p.keepsNewerRelationships() && live.KeepsDueNodes(),
			equalsDocument: sameEnds && hasContentOf(live, proven.document),
		}
		return nil
	})
}

func hasContentOf(live *neo4jdb.Relationship, document *format.Document) bool {
	content, err := live.Content()
	return err == nil && content.DigestBetween(document.Start.Entity, document.End.Entity) == document.Digest
}

// mismatchesOf names the parts of a group that differ from their documents.
func (v *lockedView) mismatchesOf(g *group) (mismatches []neo4jdb.Element) {
	for _, relationship := range g.relationships {
		if now, exists := v.relationships[relationship.ID]; exists && !now.equalsDocument {
			mismatches = append(mismatches, neo4jdb.RelationshipElement(relationship.ID))
		}
	}
	for _, node := range g.nodes {
		if now, exists := v.nodes[node.ID]; exists && !now.equalsDocument {
			mismatches = append(mismatches, neo4jdb.NodeElement(node.ID))
		}
	}
	return mismatches
}

// isStillDeletable reports whether a group is still due, and has gained no relationship since its proof.
func (v *lockedView) isStillDeletable(g *group) bool {
	if g.candidate.isRelationship() {
		// It has no relationship left if it went with an earlier batch.
		return len(g.relationships) == 0 || v.relationships[g.candidate.id()].isDue
	}
	provenDegree := make(map[int64]int64, len(g.nodes))
	for _, relationship := range g.relationships {
		now, exists := v.relationships[relationship.ID]
		if !exists {
			continue
		}
		if now.keepsDueNodes && g.candidate.hidden == nil {
			return false
		}
		provenDegree[now.start]++
		provenDegree[now.end]++
	}

	ownerID := g.candidate.id()
	owner := v.nodes[ownerID]
	if !owner.time.IsDueByItself() {
		return false
	}
	if owner.degree != provenDegree[ownerID] && !g.candidate.partial {
		return false
	}
	for _, node := range g.dependents() {
		now := v.nodes[node.ID]
		if !now.time.IsDueWith(ownerID) || now.degree != provenDegree[node.ID] {
			return false
		}
	}
	return true
}
