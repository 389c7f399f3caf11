package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The reads in this file and in sample.go give a first look at a graph. Each tries once, and only until the
// deadline of its context.

// NamesInUse lists the labels and the relationship types that the graph has, sorted, without coldgraph's own.
func (db *Database) NamesInUse(ctx context.Context) (labels, types []string, err error) {
	const operation = "list the labels and types"
	labels, err = db.readTexts(ctx, "CALL db.labels()", nil)
	if err != nil {
		return nil, nil, usererror.Wrap(operation, err)
	}
	types, err = db.readTexts(ctx, "CALL db.relationshipTypes()", nil)
	if err != nil {
		return nil, nil, usererror.Wrap(operation, err)
	}
	return slices.DeleteFunc(labels, IsOwnLabel), types, nil
}

// PropertyKeys lists every key that the graph has ever had.
func (db *Database) PropertyKeys(ctx context.Context) ([]string, error) {
	return db.readTexts(ctx, "CALL db.propertyKeys()", nil)
}

// A Population is the nodes that have all of Labels, or the relationships of Type, or all relationships.
type Population struct {
	Labels  []string
	Type    string
	AnyType bool
}

// match binds each member to e.
func (p Population) match() string {
	if p.AnyType {
		return "MATCH ()-[e]->()"
	}
	if p.Type != "" {
		return "MATCH ()-[e:" + Quote(p.Type) + "]->()"
	}
	return "MATCH (e" + labelList(p.Labels) + ")"
}

// Sizes counts each population. That takes no scan for a type, or for at most one label.
func (db *Database) Sizes(ctx context.Context, populations []Population) ([]int64, error) {
	const perStatement = 25
	counts := make([]string, len(populations))
	for i, population := range populations {
		counts[i] = fmt.Sprintf("%s WITH count(e) AS size RETURN %d AS i, size", population.match(), i)
	}
	sizes := make([]int64, len(populations))
	for batch := range slices.Chunk(counts, perStatement) {
		err := db.readByDeadline(ctx, strings.Join(batch, " UNION ALL "), nil, func(row []any) error {
			sizes[as[int64](row[0])] = as[int64](row[1])
			return nil
		})
		if err != nil {
			return nil, usererror.Wrap("count the labels and types", err)
		}
	}
	return sizes, nil
}

// FirstWith returns the properties of the first members of a population that have all of the properties named.
func (db *Database) FirstWith(
	ctx context.Context, of Population, properties []string, limit int,
) ([]format.Properties, error) {
	cypher := of.match() + " WHERE true"
	for _, property := range properties {
		cypher += " AND e." + Quote(property) + " IS NOT NULL"
	}
	cypher += " RETURN " + propertiesOf("e") + " LIMIT $limit"
	var found []format.Properties
	err := db.readByDeadline(ctx, cypher, parameters{"limit": limit}, func(row []any) error {
		found = append(found, propertiesFrom(row[0]))
		return nil
	})
	return found, err
}

// EachValues visits some properties of every member of a population, with nil where one is missing. The server streams
// the values, whereas counting distinct values there would exceed a transaction's memory on a large label.
func (db *Database) EachValues(
	ctx context.Context, of Population, properties []string, visit func(values []any) error,
) error {
	columns := joinMapped(properties, ", ", func(property string) string { return "e." + Quote(property) })
	return db.readByDeadline(ctx, of.match()+" RETURN ["+columns+"]", nil, func(row []any) error {
		return visit(as[[]any](valueFrom(row[0])))
	})
}

// EachOtherProperty visits the properties of a population's members whose keys are not among the known.
func (db *Database) EachOtherProperty(
	ctx context.Context, of Population, known []string, visit func(key string, value any),
) error {
	cypher := of.match() + " UNWIND keys(e) AS key WITH e, key WHERE NOT key IN $known RETURN key, e[key]"
	return db.readByDeadline(ctx, cypher, parameters{"known": append([]string{}, known...)}, func(row []any) error {
		visit(as[string](row[0]), valueFrom(row[1]))
		return nil
	})
}
