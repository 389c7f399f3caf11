package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Insert is WriteBatch for a short transaction that Await finds by this name.
func (db *Database) Insert(ctx context.Context, name string, work func(Writer) error) error {
	return db.writeBatch(ctx, transactionLimit, map[string]any{"restore": name}, work)
}

// NodesWithKey returns, for each of the wanted, the live nodes that have its key, by id. The definition must cover them
// all, and a key of any label counts only among nodes with the same labels. Without an index, it scans the label.
func (db *Database) NodesWithKey(ctx context.Context, key *format.KeyDefinition, wanted []format.Node) ([]map[int64]format.Node, error) {
	labelsOf := func(i int) []string {
		if key.Label == format.AnyLabel {
			return wanted[i].Labels
		}
		return []string{key.Label}
	}
	_, groups := groupRows(len(wanted), func(i int) (string, int) { return labelList(labelsOf(i)), i })
	holders := make([]map[int64]format.Node, len(wanted))
	for _, positions := range groups {
		byKey := map[format.Key]map[int64]format.Node{}
		var group []format.Properties
		for _, i := range positions {
			value := key.Key(wanted[i].Properties)
			if byKey[value] == nil {
				byKey[value] = map[int64]format.Node{}
			}
			holders[i] = byKey[value]
			group = append(group, wanted[i].Properties)
		}
		err := Retry(ctx, func() error {
			return db.NodesWith(ctx, labelsOf(positions[0]), key.Properties, group, func(id int64, node format.Node) {
				if found := byKey[key.Key(node.Properties)]; found != nil { // Cypher holds 1 and 1.0 equal
					found[id] = node
				}
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return holders, nil
}

// NodesWith visits the live nodes that have all of the labels and, under the keys, the values of one of the wanted. It
// may visit a node twice.
func (db *Database) NodesWith(ctx context.Context, labels, keys []string, wanted []format.Properties, visit func(int64, format.Node)) error {
	rows, tests := make([]any, len(wanted)), make([]string, len(keys))
	for i, properties := range wanted {
		row := make([]any, len(keys))
		for k, key := range keys {
			row[k] = driverValue(properties.Get(key))
		}
		if rows[i] = row; len(keys) == 1 {
			rows[i] = row[0]
		}
	}
	for k, key := range keys {
		tests[k] = fmt.Sprintf("n.%s = row[%d]", Quote(key), k)
	}
	match := "UNWIND $rows AS row MATCH (n" + labelList(labels) + ") WHERE " + strings.Join(tests, " AND ")
	if len(keys) == 1 { // one scan at worst, and not one for each row
		match = "MATCH (n" + labelList(labels) + ") WHERE n." + Quote(keys[0]) + " IN $rows"
	}
	return db.read(ctx, match+" RETURN id(n), labels(n), properties(n)", parameters{"rows": rows}, func(row []any) error {
		if node := nodeFrom(row[1], row[2]); !slices.ContainsFunc(node.Labels, IsOwnLabel) {
			visit(as[int64](row[0]), node)
		}
		return nil
	})
}

// Between visits the relationships of a type that lead from the first node of a pair to the second.
func (db *Database) Between(ctx context.Context, kind string, pairs [][2]int64, visit func(int64, Connection)) error {
	rows := make([]any, len(pairs))
	for i := range pairs {
		rows[i] = pairs[i][:]
	}
	// The WITH makes the planner begin at the end that has fewer relationships, which may be either.
	cypher := "UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1] WITH a, b SKIP 0 " +
		"MATCH (a)-[r:" + Quote(kind) + "]->(b) RETURN id(r), id(a), id(b), type(r), properties(r)"
	return db.read(ctx, cypher, parameters{"rows": rows}, connectionRows(visit))
}

func connectionRows(visit func(int64, Connection)) func([]any) error {
	return func(row []any) error {
		relationship := format.Relationship{Type: as[string](row[3]), Properties: propertiesFrom(row[4])}
		visit(as[int64](row[0]), Connection{as[int64](row[1]), as[int64](row[2]), relationship})
		return nil
	}
}

// EachNode visits every node, until visit fails.
func (db *Database) EachNode(ctx context.Context, visit func(int64, format.Node) error) error {
	return db.read(ctx, "MATCH (n) RETURN id(n), labels(n), properties(n)", nil, func(row []any) error {
		return visit(as[int64](row[0]), nodeFrom(row[1], row[2]))
	})
}

// EachRelationship visits every relationship.
func (db *Database) EachRelationship(ctx context.Context, visit func(int64, Connection)) error {
	return db.read(ctx, "MATCH (a)-[r]->(b) RETURN id(r), id(a), id(b), type(r), properties(r)", nil, connectionRows(visit))
}

// Size counts all relationships, for format.Link, or else all nodes. The server keeps both counts.
func (db *Database) Size(ctx context.Context, kind format.Kind) (int64, error) {
	if kind == format.KindRelationship {
		return db.integer(ctx, "MATCH ()-[r]->() RETURN count(r)", nil, 0)
	}
	return db.integer(ctx, "MATCH (n) RETURN count(n)", nil, 0)
}
