package upgrade

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// journalID is the id of the journal in the archive's state.
const journalID = "upgrade"

// movesPerJournal is the number of moves at which a journal is full.
const movesPerJournal = 10_000

// A journal says how far the upgrade has come, and what it is about to change. Its JSON is stored.
type journal struct {
	// Pass is a position in passes. That pass is done with all ids below Cursor.
	Pass   int   `json:"pass"`
	Cursor int64 `json:"cursor"`
	// Open has the changes that may be made in part. The counts below include them.
	Open []change `json:"open,omitempty"`

	Report runs.UpgradeReport `json:"report"`
	// Added counts the new documents, by run and index.
	Added map[format.RunID]map[string]int64 `json:"added,omitempty"`
}

func (u *upgrader) loadJournal(ctx context.Context) (err error) {
	u.journal = journal{Added: map[format.RunID]map[string]int64{}}
	u.etag, err = u.archive.Load(ctx, journalID, &u.journal)
	return err
}

func (u *upgrader) saveJournal(ctx context.Context) (err error) {
	u.etag, err = u.archive.Save(ctx, archival.Record{ID: journalID, At: time.Now(), Body: &u.journal}, u.etag)
	return err
}

// commit makes changes, a journal at a time.
func (u *upgrader) commit(ctx context.Context, changes []change) error {
	if err := u.Session.SaveNow(func(c *runs.Control) { c.Upgrade.Changed = true }); err != nil {
		return err
	}
	moves := 0
	for i, c := range changes {
		u.journal.open(c)
		moves += len(c.Moves)
		if moves < movesPerJournal && i < len(changes)-1 {
			continue
		}
		moves = 0
		if err := u.saveJournal(ctx); err != nil {
			return err
		}
		if err := u.applyJournal(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (j *journal) open(c change) {
	j.Open = append(j.Open, c)
	j.Report.Parted.Add(c.Kind, c.parted)
	j.Report.Joined.Add(c.Kind, c.joined)
	j.Report.Undecided += c.undecided
	for _, m := range c.Moves {
		if !m.IsCopy {
			continue
		}
		if j.Added[m.To.Run] == nil {
			j.Added[m.To.Run] = map[string]int64{}
		}
		j.Added[m.To.Run][m.index]++
	}
}

// applyJournal makes the open changes. The stored journal keeps them until its next save, which comes before any other
// change.
func (u *upgrader) applyJournal(ctx context.Context) error {
	if len(u.journal.Open) == 0 {
		return nil
	}
	if err := u.apply(ctx, u.journal.Open); err != nil {
		return err
	}
	u.journal.Open = nil
	return nil
}

// leaveWindow counts what the last reading of a window has left, and moves the cursor past the window.
func (u *upgrader) leaveWindow(ctx context.Context, ids archival.IDWindow, left *plan) error {
	u.journal.Cursor = ids.To
	u.journal.Report.Undecided += left.undecided + int64(len(left.changes))
	return u.saveJournal(ctx)
}
