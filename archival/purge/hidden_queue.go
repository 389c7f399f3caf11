package purge

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// MaxQueuedBatches bounds the batches that await the second step in memory. Later ones are found in the source when
// their turn comes.
const MaxQueuedBatches = 64

// A hiddenBatch is the nodes that one transaction has hidden.
type hiddenBatch struct {
	position format.Marker
	// digests has what each node must still equal, by id. It is zero for a node that the archive cannot prove. A node
	// is taken out once it is removed or put back.
	digests map[int64]format.Digest
	// denseNode is set if these are dependents of a dense node, which was still live when they were hidden.
	denseNode *int64

	// committedBy, if set, is a time by which the batch was committed. A transaction that began later is not awaited.
	committedBy time.Time
	// awaited lists the transactions that may still write to the nodes. It means nothing until awaitedIsKnown.
	awaited        []neo4jdb.Blocker
	awaitedIsKnown bool

	changed []int64   // what the last comparison found changed
	retryAt time.Time // set after a failure
}

// updateAwaited takes a list of the running transactions that was read after the batch's commit. The first such list
// says which the batch waits for, and each later one which of those are left.
func (b *hiddenBatch) updateAwaited(running []neo4jdb.Blocker) {
	var awaited []neo4jdb.Blocker
	for _, transaction := range running {
		if b.mayBeWrittenBy(transaction) {
			awaited = append(awaited, transaction)
		}
	}
	b.awaited = awaited
	b.awaitedIsKnown = true
}

func (b *hiddenBatch) mayBeWrittenBy(transaction neo4jdb.Blocker) bool {
	if b.awaitedIsKnown {
		return slices.ContainsFunc(b.awaited, func(known neo4jdb.Blocker) bool { return known.ID == transaction.ID })
	}
	return b.committedBy.IsZero() || transaction.Age >= time.Since(b.committedBy)
}

// awaitAllRunning makes the batch wait for every transaction that is running at the next look.
func (b *hiddenBatch) awaitAllRunning() {
	b.awaitedIsKnown = false
	b.committedBy = time.Time{}
}

// hasDenseNodeOf reports whether the other batch has dependents of a dense node that is hidden in this one.
func (b *hiddenBatch) hasDenseNodeOf(other *hiddenBatch) bool {
	return other.denseNode != nil && b.has(*other.denseNode)
}

func (b *hiddenBatch) has(node int64) bool {
	_, found := b.digests[node]
	return found
}

// A hiddenQueue has the batches that await the second step, oldest first.
type hiddenQueue struct {
	batches []*hiddenBatch
	// incomplete says that the source may have hidden nodes that are in no batch here.
	incomplete bool
	// pass gives the result of the pass of the second step that runs in the background. Until then, that pass alone may
	// change the batches that it was given.
	pass chan error
}

func (p *Purger) enqueue(batch *hiddenBatch) {
	p.lastProgress = time.Now()
	queue := &p.hidden
	if len(batch.digests) == 0 {
		return
	}
	// A dense node is queued in any case, or its queued dependents would no longer wait for it.
	if len(queue.batches) < MaxQueuedBatches || slices.ContainsFunc(queue.batches, batch.hasDenseNodeOf) {
		queue.batches = append(queue.batches, batch)
	} else {
		queue.incomplete = true
	}
}

// waitForPass returns once no pass runs in the background.
func (q *hiddenQueue) waitForPass() error {
	if q.pass == nil {
		return nil
	}
	err := <-q.pass
	q.pass = nil
	return err
}

// forget takes nodes that are live again out of their batches. No pass may be running.
func (q *hiddenQueue) forget(nodes []int64) {
	for _, batch := range q.batches {
		for _, id := range nodes {
			delete(batch.digests, id)
		}
	}
}

// hasAnyOf reports whether a node of the group is still in a batch.
func (q *hiddenQueue) hasAnyOf(nodes hiddenGroup) bool {
	for _, batch := range q.batches {
		for _, node := range nodes {
			if batch.has(node.ID) {
				return true
			}
		}
	}
	return false
}

// needsRefill reports whether the queue is empty, though the source may have more hidden nodes.
func (q *hiddenQueue) needsRefill() bool { return q.incomplete && len(q.batches) == 0 }

// hasRetries reports whether a batch has failed, and is to be tried again.
func (q *hiddenQueue) hasRetries() bool {
	return slices.ContainsFunc(q.batches, func(batch *hiddenBatch) bool { return !batch.retryAt.IsZero() })
}

// awaited lists the transactions for which the oldest waiting batch waits.
func (q *hiddenQueue) awaited() []neo4jdb.Blocker {
	for _, batch := range q.batches {
		if len(batch.awaited) > 0 {
			return batch.awaited
		}
	}
	return nil
}
