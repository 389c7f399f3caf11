package runs

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// A Session is one process's turn at writing to an archive. It holds the lease, resumes or starts a run, and files
// the run's report. Before its own run it may finish those that a killed process has left.
type Session struct {
	*Lease
	Archive archival.Archive
	Meter   *progress.Meter
}

// Open takes the lease as Acquire does, and lets the indices take this format. It fails with ErrRemoving if an erasure
// or an expiry is half done. The caller must Release it.
func Open(
	ctx context.Context, archive archival.Archive, leaseDuration time.Duration, meter *progress.Meter,
) (*Session, error) {
	session, err := OpenForRemoval(ctx, archive, leaseDuration, meter)
	if err != nil {
		return nil, err
	}
	var isHalfDone bool
	session.Read(func(c *Control) { isHalfDone = c.Removal.Changing })
	if isHalfDone {
		session.Release()
		return nil, ErrRemoving
	}
	return session, nil
}

// OpenForRemoval is Open for a caller that finishes such a removal.
func OpenForRemoval(
	ctx context.Context, archive archival.Archive, leaseDuration time.Duration, meter *progress.Meter,
) (*Session, error) {
	lease, err := Acquire(ctx, archive, leaseDuration)
	if err != nil {
		return nil, err
	}
	session := &Session{Lease: lease, Archive: archive, Meter: meter}
	err = archive.UpgradeIndices(ctx)
	if err == nil {
		err = session.skipUpgradeIfNew(ctx)
	}
	if err != nil {
		lease.Release()
		return nil, err
	}
	return session, nil
}

// Resume goes on with the unfinished run of a kind, and reports whether it could. sameRequest is called only if there
// is such a run, and says whether that was asked to do the same.
func (s *Session) Resume(kind Kind, sameRequest func(*Control) bool) (resumed bool) {
	s.SaveSoon(func(c *Control) {
		report := c.storedReport(kind)
		// Versions are ordered by run, so a run cannot go on once a later one has written.
		resumed = report != nil && report.Run == c.LastRun && sameRequest(c)
		if resumed {
			report.State = Running
			report.Error = ""
			report.Hidden = 0
			report.HiddenFor = ""
			c.takeUpgradeReport(report)
		}
	})
	if resumed {
		s.showProgress(kind)
	}
	return resumed
}

// Start begins a run, and returns once that is saved. store gets the run's empty report, and puts the run's state into
// the control record. That replaces an unfinished run of the kind, whose report must have been filed.
func (s *Session) Start(kind Kind, store func(*Control, Report)) (run format.RunID, err error) {
	err = s.SaveNow(func(c *Control) {
		run = format.NextRun(c.LastRun, time.Now())
		c.LastRun = run
		report := Report{Run: run, State: Running, Started: time.Now().UTC(), Tally: NewTally()}
		c.takeUpgradeReport(&report)
		store(c, report)
	})
	s.showProgress(kind)
	return run, err
}

// showProgress has each save of the control record carry the meter's reading, for `status` and the page.
func (s *Session) showProgress(kind Kind) {
	s.beforeEachSave(func(c *Control) {
		if report := c.storedReport(kind); report != nil {
			report.Progress = s.Meter.Read()
		}
	})
}

// Report returns a copy of the report of the unfinished run of a kind, or nil if there is none.
func (s *Session) Report(kind Kind) (report *Report) {
	s.Read(func(c *Control) { report = c.unfinishedReport(kind) })
	return report
}

// Finish files the report of a run that is over, and then drops the run's state. If either fails, the state stays, and
// the next session resumes or files the run. filed says whether the report stands all the same.
func (s *Session) Finish(ctx context.Context, report *Report) (filed bool, err error) {
	if err := File(ctx, s.Archive, report); err != nil {
		return false, err
	}
	return true, s.SaveNow(func(c *Control) { c.dropState(report.Kind()) })
}

// Suspend notes why a run has stopped, in the report given and in the stored one. The run's state stays.
func (s *Session) Suspend(report *Report, cause error) {
	report.Stop(cause)
	s.SaveSoon(func(c *Control) {
		if stored := c.storedReport(report.Kind()); stored != nil {
			stored.Stop(cause)
		}
	})
}

// ArchiveState returns a copy of the state of the unfinished archive run, which must exist. The copy shares its maps
// and slices with the control record, so only its plain values are safe to read while others work.
func (s *Session) ArchiveState() (state ArchiveState) {
	s.Read(func(c *Control) { state = *c.Archiving })
	return state
}

// ChangeArchiveState is SaveSoon for the state of the unfinished archive run.
func (s *Session) ChangeArchiveState(change func(*ArchiveState)) {
	s.SaveSoon(func(c *Control) { change(c.Archiving) })
}

// HasStore reports whether the Neo4j ids in the control record are those of this store.
func (s *Session) HasStore(storeID string) (same bool) {
	s.Read(func(c *Control) { same = c.Store == storeID })
	return same
}
