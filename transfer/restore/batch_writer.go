package restore

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/throttle"
)

const (
	// maxBatchBytes keeps a transaction well under a server limit of 64 MB.
	maxBatchBytes = 2 << 20
	// maxRefusedInARow is how many entities Neo4j may refuse, other than for a constraint, before the fault is taken to
	// be the server's.
	maxRefusedInARow = 50
)

// A batchWriter creates items in a database, in transactions of a safe size and at the permitted rate. It is safe for
// concurrent use.
type batchWriter struct {
	database *neo4jdb.Database
	throttle *throttle.Throttle
	// commit calls insert for one batch, with the bookkeeping that the writer's owner needs around that.
	commit func(context.Context, []*item) error

	// inserting lets one transaction run at a time. So it cannot deadlock with another, nor be given the ids of one
	// whose outcome is in doubt.
	inserting     sync.Mutex
	refusedInARow atomic.Int64
}

// write gives each item an id, or else a conflict.
func (w *batchWriter) write(ctx context.Context, items []*item) error {
	for len(items) > 0 {
		size := w.fitInBatch(items)
		w.throttle.Wait(size)
		if err := w.writeBatch(ctx, items[:size]); err != nil {
			return err
		}
		items = items[size:]
	}
	return nil
}

// fitInBatch says how many of the first items fit in one batch. That is one at least.
func (w *batchWriter) fitInBatch(items []*item) int {
	size := 1
	bytes := len(items[0].Content)
	for size < min(len(items), w.throttle.BatchSize) {
		bytes += len(items[size].Content)
		if bytes >= maxBatchBytes {
			break
		}
		size++
	}
	return size
}

// writeBatch halves a batch that Neo4j refuses, until the item at fault stands alone and gets a conflict.
func (w *batchWriter) writeBatch(ctx context.Context, batch []*item) error {
	err := neo4jdb.Retry(ctx, func() error { return w.commit(ctx, batch) })
	if err == nil {
		w.refusedInARow.Store(0)
		return nil
	}
	if !neo4jdb.Failed(err, neo4jdb.Refused, neo4jdb.TooBig) {
		return err
	}
	if half := len(batch) / 2; half > 0 {
		if err := w.writeBatch(ctx, batch[:half]); err != nil {
			return err
		}
		return w.writeBatch(ctx, batch[half:])
	}
	if !neo4jdb.ViolatesConstraint(err) {
		if refused := w.refusedInARow.Add(1); refused > maxRefusedInARow {
			return err
		}
	}
	batch[0].conflict = conflict{cause: "Neo4j refuses it: " + err.Error(), causeWithoutValues: "Neo4j refuses it"}
	return nil
}

// transactionHooks are how the caller of insert knows what became of a transaction. They are called in their order,
// while no other transaction runs.
type transactionHooks struct {
	// begin gives the name by which the transaction can be found in Neo4j.
	begin func() string
	// beforeCommit hears of the new ids, within the transaction.
	beforeCommit func(tx neo4jdb.Writer, ids []int64) error
	// wasCommitted follows each call of beforeCommit. It finds out the outcome, unless the server has confirmed the
	// commit.
	wasCommitted func(confirmed bool) (bool, error)
}

// insert creates a batch in one transaction, and gives the items their ids.
func (w *batchWriter) insert(ctx context.Context, batch []*item, hooks transactionHooks) error {
	w.inserting.Lock()
	defer w.inserting.Unlock()
	var ids []int64
	failure := w.database.Insert(ctx, hooks.begin(), func(tx neo4jdb.Writer) (err error) {
		ids, err = create(ctx, tx, batch)
		if err != nil {
			return err
		}
		return hooks.beforeCommit(tx, ids)
	})
	// Either the commit was never tried, or there is no time left to ask about it.
	if ids == nil || (failure != nil && ctx.Err() != nil) {
		return failure
	}
	committed, err := hooks.wasCommitted(failure == nil)
	if err != nil && !archival.IsRefusal(failure) {
		return marker.Unsettled(err)
	}
	if failure != nil && !committed {
		return failure
	}
	for i, it := range batch {
		it.id = ids[i]
	}
	return nil
}

func create(ctx context.Context, tx neo4jdb.Writer, batch []*item) ([]int64, error) {
	if batch[0].isRelationship() {
		relationships := mapItems(batch, func(it *item) neo4jdb.Connection { return it.relationship })
		return tx.CreateRelationships(ctx, relationships)
	}
	return tx.CreateNodes(ctx, mapItems(batch, func(it *item) format.Node { return it.node }))
}
