package neo4jdb

import (
	"context"
	"slices"
)

// Tested reports whether coldgraph's tests run on this version.
func (s Server) Tested() bool {
	return slices.Contains([][2]int{{4, 4}, {5, 26}, {2026, 8}}, [2]int{s.Major, s.Minor})
}

// TestedVersions names the versions for which Tested is true.
const TestedVersions = "Neo4j 4.4, 5.26 and 2026.08"

// TryTransactions runs the statement by which a purge looks for waiting writers.
func (db *Database) TryTransactions(ctx context.Context) error {
	_, err := db.transactions(ctx)
	return err
}

// ReadOnly reports whether the database refuses writes.
func (db *Database) ReadOnly(ctx context.Context) (bool, error) {
	access, err := db.glanceAtTexts(ctx, "SHOW DATABASES YIELD name, access WHERE name = $name RETURN access", parameters{"name": db.Name})
	return len(access) > 0 && !slices.Contains(access, "read-write"), err
}
