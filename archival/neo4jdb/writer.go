package neo4jdb

import (
	"context"
	"fmt"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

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
	return db.writeBatch(ctx, statementLimit, nil, work)
}

func (db *Database) writeBatch(ctx context.Context, limit time.Duration, metadata map[string]any, work func(Writer) error) error {
	session := db.session(ctx, neo4j.AccessModeWrite)
	defer func() { _ = session.Close(ctx) }() // rolls back what is still open
	transaction, err := session.BeginTransaction(ctx, neo4j.WithTxTimeout(limit), tagged(metadata))
	if err != nil {
		return db.explain(ctx, err)
	}
	err = work(Writer{db, func(ctx context.Context, cypher string, values parameters, visit func([]any) error) error {
		result, err := transaction.Run(ctx, cypher, values)
		return db.drain(ctx, result, err, visit)
	}})
	if err != nil {
		return err
	}
	return db.explain(ctx, transaction.Commit(ctx))
}

// CreateNodes returns the new nodes' ids, in order.
func (w Writer) CreateNodes(ctx context.Context, nodes []format.Node) ([]int64, error) {
	return w.unwind(ctx, len(nodes), func(i int) (string, []any) {
		return "CREATE (e" + labelList(nodes[i].Labels) + ") SET e = row[1]", []any{i, driverProperties(nodes[i].Properties)}
	})
}

// CreateRelationships returns the new relationships' ids, in order. It fails if an end does not exist.
func (w Writer) CreateRelationships(ctx context.Context, connections []Connection) ([]int64, error) {
	return w.unwind(ctx, len(connections), func(i int) (string, []any) {
		c := connections[i]
		return connectClause(c.Type), []any{i, driverProperties(c.Properties), c.Start, c.End}
	})
}

// AddToNodes fails if a node does not exist.
func (w Writer) AddToNodes(ctx context.Context, additions []Addition) error {
	_, err := w.unwind(ctx, len(additions), func(i int) (string, []any) {
		return additionClause(additions[i].Labels), []any{i, driverProperties(additions[i].Properties), additions[i].ID}
	})
	return err
}

// The clauses take a row of its position, the properties, and then ids.

func connectClause(kind string) string {
	return "MATCH (a) WHERE id(a) = row[2] MATCH (b) WHERE id(b) = row[3] CREATE (a)-[e:" + Quote(kind) + "]->(b) SET e = row[1]"
}

func additionClause(labels []string) string {
	clause := "MATCH (e) WHERE id(e) = row[2] SET e += row[1]"
	if len(labels) > 0 {
		clause += ", e" + labelList(labels)
	}
	return clause
}

// unwind runs one statement for each distinct clause, since labels and types cannot be parameters.
func (w Writer) unwind(ctx context.Context, count int, describe func(i int) (clause string, row []any)) ([]int64, error) {
	clauses, rows := groupRows(count, describe)
	ids, written := make([]int64, count), 0
	for _, clause := range clauses {
		err := w.run(ctx, "UNWIND $rows AS row "+clause+" RETURN collect(row[0]), collect(id(e))", parameters{"rows": rows[clause]}, func(row []any) error {
			for i, position := range as[[]any](row[0]) {
				ids[as[int64](position)] = as[int64](as[[]any](row[1])[i])
				written++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if written != count {
		return nil, &Error{Failure: Refused, message: fmt.Sprintf("%d of %d writes name a node that is not in the database", count-written, count)}
	}
	return ids, nil
}

// groupRows returns the distinct clauses in order of first use, and the rows of each.
func groupRows[Row any](count int, describe func(i int) (string, Row)) (clauses []string, rows map[string][]Row) {
	rows = map[string][]Row{}
	for i := range count {
		clause, row := describe(i)
		if rows[clause] == nil {
			clauses = append(clauses, clause)
		}
		rows[clause] = append(rows[clause], row)
	}
	return clauses, rows
}
