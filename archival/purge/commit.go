package purge

import (
	"context"
	"errors"
	"log/slog"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A change does the work of a batch within its transaction. It returns what it has left alone, of all that the open
// batch lists.
type change func(*neo4jdb.Transaction) (neo4jdb.Skipped, error)

// commitBatch saves an open batch, makes its change in one transaction, and settles it. It returns nil if the
// transaction was committed. If the outcome cannot be read or recorded, the batch stays open for the next run.
func (p *Purger) commitBatch(ctx context.Context, open *runs.OpenBatch, work change) error {
	position := p.state().Position()
	position.Batch++
	err := p.marker.Announce(position.Run, position.Batch, func(c *runs.Control) {
		c.Archiving.Batch = position.Batch
		c.Archiving.Open = open
		if c.HiddenSince == 0 {
			c.HiddenSince = position.Run
		}
	})
	if err != nil {
		return err
	}

	skipped, failure := p.runTransaction(ctx, position.String(), work)
	outcome := marker.Outcome{Committed: failure == nil, Skipped: skipped}
	if errors.Is(failure, neo4jdb.ErrUnknownOutcome) {
		if neo4jdb.Failed(failure, neo4jdb.Unreachable) {
			slog.Warn("a commit was not answered; reading its outcome from the source's marker", "error", failure)
		}
		outcome, err = p.marker.ReadOutcome(ctx)
		if err != nil {
			return leftOpen(ctx, err)
		}
	}
	receipt, err := settle(ctx, p.marker, outcome)
	if err != nil {
		return leftOpen(ctx, err)
	}
	if receipt != nil {
		p.Copier.Writer.Holders.NotePurged(receipt)
	}
	if outcome.Committed {
		return nil
	}
	return failure
}

// leftOpen is the error of a batch that could not be settled.
func leftOpen(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return marker.Unsettled(cause)
}

// runTransaction makes the change, writes the marker and commits. The marker lists what was skipped, so whoever settles
// the batch can write an exact receipt.
func (p *Purger) runTransaction(ctx context.Context, name string, work change) (skipped neo4jdb.Skipped, err error) {
	p.Hooks.reach(BeforeLock)
	defer p.notice.Clear()
	tx, err := p.Selection.Begin(ctx, name, p.notice.ForCommit)
	if err != nil {
		return skipped, err
	}
	defer tx.Close(ctx)
	skipped, err = work(tx)
	if err != nil {
		return skipped, err
	}
	if err := p.marker.Write(ctx, tx.Writer, skipped); err != nil {
		return skipped, err
	}
	return skipped, tx.Commit(ctx, func() error {
		p.Hooks.reach(BeforeCommit)
		return p.Session.Check()
	})
}

// openBatchOf lists each version that a transaction on these groups may delete, once.
func openBatchOf(groups []*group) *runs.OpenBatch {
	open := &runs.OpenBatch{Owners: map[int64]int64{}}
	listed := elementSet{}
	positions := map[format.IndexKey]int{} // in open.ByIndex
	add := func(key format.IndexKey, document *format.Document, ends ...[2]int64) {
		position, known := positions[key]
		if !known {
			position = len(open.ByIndex)
			positions[key] = position
			open.ByIndex = append(open.ByIndex, runs.IndexRefs{IndexKey: key})
		}
		if element := neo4jdb.ElementOf(key.Kind, document.Source.ID); !listed[element] {
			listed[element] = true
			list := &open.ByIndex[position]
			list.Refs = append(list.Refs, document.Ref())
			list.Ends = append(list.Ends, ends...)
		}
	}
	for _, g := range groups {
		for _, node := range g.nodesToHide() {
			add(node.IndexKey(), node.document)
		}
		for _, relationship := range g.relationships {
			add(relationship.IndexKey(), relationship.document, [2]int64{relationship.Start.ID, relationship.End.ID})
		}
		for _, dependent := range g.dependents() {
			open.Owners[dependent.ID] = g.candidate.id()
		}
		if g.candidate.partial {
			open.DenseNode = new(g.candidate.id())
		}
	}
	return open
}

// skippedOf lists what a batch may delete, and deleted lacks.
func skippedOf(open *runs.OpenBatch, deleted elementSet) (skipped neo4jdb.Skipped) {
	for _, listed := range open.ByIndex {
		for _, ref := range listed.Refs {
			element := neo4jdb.ElementOf(listed.IndexKey.Kind, ref.ID)
			switch {
			case deleted[element]:
			case element.Relationship:
				skipped.Relationships = append(skipped.Relationships, ref.ID)
			default:
				skipped.Nodes = append(skipped.Nodes, ref.ID)
			}
		}
	}
	return skipped
}
