// Package marker makes the outcome of a transaction on the source readable afterwards, by any process.
//
// The source has one marker node for each archive. Every transaction that a receipt or a new version depends on goes
// through three moves:
//
//  1. [Protocol.Announce] saves a marker with a random token in the control record, as pending.
//  2. [Protocol.Write] writes that marker to the source within the transaction, so both are committed or neither is.
//  3. [runs.Control.ClosePending] records the outcome. If the commit was not confirmed, or the process was killed,
//     [Protocol.ReadOutcome] first reads it from the marker node.
//
// The write fails unless the node still has the previous token and no later term of the lease. So a process that has
// lost its lease cannot commit.
package marker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/waitnotice"
)

// ErrMoved is the *archival.Refusal of a run under which the source's marker was changed.
var ErrMoved = guard.Refuse(guard.Marker, "the source's _Coldgraph node was changed or removed during the run",
	"run the same command, which says what that may mean").Refusal()

var errUnsettled = errors.New("the outcome of a batch is not known; run the same command to settle it")

// Unsettled says that a batch stays open because of cause. It does not wrap the cause, which callers would take for a
// reason to try the batch again.
func Unsettled(cause error) error { return fmt.Errorf("%w: %s", errUnsettled, cause.Error()) }

// A Protocol makes the three moves for the transactions of one session.
type Protocol struct {
	Session *runs.Session
	Source  *neo4jdb.Database
	// ReadOnly says that the session must not write to the source, as in a run that only copies.
	ReadOnly bool
}

// An Outcome is what became of a transaction.
type Outcome struct {
	Committed bool
	// Skipped is what a committed transaction left alone, of all that it was allowed to delete.
	Skipped neo4jdb.Skipped
}

// Announce saves a new pending marker, together with what open adds to the control record. It fails while the outcome
// of the transaction before is not known.
func (p Protocol) Announce(run format.RunID, batch int64, open func(*runs.Control)) error {
	var anotherIsPending bool
	err := p.Session.SaveNow(func(c *runs.Control) {
		anotherIsPending = c.Pending != nil
		if !anotherIsPending {
			c.Pending = &format.Marker{Run: run, Batch: batch, Token: rand.Text(), Term: c.Term}
			open(c)
		}
	})
	if err == nil && anotherIsPending {
		return errUnsettled
	}
	return err
}

// Write writes the pending marker within a transaction. It returns ErrMoved if the source's marker is no longer the
// archive's.
func (p Protocol) Write(ctx context.Context, tx neo4jdb.Writer, skipped neo4jdb.Skipped) error {
	previous, pending, _ := p.markers()
	err := tx.Mark(ctx, p.Session.Archive.Names(), previous, pending, skipped)
	if !errors.Is(err, neo4jdb.ErrMarkerMoved) {
		return err
	}
	// If the lease is lost, its new owner has moved the marker, and that is the better explanation.
	if err := p.Session.Check(); err != nil {
		return err
	}
	return ErrMoved
}

// ReadOutcome waits for the pending transaction to end, and reads from the marker node whether it was committed.
func (p Protocol) ReadOutcome(ctx context.Context) (Outcome, error) {
	previous, pending, term := p.markers()
	archive := p.Session.Archive.Names()
	notice := waitnotice.New(p.Session.Meter)
	defer notice.Clear()
	if err := p.Source.Await(ctx, pending.String(), notice.ForEarlierCommit); err != nil {
		return Outcome{}, err
	}
	// The process that announced it may only be paused, and must not commit later. A read-only session cannot fence it,
	// and relies on the lease.
	if pending.Term < term && !p.ReadOnly {
		if err := p.Source.Fence(ctx, archive, term); err != nil {
			return Outcome{}, err
		}
	}
	found, err := p.Source.Marker(ctx, archive)
	if err != nil {
		return Outcome{}, err
	}
	if found.Token != pending.Token && found.Token != previous.Token {
		return Outcome{}, ErrMoved
	}
	return Outcome{Committed: found.Token == pending.Token, Skipped: found.Skipped}, nil
}

// markers needs a pending marker.
func (p Protocol) markers() (previous, pending format.Marker, term int64) {
	p.Session.Read(func(c *runs.Control) {
		previous = c.Marker
		pending = *c.Pending
		term = c.Term
	})
	return previous, pending, term
}
