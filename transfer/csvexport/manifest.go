package csvexport

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

const defaultReadBuffer = 4 << 20

// A Manifest describes an export.
type Manifest struct {
	rangeread.Query
	rangeread.Counts
	// Files names all that is in the folder, and Bytes is their size.
	Files    []string                 `json:"files"`
	Bytes    int64                    `json:"bytes,omitzero"`
	Indexes  []format.IndexDefinition `json:"indexes"`
	Warnings []string                 `json:"warnings"`
	// Patched counts the entities that the CSV files do not hold whole.
	Patched  int64           `json:"patched"`
	Checksum format.Checksum `json:"checksum"`

	// Each list of files is one argument of the importer.
	NodeFiles         [][]string `json:"node_files"`
	RelationshipFiles [][]string `json:"relationship_files"`
	Multiline         bool       `json:"multiline"`
	LongestRow        int        `json:"longest_row"`
}

// ImportArguments returns what follows `neo4j-admin` of that major version, to import the files in dir as the database
// neo4j. More options may be appended.
func (m *Manifest) ImportArguments(dir string, major int) []string {
	return append(importCommand("neo4j", major), m.importOptions(dir)...)
}

// importCommand names the database before the options, of which --nodes would take it for one more file.
func importCommand(database string, major int) []string {
	if major == 4 {
		return []string{"import", "--database=" + database}
	}
	return []string{"database", "import", "full", database}
}

func (m *Manifest) importOptions(dir string) []string {
	options := []string{
		"--id-type=ACTUAL", fmt.Sprintf("--array-delimiter=U+%04X", listDelimiter), "--input-encoding=UTF-8",
		"--bad-tolerance=0", "--report-file=/dev/null",
	}
	if m.Multiline { // parses on one thread
		options = append(options, "--multiline-fields=true")
	}
	if need := m.LongestRow + 1<<20; need > defaultReadBuffer {
		options = append(options, "--read-buffer-size="+strconv.Itoa(need))
	}
	add := func(option string, groups [][]string) {
		for _, group := range groups {
			paths := make([]string, len(group))
			for i, file := range group {
				paths[i] = dir + "/" + file // from 2026 on, a bare name is refused
			}
			options = append(options, option+strings.Join(paths, ","))
		}
	}
	add("--nodes=", m.NodeFiles)
	add("--relationships=", m.RelationshipFiles)
	return options
}

// NeedsWrites reports whether the imported database is incomplete without Finish.
func (m *Manifest) NeedsWrites() bool { return m.Patched > 0 || len(m.Indexes) > 0 }

// Finish writes the patch in dir to a freshly imported database, creates the indexes, and waits until they are online.
// Indexes then lists those that the database really has. After a failure, import again.
func (m *Manifest) Finish(ctx context.Context, db *neo4jdb.Database, dir string) (warnings []string, err error) {
	err = m.readPatch(dir, func(batch patchBatch) error {
		return db.WriteBatch(ctx, func(w neo4jdb.Writer) error {
			if err := w.AddToNodes(ctx, batch.additions); err != nil {
				return err
			}
			_, err := w.CreateRelationships(ctx, batch.connections)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("write what CSV cannot carry: %w", err)
	}
	made, warnings, err := db.CreateIndexes(ctx, m.Indexes)
	if err != nil {
		return nil, err
	}
	m.Indexes = made
	return warnings, nil
}

// Verify reads the whole database, and fails unless it holds exactly what was exported, with its indexes online.
func (m *Manifest) Verify(ctx context.Context, db *neo4jdb.Database) error {
	found, err := db.Checksum(ctx)
	switch want := m.Checksum; {
	case err != nil:
		return err
	case found.Nodes != want.Nodes || found.Relationships != want.Relationships:
		return fmt.Errorf("the database has %d nodes and %d relationships, but %d and %d were exported",
			found.Nodes, found.Relationships, want.Nodes, want.Relationships)
	case found != want:
		return fmt.Errorf("the database's content differs from what was exported: %s changed a value on the way in; try another version", db.Server)
	}
	return db.CheckIndexes(ctx, m.Indexes)
}
