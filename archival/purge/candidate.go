package purge

import (
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A candidate is what the purge means to delete. It is one of three things:
//
//   - a node, with all of its relationships: only node is set;
//   - one relationship that is due by its own time: only relationships is set;
//   - a part of a dense node's relationships: node and partial are set, and relationships once they are chosen.
type candidate struct {
	node          *neo4jdb.Node
	relationships []*neo4jdb.Relationship
	partial       bool // the node stays, for now

	// hidden is set if the node is hidden already, and goes again in a changed version. It is then alone in its batch.
	hidden *hiddenNode
	// recopies counts how often the candidate was copied again. lastRenewed is what got a new version the last time.
	recopies    int
	lastRenewed []neo4jdb.Element
}

// nodeCandidate needs the node's degree.
func nodeCandidate(node *neo4jdb.Node) *candidate {
	return &candidate{node: node, partial: node.Degree > MaxBatchRelationships}
}

func relationshipCandidate(relationship *neo4jdb.Relationship) *candidate {
	return &candidate{relationships: []*neo4jdb.Relationship{relationship}}
}

func (c *candidate) isRelationship() bool { return c.node == nil }

func (c *candidate) id() int64 {
	if c.isRelationship() {
		return c.relationships[0].ID
	}
	return c.node.ID
}

// cursor is the candidate's place in the scan of its stage.
func (c *candidate) cursor() neo4jdb.Cursor {
	if c.isRelationship() {
		return neo4jdb.Cursor{Node: c.relationships[0].Start.ID, Relationship: c.id()}
	}
	return neo4jdb.Cursor{Node: c.id()}
}

func (c *candidate) element() neo4jdb.Element {
	return neo4jdb.Element{Relationship: c.isRelationship(), ID: c.id()}
}

func (c *candidate) indexKey() format.IndexKey {
	if c.isRelationship() {
		return c.relationships[0].IndexKey()
	}
	return c.node.IndexKey()
}

func (c *candidate) isDue() bool {
	if c.isRelationship() {
		return c.relationships[0].Time.IsDueByItself()
	}
	return c.node.Time.IsDueByItself()
}

// degree counts the relationships that the scan saw on the candidate's node.
func (c *candidate) degree() int64 {
	if c.isRelationship() {
		return 0
	}
	return c.node.Degree
}
