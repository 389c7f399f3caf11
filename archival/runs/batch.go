package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// An openBatch says what a transaction of a purge may do. It is saved before the transaction begins, and settled after.
type openBatch struct {
	Lots   []lot           `json:"lots"`             // what it may delete
	Hub    *int64          `json:"hub,omitempty"`    // the node that it strips
	Owners map[int64]int64 `json:"owners,omitempty"` // of the dependents, by id
	// KeyTaken names a hidden node that goes again, in a changed version. Relisted says that the run has counted it.
	KeyTaken *Problem `json:"key_taken,omitempty"`
	Relisted bool     `json:"relisted,omitempty"`
	// Return is set, and nothing else, if the transaction puts entities back.
	Return *returnBatch `json:"return,omitempty"`
}

// A lot is the versions of one label or type.
type lot struct {
	Shelf format.IndexKey `json:"shelf"`
	Refs  []format.Ref    `json:"refs"`
}

func (l lot) element(ref format.Ref) element {
	return element{l.Shelf.Kind == format.KindRelationship, ref.ID}
}

func batchOf(units []*unit) *openBatch {
	open, listed, lots := &openBatch{Owners: map[int64]int64{}}, map[element]bool{}, map[format.IndexKey]int{}
	add := func(shelf format.IndexKey, document *format.Document) {
		i, known := lots[shelf]
		if !known {
			i, lots[shelf], open.Lots = len(open.Lots), len(open.Lots), append(open.Lots, lot{Shelf: shelf})
		}
		if e := open.Lots[i].element(document.Ref()); !listed[e] {
			listed[e], open.Lots[i].Refs = true, append(open.Lots[i].Refs, document.Ref())
		}
	}
	for _, u := range units {
		for _, node := range u.doomed() {
			add(nodeShelf(node.Node), node.document)
			if node.ID != u.node.ID {
				open.Owners[node.ID] = u.node.ID
			}
		}
		for _, link := range u.attached {
			add(linkShelf(link.Relationship), link.document)
		}
		if u.strip {
			open.Hub = &u.node.ID
		}
	}
	return open
}

func (o *openBatch) size() (size Unsettled) {
	for _, lot := range o.Lots {
		size.add(lot.Shelf.Kind, len(lot.Refs))
	}
	return size
}

// skipped lists what the batch may delete, and deleted lacks.
func (o *openBatch) skipped(deleted map[element]bool) (skipped neo4jdb.Skipped) {
	for _, lot := range o.Lots {
		for _, ref := range lot.Refs {
			switch e := lot.element(ref); {
			case deleted[e]:
			case e.link:
				skipped.Relationships = append(skipped.Relationships, e.id)
			default:
				skipped.Nodes = append(skipped.Nodes, e.id)
			}
		}
	}
	return skipped
}

// report returns a copy of the run's report, which shows the open batch as unsettled.
func (s *runState) report() *Report {
	report := s.Report.clone()
	if s.Open != nil {
		report.Unsettled = s.Open.size()
	}
	return report
}

// A change does the work of a batch within its transaction, and returns what it has skipped.
type change func(*neo4jdb.Transaction) (neo4jdb.Skipped, error)

// errUnchanged ends a change that has found nothing to do.
var errUnchanged = errors.New("nothing is left to commit")

// runBatch makes a change in one transaction, between the opening and the settling of its batch.
func (p *purger) runBatch(ctx context.Context, open *openBatch, work change) error {
	position := p.state().position()
	position.Batch++
	err := p.lease.Announce(position.Run, position.Batch, func(c *Control) {
		c.Run.Batch, c.Run.Open = position.Batch, open
		c.HiddenSince = cmp.Or(c.HiddenSince, position.Run)
	})
	if err != nil {
		return err
	}
	skipped, failure := p.commit(ctx, position.String(), work)
	committed := failure == nil
	if errors.Is(failure, neo4jdb.ErrUnknownOutcome) {
		if neo4jdb.Failed(failure, neo4jdb.Unreachable) {
			slog.Warn("a commit was not answered; reading its outcome from the source's marker", "error", failure)
		}
		committed, skipped, err = p.Committed(ctx, p.lease)
	}
	if err == nil {
		err = p.settle(ctx, p.lease, committed, skipped)
	}
	switch {
	case err != nil:
		// The cause is not wrapped, or the batch would be tried again.
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %s", ErrUnsettled, err.Error()))
	case committed:
		return nil
	}
	return failure
}

