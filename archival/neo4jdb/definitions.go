package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Definitions lists the indexes and uniqueness constraints, by name. The two lookup indexes that every database has
// are left out.
func (db *Database) Definitions(ctx context.Context) ([]format.IndexDefinition, error) {
	owner := "owningConstraint IS NOT NULL"
	if !db.Server.AtLeast(5, 0) {
		owner = "uniqueness = 'UNIQUE'"
	}
	var definitions []format.IndexDefinition
	err := Retry(ctx, func() error {
		definitions = nil
		return db.read(ctx, "SHOW INDEXES YIELD * WHERE type <> 'LOOKUP' RETURN name, type, entityType, labelsOrTypes, properties, "+owner+", options.indexConfig", nil, func(row []any) error {
			definition := format.IndexDefinition{
				Name: as[string](row[0]), Type: as[string](row[1]), Relationship: row[2] == "RELATIONSHIP",
				Labels: texts(row[3]), Properties: texts(row[4]), Unique: as[bool](row[5]),
			}
			if options := as[map[string]any](row[6]); definition.Type == "BTREE" {
				definition.Type = "RANGE"
			} else if len(options) > 0 {
				definition.Options = options
			}
			definitions = append(definitions, definition)
			return nil
		})
	})
	if err != nil {
		return nil, fmt.Errorf("list the source's indexes: %w", err)
	}
	slices.SortFunc(definitions, func(a, b format.IndexDefinition) int { return strings.Compare(a.Name, b.Name) })
	return definitions, nil
}
