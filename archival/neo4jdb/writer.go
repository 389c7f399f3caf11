package neo4jdb

import (
	"context"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Writer adds to a graph within one transaction. Values travel as parameters, and so arrive exactly.
type Writer struct {
	db  *Database
	run runner
}

// A Connection is a relationship between the nodes with these Neo4j ids.
type Connection struct {
	Start, End int64
	format.Relationship
}

// An Addition holds labels and properties for the node with this Neo4j id.
type Addition struct {
	ID int64
	format.Node
}

// WriteBatch commits what work writes, unless work fails. It does not retry, because after a lost connection nobody
// knows whether the commit was made.
func (db *Database) WriteBatch(ctx context.Context, work func(Writer) error) error {
	return db.writeBatch(ctx, statementTimeout, nil, work)
}

// Insert is WriteBatch for a restore. The transaction must be short, and Await finds it by this name.
func (db *Database) Insert(ctx context.Context, name string, work func(Writer) error) error {
	return db.writeBatch(ctx, transactionTimeout, map[string]any{"restore": name}, work)
}

func (db *Database) writeBatch(
	ctx context.Context, timeout time.Duration, metadata map[string]any, work func(Writer) error,
) error {
	tx, err := db.beginWrite(ctx, timeout, metadata)
	if err != nil {
		return err
	}
	defer tx.close(ctx)
	if err := work(Writer{db: db, run: tx.run}); err != nil {
		return err
	}
	return tx.commit(ctx)
}

// CreateNodes creates nodes, and returns their ids in the same order.
func (w Writer) CreateNodes(ctx context.Context, nodes []format.Node) ([]int64, error) {
	var groups clauseGroups[[]any]
	for i, node := range nodes {
		groups.add(creationClause(node.Labels), []any{i, driverProperties(node.Properties)})
	}
	return w.writeRows(ctx, groups, len(nodes))
}

// CreateRelationships creates relationships, and returns their ids in the same order. It fails if an end does not
// exist.
func (w Writer) CreateRelationships(ctx context.Context, connections []Connection) ([]int64, error) {
	var groups clauseGroups[[]any]
	for i, connection := range connections {
		row := []any{i, driverProperties(connection.Properties), connection.Start, connection.End}
		groups.add(connectionClause(connection.Type), row)
	}
	return w.writeRows(ctx, groups, len(connections))
}

// AddToNodes gives nodes more labels and properties. It fails if a node does not exist.
func (w Writer) AddToNodes(ctx context.Context, additions []Addition) error {
	var groups clauseGroups[[]any]
	for i, addition := range additions {
		groups.add(additionClause(addition.Labels), []any{i, driverProperties(addition.Properties), addition.ID})
	}
	_, err := w.writeRows(ctx, groups, len(additions))
	return err
}

// creationClause creates the node e from a row of [position, properties].
func creationClause(labels []string) string {
	return "CREATE (e" + labelList(labels) + ") SET e = row[1]"
}

// connectionClause creates the relationship e from a row of [position, properties, start id, end id].
func connectionClause(relationshipType string) string {
	return "MATCH (a) WHERE id(a) = row[2] MATCH (b) WHERE id(b) = row[3] " +
		"CREATE (a)-[e:" + Quote(relationshipType) + "]->(b) SET e = row[1]"
}

// additionClause adds to the node e from a row of [position, properties, id].
func additionClause(labels []string) string {
	clause := "MATCH (e) WHERE id(e) = row[2] SET e += row[1]"
	if len(labels) > 0 {
		clause += ", e" + labelList(labels)
	}
	return clause
}

// writeRows runs each clause on its rows, of which there are count in all. It returns the id of each row's entity at
// the position that the row states.
func (w Writer) writeRows(ctx context.Context, groups clauseGroups[[]any], count int) ([]int64, error) {
	ids := make([]int64, count)
	written := 0
	collectIDs := func(result []any) error {
		positions := as[[]any](result[0])
		entityIDs := as[[]any](result[1])
		for i, position := range positions {
			ids[as[int64](position)] = as[int64](entityIDs[i])
		}
		written += len(positions)
		return nil
	}
	for _, clause := range groups.clauses {
		cypher := "UNWIND $rows AS row " + clause + " RETURN collect(row[0]), collect(id(e))"
		if err := w.run(ctx, cypher, parameters{"rows": groups.rows[clause]}, collectIDs); err != nil {
			return nil, err
		}
	}
	if written != count {
		message := fmt.Sprintf("%d of %d writes name a node that is not in the database", count-written, count)
		return nil, &Error{Failure: Refused, message: message}
	}
	return ids, nil
}
