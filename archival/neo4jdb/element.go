package neo4jdb

import "github.com/coldgraph/coldgraph/archival/format"

// An Element names a node or a relationship of a database. The two kinds are numbered apart.
type Element struct {
	Relationship bool
	ID           int64
}

// NodeElement names the node with this id.
func NodeElement(id int64) Element { return Element{ID: id} }

// RelationshipElement names the relationship with this id.
func RelationshipElement(id int64) Element { return Element{Relationship: true, ID: id} }

// ElementOf names the relationship with this id for format.KindRelationship, and otherwise the node.
func ElementOf(kind format.Kind, id int64) Element {
	return Element{Relationship: kind == format.KindRelationship, ID: id}
}

// IndexKey names the index that holds the node when it is due.
func (n *Node) IndexKey() format.IndexKey {
	return format.IndexKey{Kind: format.KindNode, Name: n.Label}
}

// IndexKey names the index that holds the relationship.
func (r *Relationship) IndexKey() format.IndexKey {
	return format.IndexKey{Kind: format.KindRelationship, Name: r.Type}
}
