package loss

import (
	"context"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// recordID is the id of the record in the archive's state.
const recordID = "losses"

// A record is what the archive remembers of its losses. Its JSON is a stored format.
type record struct {
	Losses   Losses   `json:"losses,omitempty"` // none is Open, unless it is that of an older backup
	Baseline baseline `json:"baseline,omitzero"`
	// Recheck makes the next run look at all runs, since it may copy again what was accepted just before it.
	Recheck bool `json:"recheck,omitempty"`
}

// A baseline says how many documents the runs before some run had, at a time when no loss was open. The zero baseline
// covers no run.
type baseline struct {
	Before        format.RunID `json:"before"`
	Nodes         int64        `json:"nodes"`
	Relationships int64        `json:"relationships"`
}

func takeBaseline(ctx context.Context, archive archival.Archive, before format.RunID) (baseline, error) {
	counts, err := archive.CountWrittenBefore(ctx, before)
	return baseline{Before: before, Nodes: counts.Nodes, Relationships: counts.Relationships}, err
}

// holds reports whether those runs still have as many documents.
func (b baseline) holds(ctx context.Context, archive archival.Archive) (bool, error) {
	if b.Before == 0 {
		return true, nil
	}
	now, err := takeBaseline(ctx, archive, b.Before)
	return now == b, err
}

func loadRecord(ctx context.Context, state archival.State) (stored record, err error) {
	_, err = state.Load(ctx, recordID, &stored)
	return stored, err
}

// Settle records what later runs have copied again, and moves the baseline past the session's last run, which must be
// over. The record only saves work, so Settle logs a failure and does not return it.
func Settle(ctx context.Context, session *runs.Session) {
	if err := settle(ctx, session); err != nil {
		slog.Warn("cannot check that the archive still has the documents of all runs", "error", err)
	}
}

func settle(ctx context.Context, session *runs.Session) error {
	stored, err := loadRecord(ctx, session.Archive)
	if err != nil {
		return err
	}
	if stored.Recheck {
		stored.Baseline = baseline{}
	}
	next, err := sessionBaseline(ctx, session)
	if err != nil {
		return err
	}
	assessment, err := assessFrom(ctx, session.Archive, stored)
	if err != nil {
		return err
	}
	if open := assessment.Losses.With(Open); len(open) > 0 {
		slog.Warn("the archive has lost documents that no run has copied again; run `coldgraph verify`",
			"documents", open.Count())
		next = baseline{}
	}
	// An open loss is found anew each time, unless no report tells of it.
	toKeep := assessment.Losses.where(func(l Loss) bool { return l.Cause != Open || l.Backup != "" })
	return save(ctx, session, record{Losses: toKeep, Baseline: next})
}

// Accept records that the open losses are final, and forgets the indices that were deleted. uncounted replaces the
// accepted losses that no report's count of documents shows.
func Accept(ctx context.Context, session *runs.Session, uncounted Losses) error {
	next, err := sessionBaseline(ctx, session)
	if err != nil {
		return err
	}
	assessment, err := Inspect(ctx, session.Archive, session.Meter)
	if err != nil {
		return err
	}
	isReplaced := func(l Loss) bool { return l.Cause == Accepted && l.Run != 0 && !l.IsCounted() }
	losses := append(assessment.Losses.where(func(l Loss) bool { return !isReplaced(l) }), uncounted...)
	var lastRun format.RunID
	session.Read(func(c *runs.Control) { lastRun = c.LastRun })
	for i := range losses {
		if losses[i].Cause == Open {
			losses[i].Cause = Accepted
			losses[i].After = lastRun
			losses[i].At = time.Now().UTC()
		}
	}
	if err := save(ctx, session, record{Losses: losses, Baseline: next, Recheck: true}); err != nil {
		return err
	}
	return session.Archive.ForgetLostIndices(ctx, assessment.DeletedIndices)
}

// ForgetBaseline makes the next assessment look at all runs. Whoever adds documents to a run that is over must call it.
func ForgetBaseline(ctx context.Context, state archival.State) error {
	return archival.Update(ctx, state, recordID, "", func(stored *record) bool {
		hadOne := stored.Baseline != baseline{}
		stored.Baseline = baseline{}
		return hadOne
	})
}

// sessionBaseline covers every run but one that may still be resumed. It must be taken before the assessment that
// vouches for it, or it could hide a loss that came between the two.
func sessionBaseline(ctx context.Context, session *runs.Session) (baseline, error) {
	var before format.RunID
	session.Read(func(c *runs.Control) { before = c.LastRun + 1 })
	for _, kind := range []runs.Kind{runs.KindArchive, runs.KindRestore, runs.KindImport} {
		if unfinished := session.Report(kind); unfinished != nil && unfinished.Run == before-1 {
			before--
			break
		}
	}
	if err := session.Archive.Refresh(ctx); err != nil {
		return baseline{}, err
	}
	return takeBaseline(ctx, session.Archive, before)
}

func save(ctx context.Context, session *runs.Session, next record) error {
	return archival.Update(ctx, session.Archive, recordID, "", func(stored *record) bool {
		*stored = next
		return true
	})
}
