package purge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// clockSkew is how far the clock of the host that wrote a receipt may be behind ours.
const clockSkew = 10 * time.Minute

// adoptHidden fills the empty queue with hidden nodes of this archive that the source has, whichever run hid them.
func (p *Purger) adoptHidden(ctx context.Context) error {
	found, err := p.findHidden(ctx)
	if err != nil {
		return err
	}
	p.hidden.incomplete = found.hasMore
	for _, name := range slices.Sorted(maps.Keys(found.byBatch)) {
		batch, err := p.loadBatch(ctx, name, found.byBatch[name])
		if err != nil {
			return err
		}
		p.hidden.batches = append(p.hidden.batches, batch)
		p.Session.SaveSoon(func(c *runs.Control) {
			if c.HiddenSince == 0 || batch.position.Run < c.HiddenSince {
				c.HiddenSince = batch.position.Run
			}
		})
	}
	slices.SortFunc(p.hidden.batches, func(a, b *hiddenBatch) int { return a.position.Compare(b.position) })
	return nil
}

// foundHidden has the ids of hidden nodes, for as many batches as the queue has room for.
type foundHidden struct {
	byBatch map[string][]int64
	hasMore bool
}

func (p *Purger) findHidden(ctx context.Context) (found foundHidden, err error) {
	var withoutNote []int64
	err = neo4jdb.Retry(ctx, func() error {
		found = foundHidden{byBatch: map[string][]int64{}}
		withoutNote = nil
		return p.Source.EachHidden(ctx, p.archive.Names(), func(id int64, batch string) {
			switch {
			case batch == "":
				withoutNote = append(withoutNote, id)
			case found.byBatch[batch] != nil || len(found.byBatch) < MaxQueuedBatches:
				found.byBatch[batch] = append(found.byBatch[batch], id)
			default:
				found.hasMore = true
			}
		})
	})
	if err != nil || len(withoutNote) == 0 || p.hiddenSince() == 0 {
		return found, err
	}
	// A late writer that replaces all properties wipes the note. Such a node is this archive's if its id is in a
	// receipt of a run that may have left hidden nodes.
	nodes, err := p.loadHidden(ctx, withoutNote)
	if err != nil {
		return found, err
	}
	for id, node := range nodes {
		if node.receipt != nil {
			name := node.receipt.Position().String()
			found.byBatch[name] = append(found.byBatch[name], id)
		}
	}
	return found, nil
}

func (p *Purger) hiddenSince() (run format.RunID) {
	p.Session.Read(func(c *runs.Control) { run = c.HiddenSince })
	return run
}

// loadBatch proves the nodes of an earlier batch again, since nothing is deleted on the word of an earlier run.
func (p *Purger) loadBatch(ctx context.Context, name string, ids []int64) (*hiddenBatch, error) {
	position, err := format.ParsePosition(name)
	if err != nil {
		return nil, fmt.Errorf("read the hidden node %d: %w; give it its labels by hand, and remove %s",
			ids[0], err, neo4jdb.HiddenLabel)
	}
	batch := &hiddenBatch{position: position, digests: map[int64]format.Digest{}}
	for _, id := range ids {
		batch.digests[id] = format.Digest{} // No node equals this, so one that is not proven below goes back.
	}
	receipt, err := p.archive.Receipt(ctx, position.Run, position.Batch)
	if err != nil || receipt == nil {
		return batch, err
	}
	batch.denseNode = receipt.DenseNode
	batch.committedBy = receipt.At.Add(clockSkew)
	listed := slices.DeleteFunc(receipt.Nodes, func(ref format.Ref) bool { return !batch.has(ref.ID) })
	documents, err := p.archive.ReadBack(ctx, format.KindNode, listed)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if document.Source.Store == p.store {
			batch.digests[document.Source.ID] = document.Digest
		}
	}
	return batch, nil
}
