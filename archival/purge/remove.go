package purge

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// This file is the second step: it removes hidden nodes once no late writer can reach them. A pass over the queue runs
// in the background, beside the first step of the next chunk.

const (
	// retryPause lies between two tries of something that another transaction stood in the way of.
	retryPause = 500 * time.Millisecond
	// refusedPause is that pause for something that Neo4j has refused.
	refusedPause = 10 * retryPause
)

// startSecondStep ends the last pass, and starts the next in the background.
func (p *Purger) startSecondStep(ctx context.Context) error {
	if err := p.endPass(ctx); err != nil {
		return err
	}
	if p.hidden.needsRefill() {
		if err := p.adoptHidden(ctx); err != nil {
			return err
		}
	}
	if batches := p.removableBatches(); len(batches) > 0 {
		pass := make(chan error, 1)
		p.hidden.pass = pass
		go func() { pass <- p.removeBatches(ctx, batches) }()
	}
	return nil
}

// endPass waits for the pass in the background, puts back what that has found changed, and drops the finished batches.
func (p *Purger) endPass(ctx context.Context) error {
	if err := p.hidden.waitForPass(); err != nil {
		return err
	}
	for _, batch := range slices.Clone(p.hidden.batches) {
		changed := batch.changed
		batch.changed = nil
		err := p.putBack(ctx, changed)
		if isTransactionFailure(err) {
			slog.Warn("could not put a changed node back yet; it stays hidden", "error", err)
			batch.retryAt = time.Now().Add(retryPause)
		} else if err != nil {
			return err
		}
	}
	queued := len(p.hidden.batches)
	p.hidden.batches = slices.DeleteFunc(p.hidden.batches, func(b *hiddenBatch) bool { return len(b.digests) == 0 })
	if len(p.hidden.batches) < queued {
		p.lastProgress = time.Now()
	}
	return nil
}

// removableBatches lists the batches for a pass.
func (p *Purger) removableBatches() (batches []*hiddenBatch) {
	for _, batch := range p.hidden.batches {
		if !time.Now().Before(batch.retryAt) && !p.waitsForDenseNode(batch) {
			batches = append(batches, batch)
		}
	}
	return batches
}

// waitsForDenseNode reports whether a batch has dependents of a dense node that is not removed yet. They may have to go
// back with it.
func (p *Purger) waitsForDenseNode(batch *hiddenBatch) bool {
	if batch.denseNode == nil {
		return false
	}
	var isLive bool
	p.Session.Read(func(c *runs.Control) { _, isLive = c.Detached[*batch.denseNode] })
	isHidden := slices.ContainsFunc(p.hidden.batches, func(other *hiddenBatch) bool {
		return other.hasDenseNodeOf(batch)
	})
	return isLive || isHidden
}

// removeBatches is one pass. It removes each batch that no late writer can reach any more. It stops at one that has
// changed nodes, since their neighbours in later batches go back with them.
func (p *Purger) removeBatches(ctx context.Context, batches []*hiddenBatch) error {
	running, err := p.Source.OpenTransactions(ctx)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		batch.updateAwaited(running)
	}
	for _, batch := range batches {
		if len(batch.awaited) > 0 {
			continue
		}
		err := p.removeNodes(ctx, batch, slices.Sorted(maps.Keys(batch.digests)))
		switch {
		case err == nil:
		case neo4jdb.Failed(err, neo4jdb.Refused, neo4jdb.TooBig):
			slog.Warn("could not remove hidden nodes yet", "batch", batch.position, "error", err)
			batch.retryAt = time.Now().Add(refusedPause)
			batch.awaitAllRunning()
		case isTransactionFailure(err) || neo4jdb.Failed(err, neo4jdb.Unreachable):
			batch.awaitAllRunning() // Whoever stood in the way is among them.
		default:
			return err
		}
		if len(batch.changed) > 0 {
			break
		}
	}
	return nil
}

// removeNodes removes these nodes of a batch, in halves if they are too many for one transaction. If any has changed,
// it notes that in the batch, and removes no more.
func (p *Purger) removeNodes(ctx context.Context, batch *hiddenBatch, ids []int64) error {
	err := p.removeUnderLock(ctx, batch, ids)
	if neo4jdb.Failed(err, neo4jdb.TooBig) && len(ids) > 1 {
		half := len(ids) / 2
		if err := p.removeNodes(ctx, batch, ids[:half]); err != nil || len(batch.changed) > 0 {
			return err
		}
		return p.removeNodes(ctx, batch, ids[half:])
	}
	if err != nil || len(batch.changed) > 0 {
		return err
	}
	for _, id := range ids {
		delete(batch.digests, id)
	}
	return nil
}

// removeUnderLock locks hidden nodes and compares them. It deletes them all, or else notes those that have changed. It
// writes no marker: the source itself shows the outcome, and no receipt depends on that.
func (p *Purger) removeUnderLock(ctx context.Context, batch *hiddenBatch, ids []int64) error {
	name := batch.position.String()
	tx, err := p.Selection.Begin(ctx, name+"-remove", p.notice.ForCommit)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if err := tx.Lock(ctx, ids, nil, nil); err != nil {
		return err
	}
	var unchanged, changed []int64
	err = tx.Hidden(ctx, ids, func(node *neo4jdb.HiddenNode) {
		hasNote := node.Note.Archive != ""
		inThisBatch := node.Note.Archive == p.archive.Names() && node.Note.Batch == name
		switch {
		case hasNote && !inThisBatch: // A later batch has hidden it again, and answers for it.
		case hasNote && isUnchanged(node, batch.digests[node.ID]):
			unchanged = append(unchanged, node.ID)
		default:
			changed = append(changed, node.ID)
		}
	})
	if err != nil {
		return err
	}
	batch.changed = changed
	if len(changed) > 0 || len(unchanged) == 0 {
		return nil
	}
	if err := tx.DeleteNodes(ctx, unchanged); err != nil {
		return err
	}
	return tx.Commit(ctx, p.Session.Check)
}

// isUnchanged reports whether a hidden node still has the content of its document, and has gained no relationship.
func isUnchanged(node *neo4jdb.HiddenNode, digest format.Digest) bool {
	content, err := node.Revealed().Content()
	return err == nil && content.Digest() == digest && node.Degree == 0
}
