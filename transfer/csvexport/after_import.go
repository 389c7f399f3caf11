package csvexport

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// NeedsWrites reports whether the imported database is incomplete without Finish.
func (m *Manifest) NeedsWrites() bool { return m.Patched > 0 || len(m.Indexes) > 0 }

// Finish writes the patch in dir to a freshly imported database, creates the indexes, and waits until they are online.
// Afterwards m.Indexes lists those that the database really has. After a failure, import again.
func (m *Manifest) Finish(ctx context.Context, db *neo4jdb.Database, dir string) (warnings []string, err error) {
	if err := m.applyPatch(ctx, db, dir); err != nil {
		return nil, fmt.Errorf("write what CSV cannot carry: %w", err)
	}
	created, warnings, err := db.CreateIndexes(ctx, m.Indexes)
	if err != nil {
		return nil, err
	}
	m.Indexes = created
	return warnings, nil
}

func (m *Manifest) applyPatch(ctx context.Context, db *neo4jdb.Database, dir string) error {
	return m.readPatch(dir, func(batch patchBatch) error {
		return db.WriteBatch(ctx, func(tx neo4jdb.Writer) error {
			if err := tx.AddToNodes(ctx, batch.nodes); err != nil {
				return err
			}
			_, err := tx.CreateRelationships(ctx, batch.relationships)
			return err
		})
	})
}

// Verify reads the whole database, and fails unless it holds exactly what was exported, with its indexes online.
func (m *Manifest) Verify(ctx context.Context, db *neo4jdb.Database) error {
	found, err := db.Checksum(ctx)
	if err != nil {
		return err
	}
	exported := m.Checksum
	if found.Nodes != exported.Nodes || found.Relationships != exported.Relationships {
		return fmt.Errorf("the database has %d nodes and %d relationships, but %d and %d were exported",
			found.Nodes, found.Relationships, exported.Nodes, exported.Relationships)
	}
	if found != exported {
		return fmt.Errorf("the database's content differs from what was exported: "+
			"%s changed a value on the way in; try another version", db.Server)
	}
	return db.CheckIndexes(ctx, m.Indexes)
}
