package purge

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/placement"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// SettleOpenBatch settles the batch that a killed purge has left open, if there is one.
func SettleOpenBatch(ctx context.Context, protocol marker.Protocol, ruleSet rules.Rules) error {
	var isOpen, hasMarker bool
	protocol.Session.Read(func(c *runs.Control) {
		isOpen = c.Archiving != nil && c.Archiving.Open != nil
		hasMarker = isOpen && c.Pending != nil && c.Pending.Run == c.Archiving.Report.Run
	})
	if !isOpen {
		return nil
	}
	var outcome marker.Outcome
	var err error
	if hasMarker {
		outcome, err = protocol.ReadOutcome(ctx)
	} else {
		outcome, err = inferOutcome(ctx, protocol.Session, protocol.Source, ruleSet)
	}
	if err != nil {
		return err
	}
	if _, err := settle(ctx, protocol, outcome); err != nil {
		return err
	}
	return protocol.Session.Archive.Refresh(ctx)
}

// settle stores what the run's open batch did. It then counts and closes the batch, in one change of the control
// record. If the process dies before that is saved, the next one does it all again, to the same effect. It returns
// the receipt, if the batch has one.
func settle(ctx context.Context, protocol marker.Protocol, outcome marker.Outcome) (stored *format.Receipt, err error) {
	session := protocol.Session
	state := session.ArchiveState()
	open := state.Open
	count := func(*runs.Control) {}
	switch {
	case !outcome.Committed:
	case open.PutBack != nil:
		recorder := placement.Recorder{Session: session, StoreID: protocol.Source.StoreID, Run: state.Report.Run}
		if err := recorder.RecordCommitted(ctx, open.PutBack.Placements...); err != nil {
			return nil, err
		}
		count = func(c *runs.Control) { countPutBack(c, open.PutBack) }
	default:
		receipt, tally := receiptOf(open, state.Position(), outcome.Skipped)
		if len(receipt.Nodes)+len(receipt.Relationships) == 0 {
			break
		}
		if err := session.Archive.AddReceipt(ctx, receipt); err != nil {
			return nil, err
		}
		stored = receipt
		count = func(c *runs.Control) { countReceipt(c, receipt, tally) }
	}
	session.SaveSoon(func(c *runs.Control) {
		count(c)
		c.Archiving.Open = nil
		c.ClosePending(outcome.Committed)
	})
	return stored, nil
}

// receiptOf lists and counts what a committed batch has deleted.
func receiptOf(open *runs.OpenBatch, position format.Marker, skipped neo4jdb.Skipped) (*format.Receipt, *runs.Tally) {
	receipt := &format.Receipt{
		Run:       position.Run,
		Batch:     position.Batch,
		At:        time.Now().UTC(),
		Owners:    open.Owners,
		DenseNode: open.DenseNode,
	}
	wasSkipped := elementSet{}
	for _, id := range skipped.Nodes {
		wasSkipped[neo4jdb.NodeElement(id)] = true
	}
	for _, id := range skipped.Relationships {
		wasSkipped[neo4jdb.RelationshipElement(id)] = true
	}
	tally := runs.NewTally()
	for _, listed := range open.ByIndex {
		kind := listed.IndexKey.Kind
		deleted := slices.DeleteFunc(slices.Clone(listed.Refs), func(ref format.Ref) bool {
			return wasSkipped[neo4jdb.ElementOf(kind, ref.ID)]
		})
		if kind == format.KindRelationship {
			receipt.Relationships = append(receipt.Relationships, deleted...)
		} else {
			receipt.Nodes = append(receipt.Nodes, deleted...)
		}
		count := int64(len(deleted))
		switch {
		case open.AlreadyCounted && kind != format.KindRelationship:
			// Two receipts list the node, and the report counts one deletion.
			tally.Count(listed.IndexKey, runs.Counts{PutBack: count})
		case count > 0:
			tally.Count(listed.IndexKey, runs.Counts{Seen: count, Deleted: count})
		}
	}
	noteNeighbours(receipt, open, wasSkipped)
	if open.KeyTaken != nil {
		tally.CountNotPutBack(*open.KeyTaken)
	}
	return receipt, &tally
}

// countReceipt counts a batch's deletions, and takes them off the lists of work that is still to do.
func countReceipt(c *runs.Control, receipt *format.Receipt, tally *runs.Tally) {
	state := c.Archiving
	state.Report.Add(tally)
	for _, ref := range receipt.Nodes {
		delete(c.Detached, ref.ID)
	}
	if len(state.Revisit) > 0 {
		deleted := receipt.Nodes
		if state.Stage == runs.StagePurgeRelationships {
			deleted = receipt.Relationships
		}
		state.Revisit = without(state.Revisit, format.IDsOf(deleted))
	}
	if receipt.DenseNode != nil {
		state.PartlyDeleted = receipt.DenseNode
		c.NoteDetached(*receipt.DenseNode, receipt.Run)
	}
}

// countPutBack takes back the deletions of what a batch has put back, and has the stage revisit those nodes.
func countPutBack(c *runs.Control, batch *runs.PutBackBatch) {
	state := c.Archiving
	state.Report.Add(&batch.Tally)
	for node, run := range batch.Detached {
		c.NoteDetached(node, run)
	}
	if state.Stage == runs.StagePurgeNodes {
		state.Revisit = append(without(state.Revisit, batch.Revisit), batch.Revisit...)
	}
}
