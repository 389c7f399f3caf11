package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// journalID is the id of the record that has the change of the removal under way.
const journalID = "removal-journal"

// A removal is one that is planned, and has not begun.
type removal struct {
	Record Record
	change *change
	erased erasedNodes // of an erasure
	// holdsEver is that of the covers by which it was planned.
	holdsEver int
}

// erasedNodes is what it takes to repeat an erasure on an older backup. It is a record of its own, so that a list of
// erasures stays small.
type erasedNodes struct {
	Nodes []format.Entity `json:"nodes"`
	// ExpiredBefore is the time before which data had expired by then, if any had.
	ExpiredBefore time.Time `json:"expired_before,omitzero"`
}

func erasedNodesID(erasure format.RunID) string { return "erased-" + erasure.String() }

// errNewHold refuses a removal whose plan is out of date.
var errNewHold = &archival.Refusal{
	Guard: holdGuard,
	Cause: "nothing was removed, because a legal hold was added a moment ago",
	Hint:  "run the same command again",
}

// maxJournalBytes keeps the journal below the 100 MB that Elasticsearch takes in one request. Only the hashed ids of an
// import can reach it, with about 8 million documents.
const maxJournalBytes = 90_000_000

func journalOf(planned *change) (json.RawMessage, error) {
	journal, err := json.Marshal(planned)
	if len(journal) > maxJournalBytes {
		return nil, usererror.New("nothing was removed, because one removal cannot take so many imported documents",
			"expire them in steps, with `coldgraph expire --before` and an earlier date")
	}
	return journal, err
}

// begin makes a planned removal binding. It is that from the moment at which its Record is saved.
func (j Job) begin(ctx context.Context, session *runs.Session, planned *removal) error {
	if err := j.Archive.CheckDeletable(ctx, planned.Record.Indices); err != nil {
		return err
	}
	journal, err := journalOf(planned.change)
	if err != nil {
		return err
	}
	if err := put(ctx, j.Archive, journalID, journal); err != nil {
		return err
	}
	record := planned.Record
	err = session.SaveNow(func(c *runs.Control) {
		if record.ID == 0 {
			record.ID = format.NextRun(c.Removal.Latest, time.Now())
		}
		c.Removal.Latest = record.ID
		c.Removal.Changing = true
	})
	if err != nil {
		return err
	}

	holds, err := legalhold.Load(ctx, j.Archive)
	if err != nil {
		return err
	}
	if len(holds) != planned.holdsEver {
		session.SaveSoon(func(c *runs.Control) { c.Removal.Changing = false })
		return errNewHold
	}
	planned.Record = record
	return planned.save(ctx, j.Archive)
}

// save stores the removal's record, which comes last.
func (r *removal) save(ctx context.Context, state archival.State) error {
	if r.Record.Kind == Erasure {
		if err := put(ctx, state, erasedNodesID(r.Record.ID), r.erased); err != nil {
			return err
		}
	}
	return r.Record.save(ctx, state)
}

// finishChange changes the archive as the journal says, if a removal has been announced and has not done so.
func (j Job) finishChange(ctx context.Context, session *runs.Session) error {
	var state runs.RemovalState
	session.Read(func(c *runs.Control) { state = c.Removal })
	if !state.Changing {
		return nil
	}
	record, err := FindRecord(ctx, j.Archive, state.Latest)
	if err != nil {
		return err
	}
	if record == nil { // It was killed before it became binding.
		return session.SaveNow(func(c *runs.Control) { c.Removal.Changing = false })
	}

	pending, err := loadJournal(ctx, j.Archive, record.ID)
	if err != nil {
		return err
	}
	if err := j.noteExpiry(ctx, session, record); err != nil {
		return err
	}
	if err := j.apply(ctx, session, record, pending); err != nil {
		return err
	}
	if !record.IsRedaction() {
		if err := holders.NoteRemoved(ctx, j.Archive, pending.Versions); err != nil {
			return err
		}
		loss.Settle(ctx, session)
	}
	err = session.SaveNow(func(c *runs.Control) {
		c.Removal.Changing = false
		c.Removal.Uncleared = append(c.Removal.Uncleared, record.ID)
	})
	if err != nil {
		return err
	}
	return put(ctx, j.Archive, journalID, struct{}{})
}

// loadJournal returns the change of the removal under way. Without its journal, a removal must not pass for finished.
func loadJournal(ctx context.Context, state archival.State, removal format.RunID) (*change, error) {
	pending := newChange()
	etag, err := state.Load(ctx, journalID, pending)
	if err == nil && !etag.Exists() {
		cause := fmt.Sprintf("removal %s cannot be finished, because the state index has lost its journal", removal)
		return nil, usererror.New(cause, "bring the archive back with `coldgraph backup restore`")
	}
	return pending, err
}

// put stores a record in place of any other. Only the owner of the lease writes the ones that it is used for.
func put(ctx context.Context, state archival.State, id string, body any) error {
	etag, err := state.Load(ctx, id, &struct{}{})
	if err != nil {
		return err
	}
	_, err = state.Save(ctx, archival.Record{ID: id, At: time.Now(), Body: body}, etag)
	return err
}
