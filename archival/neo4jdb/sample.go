package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The reads in this file give a first look at a graph. Each tries once, and only until the deadline of its context.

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

// A SampledEntity is a node or a relationship of a sample. A relationship has no labels, and its ends hold only the
// properties that were asked for.
type SampledEntity struct {
	format.Node
	Start, End     format.Node
	StartID, EndID int64
}

// sampleReach is how many entities a sample scans at each end of a label or a type. That takes about a second.
const sampleReach = 1_000_000

// Sample visits about want members of a population of this size, and all of them if there are no more. They are spread
// evenly over it or, if it is very large, over its lowest and highest ids. The same graph gives the same sample.
func (db *Database) Sample(
	ctx context.Context, of Population, size, want int64, endProperties []string, visit func(SampledEntity),
) error {
	scans := []string{"LIMIT $both"}
	if size > 2*sampleReach {
		scans = []string{"LIMIT $reach", "ORDER BY e DESC LIMIT $reach"}
	}
	// Multiples of the golden ratio spread evenly, and fall in step with no pattern of ids.
	const pickShare = "WITH e WHERE id(e) * 0.6180339887498949 % 1 < $share WITH e LIMIT $most"
	result := "WITH e RETURN labels(e), properties(e)"
	if of.Type != "" {
		result = "WITH e, startNode(e) AS a, endNode(e) AS b RETURN [], properties(e), " +
			"id(a), labels(a), [p IN $ends | a[p]], id(b), labels(b), [p IN $ends | b[p]]"
	}
	scanned := min(max(size, 1), 2*sampleReach)
	values := parameters{
		"reach": sampleReach,
		"both":  2 * sampleReach,
		"share": float64(want) / float64(scanned),
		"most":  2 * want,
		"ends":  append([]string{}, endProperties...), // never nil
	}
	visitRow := func(row []any) error {
		specimen := SampledEntity{Node: nodeFrom(row[0], row[1])}
		if of.Type != "" {
			specimen.StartID = as[int64](row[2])
			specimen.Start = nodeFrom(row[3], namedValues(endProperties, row[4]))
			specimen.EndID = as[int64](row[5])
			specimen.End = nodeFrom(row[6], namedValues(endProperties, row[7]))
		}
		visit(specimen)
		return nil
	}
	for _, scan := range scans {
		cypher := of.match() + " WITH e " + scan + " " + pickShare + " " + result
		if err := db.readByDeadline(ctx, cypher, values, visitRow); err != nil {
			return usererror.Wrap("take a sample", err)
		}
	}
	return nil
}

// namedValues pairs each name with the value at its position in a list.
func namedValues(names []string, list any) map[string]any {
	values := map[string]any{}
	for i, value := range as[[]any](list) {
		values[names[i]] = value
	}
	return values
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

// EachValue visits one property of every member of a population, with nil where it is missing. The server streams the
// values, whereas counting distinct values there would exceed a transaction's memory on a large label.
func (db *Database) EachValue(ctx context.Context, of Population, property string, visit func(value any) error) error {
	cypher := of.match() + " RETURN e." + Quote(property)
	return db.readByDeadline(ctx, cypher, nil, func(row []any) error { return visit(valueFrom(row[0])) })
}
