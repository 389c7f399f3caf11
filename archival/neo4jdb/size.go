package neo4jdb

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Size counts all relationships for format.KindRelationship, and all nodes for any other kind. The server keeps both
// counts, so this takes no scan.
func (db *Database) Size(ctx context.Context, kind format.Kind) (int64, error) {
	if kind == format.KindRelationship {
		return db.readInteger(ctx, "MATCH ()-[r]->() RETURN count(r)", nil)
	}
	return db.readInteger(ctx, "MATCH (n) RETURN count(n)", nil)
}

// IDLimit returns a number above the id of every relationship for format.KindRelationship, and of every node for any
// other kind. It is zero if there are none.
func (db *Database) IDLimit(ctx context.Context, kind format.Kind) (int64, error) {
	cypher := "MATCH (n) RETURN max(id(n)) + 1"
	if kind == format.KindRelationship {
		cypher = "MATCH ()-[r]->() RETURN max(id(r)) + 1"
	}
	limit, err := db.readInteger(ctx, cypher, nil)
	if err != nil {
		return 0, fmt.Errorf("find the highest id: %w", err)
	}
	return limit, nil
}
