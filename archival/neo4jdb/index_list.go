package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Definitions lists the indexes and uniqueness constraints, sorted by name. The two lookup indexes that every database
// has are left out.
func (db *Database) Definitions(ctx context.Context) ([]format.IndexDefinition, error) {
	isUnique := "owningConstraint IS NOT NULL"
	if !db.Server.AtLeast(5, 0) {
		isUnique = "uniqueness = 'UNIQUE'"
	}
	cypher := "SHOW INDEXES YIELD * WHERE type <> 'LOOKUP' " +
		"RETURN name, type, entityType, labelsOrTypes, properties, " + isUnique + ", options.indexConfig"
	var definitions []format.IndexDefinition
	err := Retry(ctx, func() error {
		definitions = nil
		return db.read(ctx, cypher, nil, func(row []any) error {
			definitions = append(definitions, definitionFrom(row))
			return nil
		})
	})
	if err != nil {
		return nil, fmt.Errorf("list the source's indexes: %w", err)
	}
	slices.SortFunc(definitions, func(a, b format.IndexDefinition) int { return strings.Compare(a.Name, b.Name) })
	return definitions, nil
}

func definitionFrom(row []any) format.IndexDefinition {
	definition := format.IndexDefinition{
		Name:         as[string](row[0]),
		Type:         as[string](row[1]),
		Relationship: row[2] == "RELATIONSHIP",
		Labels:       asList[string](row[3]),
		Properties:   asList[string](row[4]),
		Unique:       as[bool](row[5]),
	}
	options := as[map[string]any](row[6])
	if definition.Type == "BTREE" {
		definition.Type = "RANGE" // The successor of the B-tree takes none of its options.
	} else if len(options) > 0 {
		definition.Options = options
	}
	return definition
}