func (p *purger) commit(ctx context.Context, name string, work change) (skipped neo4jdb.Skipped, err error) {
	p.trace(stepLock)
	defer p.wait.over()
	tx, err := p.source.Begin(ctx, name, p.wait.forCommit)
	if err != nil {
		return skipped, err
	}
	defer tx.Close(ctx)
	if skipped, err = work(tx); err != nil {
		return skipped, err
	}
	if err := p.lease.Mark(ctx, tx.Writer, skipped); err != nil {
		return skipped, err
	}
	return skipped, tx.Commit(ctx, func() error {
		p.trace(stepCommit)
		return p.lease.Check()
	})
}

// settle records what the run's open batch did, and closes it. If the process dies before that is saved, the next one
// does it again, to the same effect.
func (j Job) settle(ctx context.Context, lease *Lease, committed bool, skipped neo4jdb.Skipped) (err error) {
	var open *openBatch
	var position format.Marker
	lease.Read(func(c *Control) {
		open, position = c.Run.Open, c.Run.position()
	})
	count := func(*Control) {}
	switch {
	case committed && open.Return != nil:
		count, err = open.Return.count, j.recordDeliveries(ctx, lease, position.Run, open.Return.Deliveries...)
	case committed:
		count, err = j.fileReceipt(ctx, open, position, skipped)
	}
	if err != nil {
		return err
	}
	lease.Note(func(c *Control) {
		count(c)
		c.Run.Open = nil
		c.Conclude(committed)
	})
	return nil
}

// fileReceipt stores what a committed batch deleted, and returns the change that counts it.
func (j Job) fileReceipt(ctx context.Context, open *openBatch, position format.Marker, skipped neo4jdb.Skipped) (func(*Control), error) {
	receipt := &format.Receipt{Run: position.Run, Batch: position.Batch, At: time.Now().UTC(), Owners: open.Owners, Hub: open.Hub}
	tally, skippedNodes, skippedLinks := NewTally(), setOf(skipped.Nodes), setOf(skipped.Relationships)
	for _, lot := range open.Lots {
		list, left := &receipt.Nodes, skippedNodes
		if lot.Shelf.Kind == format.KindRelationship {
			list, left = &receipt.Relationships, skippedLinks
		}
		refs := slices.DeleteFunc(slices.Clone(lot.Refs), func(ref format.Ref) bool { return left[ref.ID] })
		*list = append(*list, refs...)
		if count := int64(len(refs)); open.Relisted && lot.Shelf.Kind != format.KindRelationship {
			tally.Count(lot.Shelf, Counts{PutBack: count})
		} else if count > 0 {
			tally.Count(lot.Shelf, Counts{Seen: count, Deleted: count})
		}
	}
	if open.KeyTaken != nil {
		tally.notPutBack(*open.KeyTaken)
	}
	if len(receipt.Nodes)+len(receipt.Relationships) == 0 {
		return func(*Control) {}, nil
	}
	return func(c *Control) {
		c.Run.Report.Add(&tally)
		c.forget(receipt)
		if open.Hub != nil {
			c.Run.Stripping = open.Hub
			c.detach(*open.Hub, position.Run)
		}
	}, j.Archive.AddReceipt(ctx, receipt)
}

// forget takes what a receipt lists off the lists of work that is still to do.
func (c *Control) forget(receipt *format.Receipt) {
	for _, ref := range receipt.Nodes {
		delete(c.Detached, ref.ID)
	}
	if len(c.Run.Revisit) == 0 {
		return
	}
	deleted := receipt.Nodes
	if c.Run.Stage == purgeLinks {
		deleted = receipt.Relationships
	}
	c.Run.Revisit = without(c.Run.Revisit, format.IDsOf(deleted))
}

func setOf(ids []int64) map[int64]bool {
	set := make(map[int64]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// without returns a new list of the ids that are not among the unwanted.
func without(ids, unwanted []int64) []int64 {
	set := setOf(unwanted)
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return set[id] })
}
