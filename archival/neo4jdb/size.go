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

// NodeIDLimit returns a number above the id of every node. It is zero if there are none.
func (db *Database) NodeIDLimit(ctx context.Context) (int64, error) {
	limit, err := db.readInteger(ctx, "MATCH (n) RETURN max(id(n)) + 1", nil)
	if err != nil {
		return 0, fmt.Errorf("find the highest id: %w", err)
	}
	return limit, nil
}

// CountLive counts the nodes of a label, or the relationships of a type. That takes no scan, but for the nodes without
// a label.
func (db *Database) CountLive(ctx context.Context, key format.IndexKey) (int64, error) {
	if key.Kind == format.KindRelationship {
		return db.readInteger(ctx, Population{Type: key.Name}.match()+" RETURN count(e)", nil)
	}
	return db.CountLabel(ctx, key.Name)
}
