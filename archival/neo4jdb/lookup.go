package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// nodesByID holds live nodes under their Neo4j ids.
type nodesByID = map[int64]format.Node

// NodesWithKey returns, for each wanted node, the live nodes that have the same key, under their ids. The definition
// must cover all wanted nodes. A key for format.AnyLabel counts only among nodes that have the wanted node's labels.
// Without an index, the server scans the label.
func (db *Database) NodesWithKey(
	ctx context.Context, definition *format.KeyDefinition, wanted []format.Node,
) ([]map[int64]format.Node, error) {
	labelsToSearch := func(node format.Node) []string {
		if definition.Label == format.AnyLabel {
			return node.Labels
		}
		return []string{definition.Label}
	}
	var groups clauseGroups[int]
	for position, node := range wanted {
		groups.add(labelList(labelsToSearch(node)), position)
	}

	found := make([]nodesByID, len(wanted))
	for _, positions := range groups.rows {
		// Wanted nodes with equal keys share one map, which the search below fills.
		foundByKey := map[format.Key]nodesByID{}
		var wantedProperties []format.Properties
		for _, position := range positions {
			properties := wanted[position].Properties
			key := definition.Key(properties)
			if foundByKey[key] == nil {
				foundByKey[key] = nodesByID{}
			}
			found[position] = foundByKey[key]
			wantedProperties = append(wantedProperties, properties)
		}
		collect := func(id int64, node format.Node) {
			// A match need not have a wanted key: to Cypher 1 equals 1.0, but their keys differ.
			if sameKey := foundByKey[definition.Key(node.Properties)]; sameKey != nil {
				sameKey[id] = node
			}
		}
		labels := labelsToSearch(wanted[positions[0]])
		err := Retry(ctx, func() error {
			return db.NodesWith(ctx, labels, definition.Properties, wantedProperties, collect)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// NodesWith visits the live nodes that have all of the labels and, under the keys, the values of one of the wanted. It
// may visit a node twice.
func (db *Database) NodesWith(
	ctx context.Context, labels, keys []string, wanted []format.Properties, visit func(int64, format.Node),
) error {
	rows := make([]any, len(wanted))
	for i, properties := range wanted {
		rows[i] = valuesUnder(keys, properties)
	}
	cypher := matchByValues(labels, keys) + " RETURN id(n), labels(n), properties(n)"
	return db.read(ctx, cypher, parameters{"rows": rows}, func(row []any) error {
		node := nodeFrom(row[1], row[2])
		if !slices.ContainsFunc(node.Labels, IsOwnLabel) {
			visit(as[int64](row[0]), node)
		}
		return nil
	})
}

// matchByValues matches the nodes n that have one of $rows under the keys. Each row comes from valuesUnder.
func matchByValues(labels, keys []string) string {
	match := "MATCH (n" + labelList(labels) + ") WHERE "
	if len(keys) == 1 { // Without an index, IN takes one scan, and UNWIND one for each row.
		return match + "n." + Quote(keys[0]) + " IN $rows"
	}
	tests := make([]string, len(keys))
	for i, key := range keys {
		tests[i] = fmt.Sprintf("n.%s = row[%d]", Quote(key), i)
	}
	return "UNWIND $rows AS row " + match + strings.Join(tests, " AND ")
}

// valuesUnder returns the value under a single key, and a list for several.
func valuesUnder(keys []string, properties format.Properties) any {
	if len(keys) == 1 {
		return driverValue(properties.Get(keys[0]))
	}
	values := make([]any, len(keys))
	for i, key := range keys {
		values[i] = driverValue(properties.Get(key))
	}
	return values
}

// RelationshipsBetween visits the relationships of a type that lead from the first node of a pair to the second.
func (db *Database) RelationshipsBetween(
	ctx context.Context, relationshipType string, pairs [][2]int64, visit func(int64, Connection),
) error {
	rows := make([]any, len(pairs))
	for i := range pairs {
		rows[i] = pairs[i][:]
	}
	// The WITH makes the planner begin at the end that has fewer relationships, which may be either.
	cypher := "UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1] WITH a, b SKIP 0 " +
		"MATCH (a)-[r:" + Quote(relationshipType) + "]->(b)"
	return db.readConnections(ctx, cypher, parameters{"rows": rows}, visit)
}

// EachNode visits every node, until visit fails.
func (db *Database) EachNode(ctx context.Context, visit func(int64, format.Node) error) error {
	return db.stream(ctx, "MATCH (n) RETURN id(n), labels(n), properties(n)", nil, func(row []any) error {
		return visit(as[int64](row[0]), nodeFrom(row[1], row[2]))
	})
}

// EachRelationship visits every relationship.
func (db *Database) EachRelationship(ctx context.Context, visit func(int64, Connection)) error {
	return db.readConnections(ctx, "MATCH (a)-[r]->(b)", nil, visit)
}

// readConnections visits what match binds to (a)-[r]->(b).
func (db *Database) readConnections(
	ctx context.Context, match string, values parameters, visit func(int64, Connection),
) error {
	return db.stream(ctx, match+" RETURN id(r), id(a), id(b), type(r), properties(r)", values, func(row []any) error {
		visit(as[int64](row[0]), Connection{
			Start:        as[int64](row[1]),
			End:          as[int64](row[2]),
			Relationship: relationshipFrom(row[3], row[4]),
		})
		return nil
	})
}
