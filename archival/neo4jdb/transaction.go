package neo4jdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// transactionLimit is the longest that the server lets the statements of a purge or a restore take. It does not end a
// commit.
const transactionLimit = 15 * time.Second

// ErrUnknownOutcome says that a commit was sent and not confirmed. Await the transaction, and then read the marker.
var ErrUnknownOutcome = errors.New("the commit was not confirmed")

// A Transaction is one transaction of a purge. It does not wait long for a lock, and it commits only after it has given
// way to the writers that wait for it. Close ends it in any state.
type Transaction struct {
	Writer
	selection *Selection
	session   neo4j.SessionWithContext
	tx        neo4j.ExplicitTransaction
	watcher   *watcher
	// neighbours are the nodes that stay, and that lose a relationship.
	neighbours []int64
}

// Begin opens a transaction that SHOW TRANSACTIONS lists with this name in its metadata. heldUp hears, again and again,
// which transactions its commit may be waiting for.
func (s *Selection) Begin(ctx context.Context, name string, heldUp func([]Blocker)) (*Transaction, error) {
	session := s.db.session(ctx, neo4j.AccessModeWrite)
	tx, err := session.BeginTransaction(ctx, neo4j.WithTxTimeout(transactionLimit), tagged(map[string]any{"purge": name}))
	if err != nil {
		_ = session.Close(context.WithoutCancel(ctx))
		return nil, s.db.explain(ctx, err)
	}
	t := &Transaction{selection: s, session: session, tx: tx, watcher: s.db.watch(ctx, name, heldUp)}
	t.Writer = Writer{s.db, t.runStatement}
	return t, nil
}

// Close rolls back whatever was not committed.
func (t *Transaction) Close(ctx context.Context) {
	_ = t.session.Close(context.WithoutCancel(ctx))
	t.watcher.stop()
}

func (t *Transaction) runStatement(ctx context.Context, cypher string, values parameters, visit func([]any) error) error {
	result, err := t.tx.Run(ctx, cypher, values)
	err = t.db.drain(ctx, result, err, visit)
	if blocked := t.watcher.blocked.Load(); err != nil && blocked != nil {
		return blocked.asError()
	}
	return err
}

// apply runs a statement on $ids. They are sorted, so that locks are taken in one order.
func (t *Transaction) apply(ctx context.Context, cypher string, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	return t.run(ctx, cypher, parameters{"ids": slices.Sorted(slices.Values(ids))}, nil)
}

const (
	// Only a label's lock stops a new relationship on a dense node.
	lockNode         = "SET n:_ColdgraphLock REMOVE n:_ColdgraphLock"
	lockRelationship = "SET r._coldgraphLock = true REMOVE r._coldgraphLock"
)

// Lock keeps every writer off these entities, and off the nodes' keys under the labels in unique.
func (t *Transaction) Lock(ctx context.Context, nodes, relationships []int64, unique []string) error {
	cypher := "MATCH (n) WHERE id(n) IN $ids " + lockNode
	for _, label := range unique {
		// A MERGE then waits for the key, and not for a node that it has found and that is about to go.
		cypher += fmt.Sprintf(" FOREACH (_ IN CASE WHEN n:%s THEN [1] ELSE [] END | REMOVE n:%[1]s SET n:%[1]s)", Quote(label))
	}
	if err := t.apply(ctx, cypher, nodes); err != nil {
		return err
	}
	return t.apply(ctx, "MATCH ()-[r]->() WHERE id(r) IN $ids "+lockRelationship, relationships)
}

// Nodes is Selection.Nodes within the transaction.
func (t *Transaction) Nodes(ctx context.Context, ids []int64, detail Detail, visit func(*Node) error) error {
	return t.selection.nodesByID(ctx, t.run, ids, detail, visit)
}

// Relationships is Selection.Relationships within the transaction.
func (t *Transaction) Relationships(ctx context.Context, ids []int64, detail Detail, visit func(*Relationship) error) error {
	return t.selection.relationshipsByID(ctx, t.run, ids, detail, visit)
}

// DeleteRelationships deletes relationships. neighbours are those of their ends that the transaction has not locked.
func (t *Transaction) DeleteRelationships(ctx context.Context, ids, neighbours []int64) error {
	t.neighbours = neighbours
	t.watcher.deletes(Resource{Relationship: true}, ids)
	return t.apply(ctx, "MATCH ()-[r]->() WHERE id(r) IN $ids DELETE r", ids)
}

// DeleteNodes never detaches: if a node has a relationship, the commit fails.
func (t *Transaction) DeleteNodes(ctx context.Context, ids []int64) error {
	t.watcher.deletes(Resource{}, ids)
	return t.apply(ctx, "MATCH (n) WHERE id(n) IN $ids DELETE n", ids)
}

// denseDegree is the number of relationships from which Neo4j, by default, stores a node as dense.
const denseDegree = 50

// lockNeighbours takes in a statement, which can be given up, most of the locks that the commit would wait for without
// limit: those of sparse neighbours and of their relationships. Which locks it needs at a dense one cannot be known.
func (t *Transaction) lockNeighbours(ctx context.Context) error {
	sparse := fmt.Sprintf("MATCH (n) WHERE id(n) IN $ids AND %s < %d ", t.db.Server.count("(n)--()"), denseDegree)
	if err := t.apply(ctx, sparse+lockNode, t.neighbours); err != nil {
		return err
	}
	return t.apply(ctx, sparse+"MATCH (n)-[r]-() "+lockRelationship, t.neighbours)
}

// Commit commits unless a writer waits for the transaction's locks, or permit, which it asks last, objects.
func (t *Transaction) Commit(ctx context.Context, permit func() error) error {
	open, err := t.db.transactions(ctx)
	if err == nil && len(t.neighbours) > 0 && slices.ContainsFunc(open, transaction.mayHoldUp) {
		if err = t.lockNeighbours(ctx); err == nil {
			open, err = t.db.transactions(ctx)
		}
	}
	if err != nil {
		return err
	}
	if err := t.db.giveWay(ctx, t.watcher.name, open); err != nil {
		return err
	}
	if err := permit(); err != nil {
		return err
	}
	t.watcher.commitBegins()
	// Nothing stops a commit, and writers need the watcher for as long as it lasts.
	if err := t.tx.Commit(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, t.db.explain(ctx, err))
	}
	return nil
}
