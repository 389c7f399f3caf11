package neo4jdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// transactionTimeout is the longest that the server lets the statements of a purge or a restore take. It does not end a
// commit.
const transactionTimeout = 15 * time.Second

// denseStorageDegree is the number of relationships from which Neo4j, by default, stores a node as dense, which
// changes how it is locked. The purge's own limit for a dense node is another, and far higher.
const denseStorageDegree = 50

// Cypher has no statement that only locks, so these write something and take it back.
const (
	// Only a label's lock stops a new relationship on a dense node.
	lockNode         = "SET n:_ColdgraphLock REMOVE n:_ColdgraphLock"
	lockRelationship = "SET r._coldgraphLock = true REMOVE r._coldgraphLock"
)

// ErrUnknownOutcome says that a commit was sent and not confirmed. Await the transaction, and then read the marker.
var ErrUnknownOutcome = errors.New("the commit was not confirmed")

// A Transaction is one transaction of a purge. It does not wait long for a lock, and it does not commit while a writer
// waits for one of its own. Close ends it in any state.
type Transaction struct {
	Writer
	selection *Selection
	tx        *writeTransaction
	watcher   *watcher
	// neighbours are the nodes that stay, and that lose a relationship.
	neighbours []int64
}

// Begin opens a transaction that SHOW TRANSACTIONS lists with this name in its metadata. While its commit is held up,
// heldUp is called repeatedly with the transactions that it may be waiting for.
func (s *Selection) Begin(ctx context.Context, name string, heldUp func([]Blocker)) (*Transaction, error) {
	tx, err := s.db.beginWrite(ctx, transactionTimeout, map[string]any{"purge": name})
	if err != nil {
		return nil, err
	}
	watcher := s.db.startWatcher(ctx, name, heldUp)
	return &Transaction{
		Writer:    Writer{db: s.db, run: watcher.explaining(tx.run)},
		selection: s,
		tx:        tx,
		watcher:   watcher,
	}, nil
}

// Close rolls back whatever was not committed.
func (t *Transaction) Close(ctx context.Context) {
	t.tx.close(context.WithoutCancel(ctx))
	t.watcher.stop()
}

// Lock keeps every writer off these entities, and off the nodes' keys under the labels in unique.
func (t *Transaction) Lock(ctx context.Context, nodes, relationships []int64, unique []string) error {
	// Removing a label and setting it again locks the node's unique keys. A MERGE then waits for the key, and not for
	// a node that it has found and that is about to go.
	const lockKeys = " FOREACH (_ IN CASE WHEN n:%[1]s THEN [1] ELSE [] END | REMOVE n:%[1]s SET n:%[1]s)"
	cypher := "MATCH (n) WHERE id(n) IN $ids " + lockNode
	for _, label := range unique {
		cypher += fmt.Sprintf(lockKeys, Quote(label))
	}
	if err := t.runOnIDs(ctx, cypher, nodes); err != nil {
		return err
	}
	return t.runOnIDs(ctx, "MATCH ()-[r]->() WHERE id(r) IN $ids "+lockRelationship, relationships)
}

// Nodes is Selection.Nodes within the transaction.
func (t *Transaction) Nodes(ctx context.Context, ids []int64, detail Detail, visit func(*Node) error) error {
	return t.selection.readListedNodes(ctx, t.run, ids, detail, visit)
}

// Relationships is Selection.Relationships within the transaction.
func (t *Transaction) Relationships(
	ctx context.Context, ids []int64, detail Detail, visit func(*Relationship) error,
) error {
	return t.selection.readListedRelationships(ctx, t.run, ids, detail, visit)
}

// DeleteRelationships deletes relationships. neighbours are those of their ends that the transaction has not locked.
func (t *Transaction) DeleteRelationships(ctx context.Context, ids, neighbours []int64) error {
	t.neighbours = neighbours
	for _, id := range ids {
		t.watcher.noteDeleted(RelationshipElement(id))
	}
	return t.runOnIDs(ctx, "MATCH ()-[r]->() WHERE id(r) IN $ids DELETE r", ids)
}

// DeleteNodes deletes nodes. It never detaches: if a node has a relationship, the commit fails.
func (t *Transaction) DeleteNodes(ctx context.Context, ids []int64) error {
	for _, id := range ids {
		t.watcher.noteDeleted(NodeElement(id))
	}
	return t.runOnIDs(ctx, "MATCH (n) WHERE id(n) IN $ids DELETE n", ids)
}

// Commit commits, unless a writer waits for the transaction's locks or permit fails. permit is the last thing that it
// calls before the commit.
func (t *Transaction) Commit(ctx context.Context, permit func() error) error {
	listed, err := t.db.showTransactions(ctx)
	if err != nil {
		return err
	}
	if len(t.neighbours) > 0 && slices.ContainsFunc(listed, serverTransaction.mayHoldUpCommit) {
		if err := t.lockNeighbours(ctx); err != nil {
			return err
		}
		if listed, err = t.db.showTransactions(ctx); err != nil {
			return err
		}
	}
	if err := t.db.giveWay(ctx, t.watcher.name, listed); err != nil {
		return err
	}
	if err := permit(); err != nil {
		return err
	}
	t.watcher.noteCommit()
	// A commit cannot be stopped, and writers need the watcher for as long as it lasts. So ctx must not end the wait.
	if err := t.tx.commit(context.WithoutCancel(ctx)); err != nil {
		// If ctx has ended meanwhile, its cause is reported, as it is for any statement.
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// lockNeighbours takes most of the locks that the commit will need: those of the sparse neighbours and of their
// relationships. A statement that waits for a lock can be given up, whereas the commit would wait without limit. Which
// locks the commit needs at a dense neighbour cannot be known.
func (t *Transaction) lockNeighbours(ctx context.Context) error {
	degree := t.db.Server.countCypher("(n)--()")
	matchSparse := fmt.Sprintf("MATCH (n) WHERE id(n) IN $ids AND %s < %d ", degree, denseStorageDegree)
	if err := t.runOnIDs(ctx, matchSparse+lockNode, t.neighbours); err != nil {
		return err
	}
	return t.runOnIDs(ctx, matchSparse+"MATCH (n)-[r]-() "+lockRelationship, t.neighbours)
}

// runOnIDs runs a statement on $ids, if there are any. They are sorted, so that locks are always taken in one order.
func (t *Transaction) runOnIDs(ctx context.Context, cypher string, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	return t.run(ctx, cypher, parameters{"ids": slices.Sorted(slices.Values(ids))}, nil)
}
