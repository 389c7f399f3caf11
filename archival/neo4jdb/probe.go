package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// sampleReach is how many entities a sample passes at each end of a label or a type. That takes about a second.
const sampleReach = 1_000_000

// glance is the runner for a first look: it tries once, and the server too gives up at the deadline of ctx.
func (db *Database) glance(ctx context.Context, cypher string, values parameters, visit func([]any) error) error {
	limit := statementLimit
	if deadline, limited := ctx.Deadline(); limited {
		limit = max(time.Until(deadline), 0) + time.Second
	}
	session := db.session(ctx, neo4j.AccessModeRead)
	defer func() { _ = session.Close(ctx) }()
	result, err := session.Run(ctx, cypher, values, neo4j.WithTxTimeout(limit), tagged(nil))
	return db.drain(ctx, result, err, visit)
}

func (db *Database) glanceAtTexts(ctx context.Context, cypher string, values parameters) (column []string, err error) {
	err = db.glance(ctx, cypher, values, func(row []any) error {
		column = append(column, as[string](row[0]))
		return nil
	})
	slices.Sort(column)
	return column, err
}

// NamesInUse lists the labels and the relationship types that the graph has, sorted, without coldgraph's own.
func (db *Database) NamesInUse(ctx context.Context) (labels, types []string, err error) {
	if labels, err = db.glanceAtTexts(ctx, "CALL db.labels()", nil); err == nil {
		types, err = db.glanceAtTexts(ctx, "CALL db.relationshipTypes()", nil)
	}
	if err != nil {
		return nil, nil, usererror.Wrap("list the labels and types", err)
	}
	return slices.DeleteFunc(labels, IsOwnLabel), types, nil
}

// PropertyKeys lists every key that the graph has ever had.
func (db *Database) PropertyKeys(ctx context.Context) ([]string, error) {
	return db.glanceAtTexts(ctx, "CALL db.propertyKeys()", nil)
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

// Sizes counts each population. The server has the answer at hand for a type, and for at most one label.
func (db *Database) Sizes(ctx context.Context, populations []Population) ([]int64, error) {
	const perStatement = 25
	sizes := make([]int64, len(populations))
	for first := 0; first < len(populations); first += perStatement {
		var counts []string
		for i := first; i < min(first+perStatement, len(populations)); i++ {
			counts = append(counts, fmt.Sprintf("%s WITH count(e) AS size RETURN %d AS i, size", populations[i].match(), i))
		}
		err := db.glance(ctx, strings.Join(counts, " UNION ALL "), nil, func(row []any) error {
			sizes[as[int64](row[0])] = as[int64](row[1])
			return nil
		})
		if err != nil {
			return nil, usererror.Wrap("count the labels and types", err)
		}
	}
	return sizes, nil
}

// A Specimen is a node or a relationship of a sample. A relationship's ends hold only the properties asked for.
type Specimen struct {
	format.Node
	Start, End     format.Node
	StartID, EndID int64
}

// Sample passes visit about want members of a population of this size, and all of them if there are no more. They
// are spread evenly over it or, if it is very large, over its lowest and highest ids. The same graph gives the same sample.
func (db *Database) Sample(ctx context.Context, of Population, size, want int64, endProperties []string, visit func(Specimen)) error {
	columns := "labels(e), properties(e)"
	if of.Type != "" {
		columns = "[], properties(e), id(a), labels(a), [p IN $ends | a[p]], id(b), labels(b), [p IN $ends | b[p]]"
		columns = "e, startNode(e) AS a, endNode(e) AS b RETURN " + columns
	} else {
		columns = "e RETURN " + columns
	}
	orders := []string{"LIMIT $both"}
	if size > 2*sampleReach {
		orders = []string{"LIMIT $reach", "ORDER BY e DESC LIMIT $reach"}
	}
	values := parameters{
		"reach": sampleReach, "both": 2 * sampleReach, "most": 2 * want, "ends": append([]string{}, endProperties...),
		"share": float64(want) / float64(min(max(size, 1), 2*sampleReach)),
	}
	for _, order := range orders {
		// Multiples of the golden ratio spread evenly, and fall in step with no pattern of ids.
		cypher := of.match() + " WITH e " + order + " WITH e WHERE id(e) * 0.6180339887498949 % 1 < $share WITH e LIMIT $most WITH " + columns
		err := db.glance(ctx, cypher, values, func(row []any) error {
			specimen := Specimen{Node: nodeFrom(row[0], row[1])}
			if of.Type != "" {
				specimen.StartID, specimen.Start = as[int64](row[2]), nodeFrom(row[3], namedValues(endProperties, row[4]))
				specimen.EndID, specimen.End = as[int64](row[5]), nodeFrom(row[6], namedValues(endProperties, row[7]))
			}
			visit(specimen)
			return nil
		})
		if err != nil {
			return usererror.Wrap("take a sample", err)
		}
	}
	return nil
}

func namedValues(names []string, column any) map[string]any {
	values := map[string]any{}
	for i, value := range as[[]any](column) {
		values[names[i]] = value
	}
	return values
}

// FirstWith returns the properties of the first members of a population that have all of the properties named.
func (db *Database) FirstWith(ctx context.Context, of Population, properties []string, limit int) (found []format.Properties, err error) {
	cypher := of.match() + " WHERE true"
	for _, property := range properties {
		cypher += " AND e." + Quote(property) + " IS NOT NULL"
	}
	err = db.glance(ctx, cypher+" RETURN "+propertiesOf("e")+" LIMIT $limit", parameters{"limit": limit}, func(row []any) error {
		found = append(found, propertiesFrom(row[0]))
		return nil
	})
	return found, err
}

// EachValue passes visit one property of every member of a population, and nil where it is missing. The server holds
// nothing back, whereas counting distinct values there would exceed a transaction's memory on a large label.
func (db *Database) EachValue(ctx context.Context, of Population, property string, visit func(value any) error) error {
	return db.glance(ctx, of.match()+" RETURN e."+Quote(property), nil, func(row []any) error { return visit(valueFrom(row[0])) })
}
