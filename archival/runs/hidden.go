package runs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// Neo4j acknowledges and drops a write that waited for a node which was then deleted. So the first step of a purge only
// hides its nodes, and such a write lands. The second step, here, waits until every transaction that could still hold
// one of them has ended, compares them once more, and removes them.

const (
	// maxQueued bounds the batches in memory. Later ones are found in the source when their turn comes.
	maxQueued = 64
	// clockSkew is how far the clock of the host that wrote a receipt may be behind ours.
	clockSkew = 10 * time.Minute
	// retryPause lies between two tries of something that another transaction stood in the way of.
	retryPause = 500 * time.Millisecond
)

// A hiddenBatch is the nodes that one transaction has hidden.
type hiddenBatch struct {
	position format.Marker
	// digests has what each node must still equal. It is zero for a node that the archive cannot prove.
	digests map[int64]format.Digest
	hub     *int64 // the node that these are dependents of, if it was being stripped

	// hiddenBefore, if set, is a time by which the batch was committed. A transaction that began later is not awaited.
	hiddenBefore time.Time
	// awaited lists the transactions that may still write to the nodes, once listed is set.
	awaited []neo4jdb.Blocker
	listed  bool

	changed []int64 // what the last comparison found changed
	retryAt time.Time
}

// A hiddenQueue holds the batches that await the second step, oldest first.
type hiddenQueue struct {
	batches []*hiddenBatch
	// incomplete says that the source may have hidden nodes that are in no batch here.
	incomplete bool
	// pass gives the result of the pass that runs in the background, which owns the batches that it was given.
	pass chan error
}

func (p *purger) enqueue(batch *hiddenBatch) {
	p.lastHeadway = time.Now()
	switch {
	case len(batch.digests) == 0:
	case len(p.hidden.batches) < maxQueued || slices.ContainsFunc(p.hidden.batches, batch.hidesHubOf):
		p.hidden.batches = append(p.hidden.batches, batch)
	default:
		p.hidden.incomplete = true
	}
}

// hidesHubOf reports whether the other batch has dependents of a hub that is in this one.
func (b *hiddenBatch) hidesHubOf(other *hiddenBatch) bool {
	if other.hub == nil {
		return false
	}
	_, hides := b.digests[*other.hub]
	return hides
}

// trail takes in the last pass of the second step, and starts the next in the background.
func (p *purger) trail(ctx context.Context) error {
	if err := p.collect(ctx); err != nil {
		return err
	}
	if p.hidden.incomplete && len(p.hidden.batches) == 0 {
		if err := p.adoptHidden(ctx); err != nil {
			return err
		}
	}
	if batches := p.removable(); len(batches) > 0 {
		pass := make(chan error, 1)
		p.hidden.pass = pass
		go func() { pass <- p.removeReady(ctx, batches) }()
	}
	return nil
}

// awaitPass returns once no pass runs in the background.
func (q *hiddenQueue) awaitPass() (err error) {
	if q.pass != nil {
		err = <-q.pass
		q.pass = nil
	}
	return err
}

// collect waits for the pass in the background, and puts back what that has found changed.
func (p *purger) collect(ctx context.Context) error {
	if err := p.hidden.awaitPass(); err != nil {
		return err
	}
	for _, batch := range slices.Clone(p.hidden.batches) {
		changed := batch.changed
		batch.changed = nil
		if err := p.putBack(ctx, changed); mayPass(err) {
			slog.Warn("could not put a changed node back yet; it stays hidden", "error", err)
			batch.retryAt = time.Now().Add(retryPause)
		} else if err != nil {
			return err
		}
	}
	before := len(p.hidden.batches)
	p.hidden.batches = slices.DeleteFunc(p.hidden.batches, func(b *hiddenBatch) bool { return len(b.digests) == 0 })
	if len(p.hidden.batches) < before {
		p.lastHeadway = time.Now()
	}
	return nil
}

// mayPass reports whether Neo4j failed one transaction, in a way that need not stop the run.
func mayPass(err error) bool {
	return neo4jdb.Failed(err, neo4jdb.Contended, neo4jdb.TooBig, neo4jdb.Refused) || errors.Is(err, ErrLapsed)
}

