package restore

import (
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// An item is an entity on its way into a database.
type item struct {
	archival.Version
	purged bool // a receipt lists this version

	// A node has these. Its content is set by decode.
	node     format.Node
	position int64
	// A relationship has these. Its content is set by decode, and the ids of its ends once they are known.
	relationship neo4jdb.Connection
	endPositions [2]int64

	id       int64 // its Neo4j id, once it is created
	found    bool  // the database had it
	conflict conflict
}

// A conflict says why an item cannot be created, and what mends that. It is zero if there is none.
type conflict struct {
	cause, hint string
	// causeWithoutValues is set if the cause may quote a value, and is stored in its place.
	causeWithoutValues string
}

func nodeItems(page []rangeread.Node) []*item {
	items := make([]*item, len(page))
	for i, node := range page {
		items[i] = &item{Version: node.Version, position: node.ID}
	}
	return items
}

func relationshipItems(page []rangeread.Relationship) []*item {
	items := make([]*item, len(page))
	for i, relationship := range page {
		ends := [2]int64{relationship.StartID, relationship.EndID}
		items[i] = &item{Version: relationship.Version, endPositions: ends}
	}
	return items
}

func (it *item) isRelationship() bool { return it.Kind == format.KindRelationship }

func (it *item) archived() identity.Archived {
	return identity.Archived{Document: &it.Document, Purged: it.purged}
}

func (it *item) decode() (err error) {
	if it.isRelationship() {
		it.relationship.Relationship, err = it.Content.Relationship()
	} else {
		it.node, err = it.Content.Node()
	}
	if err != nil {
		return fmt.Errorf("decode %s in %s: %w", it.Entity, it.Index, err)
	}
	return nil
}

// relationshipKey is the key that a relationship has between the present ids of its ends.
func (it *item) relationshipKey() format.Key {
	return format.RelationshipKey(it.relationship.Type, it.relationship.Start, it.relationship.End)
}

// relationshipHash is hashRelationship for the present ids of its ends.
func (it *item) relationshipHash() format.Hash {
	return hashRelationship(it.relationship.Start, it.relationship.End, it.Content)
}

// hashRelationship is equal for relationships with equal content between the same two ids.
func hashRelationship(start, end int64, content format.Content) format.Hash {
	var sum format.Checksum
	sum.AddRelationship(start, end, content)
	return sum.Sum
}

// describe names a node by its key. Any other entity is named by the id that it last had.
func (it *item) describe(keys format.Keys) string {
	if it.isRelationship() {
		return format.DescribeByID(format.IndexKey{Kind: it.Kind, Name: it.relationship.Type}, it.Source.ID)
	}
	return keys.Describe(strings.Join(it.node.Labels, ":"), it.node, it.Source.ID)
}

// mapItems lists one value of each item.
func mapItems[T any](items []*item, valueOf func(*item) T) []T {
	values := make([]T, len(items))
	for i, it := range items {
		values[i] = valueOf(it)
	}
	return values
}

// filterItems returns a new list of the items for which keep is true.
func filterItems(items []*item, keep func(*item) bool) (kept []*item) {
	for _, it := range items {
		if keep(it) {
			kept = append(kept, it)
		}
	}
	return kept
}

// growTo lengthens a list that is indexed by position, so that it has this one.
func growTo[T any](list []T, position int64) []T {
	lacking := max(0, int(position)+1-len(list))
	return append(list, make([]T, lacking)...)
}