// dequeue takes nodes that are live again out of their batches. No pass may be running.
func (q *hiddenQueue) dequeue(ids []int64) {
	for _, batch := range q.batches {
		for _, id := range ids {
			delete(batch.digests, id)
		}
	}
}

// removable lists the batches for a pass. A hub's dependents wait for the hub, with which they may have to go back.
func (p *purger) removable() []*hiddenBatch {
	return slices.DeleteFunc(slices.Clone(p.hidden.batches), func(batch *hiddenBatch) bool {
		return time.Now().Before(batch.retryAt) || p.awaitsHub(batch)
	})
}

func (p *purger) awaitsHub(batch *hiddenBatch) (awaits bool) {
	if batch.hub == nil {
		return false
	}
	p.lease.Read(func(c *Control) { _, awaits = c.Detached[*batch.hub] })
	return awaits || slices.ContainsFunc(p.hidden.batches, func(other *hiddenBatch) bool { return other.hidesHubOf(batch) })
}

// removeReady takes the second step for each batch that no late writer can reach any more. It stops at one that has
// changed nodes, since their neighbours in later batches go back with them.
func (p *purger) removeReady(ctx context.Context, batches []*hiddenBatch) error {
	open, err := p.Source.OpenTransactions(ctx)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		batch.await(open)
	}
	for _, batch := range batches {
		if len(batch.awaited) > 0 {
			continue
		}
		err := p.remove(ctx, batch, slices.Sorted(maps.Keys(batch.digests)))
		if neo4jdb.Failed(err, neo4jdb.Refused, neo4jdb.TooBig) {
			slog.Warn("could not remove hidden nodes yet", "batch", batch.position, "error", err)
			batch.retryAt = time.Now().Add(10 * retryPause)
		} else if err != nil && !mayPass(err) && !neo4jdb.Failed(err, neo4jdb.Unreachable) {
			return err
		}
		if err != nil { // whoever stood in the way is awaited too
			batch.listed, batch.hiddenBefore = false, time.Time{}
		}
		if len(batch.changed) > 0 {
			break
		}
	}
	return nil
}

// await updates what a batch waits for, from a list of transactions that was read after its commit.
func (b *hiddenBatch) await(open []neo4jdb.Blocker) {
	b.awaited = slices.DeleteFunc(slices.Clone(open), func(t neo4jdb.Blocker) bool {
		if b.listed {
			return !slices.ContainsFunc(b.awaited, func(awaited neo4jdb.Blocker) bool { return awaited.ID == t.ID })
		}
		return t.Age < time.Since(b.hiddenBefore) && !b.hiddenBefore.IsZero()
	})
	b.listed = true
}

// remove locks these nodes of a batch and compares them. It deletes them all, or else notes those that have changed.
// It writes no marker: the source shows its outcome, and no receipt depends on that.
func (p *purger) remove(ctx context.Context, batch *hiddenBatch, ids []int64) error {
	err := p.removeUnderLock(ctx, batch, ids)
	if half := len(ids) / 2; half > 0 && neo4jdb.Failed(err, neo4jdb.TooBig) {
		if err := p.remove(ctx, batch, ids[:half]); err != nil || len(batch.changed) > 0 {
			return err
		}
		return p.remove(ctx, batch, ids[half:])
	}
	if err == nil && len(batch.changed) == 0 {
		for _, id := range ids {
			delete(batch.digests, id)
		}
	}
	return err
}

func (p *purger) removeUnderLock(ctx context.Context, batch *hiddenBatch, ids []int64) error {
	name := batch.position.String()
	tx, err := p.source.Begin(ctx, name+"-remove", p.wait.forCommit)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if err := tx.Lock(ctx, ids, nil, nil); err != nil {
		return err
	}
	var equal, changed []int64
	err = tx.Hidden(ctx, ids, func(node *neo4jdb.HiddenNode) {
		content, err := node.Revealed().Content()
		switch note := node.Note; {
		case note.Archive != "" && (note.Archive != p.Archive.Names() || note.Batch != name): // it was hidden anew
		case note.Archive != "" && err == nil && content.Digest() == batch.digests[node.ID] && node.Degree == 0:
			equal = append(equal, node.ID)
		default:
			changed = append(changed, node.ID)
		}
	})
	if err != nil {
		return err
	}
	if batch.changed = changed; len(changed) > 0 || len(equal) == 0 {
		return nil
	}
	if err := tx.DeleteNodes(ctx, equal); err != nil {
		return err
	}
	return tx.Commit(ctx, p.lease.Check)
}

// adoptHidden fills the empty queue with hidden nodes of this archive that the source has, whichever run hid them.
func (p *purger) adoptHidden(ctx context.Context) error {
	byBatch, complete, err := p.findHidden(ctx)
	if err != nil {
		return err
	}
	p.hidden.incomplete = !complete
	for _, name := range slices.Sorted(maps.Keys(byBatch)) {
		batch, err := p.loadBatch(ctx, name, byBatch[name])
		if err != nil {
			return err
		}
		p.hidden.batches = append(p.hidden.batches, batch)
		p.lease.Note(func(c *Control) {
			if c.HiddenSince == 0 || batch.position.Run < c.HiddenSince {
				c.HiddenSince = batch.position.Run
			}
		})
	}
	slices.SortFunc(p.hidden.batches, func(a, b *hiddenBatch) int { return a.position.Compare(b.position) })
	return nil
}

// findHidden returns the ids of hidden nodes by batch, for as many batches as the queue holds.
func (p *purger) findHidden(ctx context.Context) (byBatch map[string][]int64, complete bool, err error) {
	var noteless []int64
	err = neo4jdb.Retry(ctx, func() error {
		byBatch, noteless, complete = map[string][]int64{}, nil, true
		return p.Source.EachHidden(ctx, p.Archive.Names(), func(id int64, batch string) {
			switch {
			case batch == "":
				noteless = append(noteless, id)
			case byBatch[batch] != nil || len(byBatch) < maxQueued:
				byBatch[batch] = append(byBatch[batch], id)
			default:
				complete = false
			}
		})
	})
	var since format.RunID
	p.lease.Read(func(c *Control) { since = c.HiddenSince })
	if err != nil || len(noteless) == 0 || since == 0 {
		return byBatch, complete, err
	}
	// A node that has lost its note is this archive's if a receipt of a run that may have left hidden nodes lists its id.
	nodes, err := p.loadHidden(ctx, noteless)
	for id, node := range nodes {
		if node.receipt != nil {
			name := node.receipt.Position().String()
			byBatch[name] = append(byBatch[name], id)
		}
	}
	return byBatch, complete, err
}

// loadBatch proves the nodes of an earlier batch again, since nothing is deleted on the word of an earlier run.
func (p *purger) loadBatch(ctx context.Context, name string, ids []int64) (*hiddenBatch, error) {
	position, err := format.ParsePosition(name)
	if err != nil {
		return nil, fmt.Errorf("read the hidden node %d: %w; give it its labels by hand, and remove %s", ids[0], err, neo4jdb.HiddenLabel)
	}
	batch := &hiddenBatch{position: position, digests: map[int64]format.Digest{}}
	for _, id := range ids {
		batch.digests[id] = format.Digest{}
	}
	receipt, err := p.Archive.Receipt(ctx, position.Run, position.Batch)
	if err != nil || receipt == nil {
		return batch, err
	}
	batch.hub, batch.hiddenBefore = receipt.Hub, receipt.At.Add(clockSkew)
	listed := map[format.Ref]bool{}
	for _, ref := range receipt.Nodes {
		listed[ref] = true
	}
	documents, err := p.Archive.Intact(ctx, format.KindDueNode, elastic.Among(ids), nil)
	for _, document := range documents {
		_, hidden := batch.digests[document.Source.ID]
		if hidden && listed[document.Ref()] && document.Source.Store == p.copier.store {
			batch.digests[document.Source.ID] = document.Digest
		}
	}
	return batch, err
}
