package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A run is a Job under way.
type run struct {
	job     Job
	session *runs.Session

	interrupted context.Context // ends with a signal
	stop        context.Context // ends with that or at the maximum duration, when no more work should begin
	overdue     context.Context // ends with stop, but at the maximum duration only once the run has made headway
	// began is where the run stood when this process took it up.
	began atomic.Pointer[runs.Checkpoint]
	// endangered is the refusal for a hazard that the indices had before the run corrected them. It holds for the whole
	// run, so that someone looks at the archive before the next purge.
	endangered error

	// cover is nil without a backup repository.
	cover *backup.Cover

	// prepare sets these.
	selection *neo4jdb.Selection
	holders   *holders.Holders
	copier    *copier.Copier
	purger    *purge.Purger

	copiedAgain bool // because documents went missing under the first copy
}

// work does all that lies between the beginning of a run and its report. It returns why the run did not finish.
func (r *run) work(ctx context.Context) error {
	uncover := r.coverWrites()
	defer uncover()
	if err := r.job.Archive.CorrectIndices(ctx); err != nil {
		return err
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	cause := r.copyOrPurge(ctx)
	r.purger.Close()

	switch {
	case r.wasToldToStop(cause):
		return cmp.Or(r.saveHolders(ctx), cause)
	case cause == nil || endsAsRefused(cause):
		return cmp.Or(r.closeHolders(ctx), cause)
	}
	return cause
}

// saveHolders outlasts the grace of a stopped run. The checkpoint counts each reviewed version as headway, so the next
// run must not have to review it again.
func (r *run) saveHolders(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
	defer cancel()
	return r.holders.Save(ctx)
}

func (r *run) closeHolders(ctx context.Context) error {
	if r.job.Delete { // The end of a purge may have written versions and receipts.
		if err := r.job.Archive.Refresh(ctx); err != nil {
			return err
		}
	}
	return r.holders.Close(ctx)
}

func (r *run) copyOrPurge(ctx context.Context) error {
	if !r.job.Delete {
		return cmp.Or(r.runStages(ctx), r.job.Refused)
	}
	err := cmp.Or(r.endangered, r.checkServers(ctx))
	if err == nil {
		err = r.backUpForEarlierWork(ctx)
	}
	if archival.IsRefusal(err) {
		return r.copyOnly(ctx, err)
	}
	if err != nil {
		return err
	}

	cause := r.copyAndPurge(ctx)
	switch {
	case r.wasToldToStop(cause):
		return cmp.Or(r.purger.Suspend(ctx), cause)
	case cause == nil || endsAsRefused(cause):
		return cmp.Or(r.purger.Finish(ctx), cause)
	}
	return cause
}

func (r *run) copyAndPurge(ctx context.Context) error {
	if err := r.purger.FinishEarlier(ctx); err != nil {
		return err
	}
	if err := r.passGuardsOnResume(ctx); err != nil {
		return err
	}
	return r.runStages(ctx)
}

// copyOnly ends a run that must not delete. Like any run that is refused, it still copies.
func (r *run) copyOnly(ctx context.Context, refusal error) error {
	r.job.Delete = false
	if !r.session.ArchiveState().Stage.Purges() {
		if err := r.runStages(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(r.purger.OnlyReportLeftovers(ctx), refusal)
}

func (r *run) anythingIsDue() bool {
	report := r.session.ArchiveState().Report
	return report.Due() > 0
}

// checkCopy stands between copy and purge, and returns the stage that follows.
func (r *run) checkCopy(ctx context.Context) (runs.Stage, error) {
	r.session.Meter.Begin(string(runs.StageCheckCopy), 0, 0)
	if !r.anythingIsDue() {
		r.session.ChangeArchiveState(func(state *runs.ArchiveState) { state.Report.Copied = true })
		return runs.StageFileReport, nil
	}
	state := r.session.ArchiveState()
	expected := state.Documents + state.Report.Nodes.Written + state.Report.Relationships.Written
	found, err := r.job.Archive.CountAll(ctx)
	if err != nil {
		return "", err
	}
	if found.Total() < expected {
		return runs.StageCopyNodes, r.prepareSecondCopy(ctx, found.Total(), expected)
	}

	r.session.ChangeArchiveState(func(state *runs.ArchiveState) {
		state.Report.Copied = true
		state.Report.WholeContext = true
	})
	if !r.job.Delete {
		return runs.StageFileReport, nil
	}
	if err := r.passGuards(ctx); err != nil {
		return "", err
	}
	return runs.StagePurgeNodes, r.backUp()
}

// prepareSecondCopy lets a run begin again, once, if the archive lacks documents that it had or that the run wrote.
func (r *run) prepareSecondCopy(ctx context.Context, found, expected int64) error {
	if r.copiedAgain {
		return fmt.Errorf("the archive holds %d documents, and should hold %d; "+
			"stop whatever deletes from it, and run `coldgraph verify`", found, expected)
	}
	slog.Warn("documents went missing from the archive; copying again. Run `coldgraph verify`",
		"found", found, "expected", expected)
	r.copiedAgain = true
	r.session.ChangeArchiveState(func(state *runs.ArchiveState) {
		state.Documents = 0
		state.Report.Tally = runs.NewTally()
		state.Context = neo4jdb.ContextRound{}
		state.DueRelationshipsCopied = false
	})
	r.holders.ForgetConfirmed()
	return r.job.Archive.ForgetDeletedIndices(ctx)
}

// wasToldToStop reports whether cause is a signal or the maximum duration, and not a failure.
func (r *run) wasToldToStop(cause error) bool {
	return r.stop.Err() != nil && errors.Is(cause, context.Cause(r.stop))
}

// endsAsRefused reports whether a guard has ended the run for good. A run whose marker was moved stays open: it may be
// resumed, or may have to be rewound.
func endsAsRefused(cause error) bool {
	return archival.IsRefusal(cause) && !errors.Is(cause, marker.ErrMoved)
}

// end files the report of a run that is over, and leaves any other to be resumed. cause is what work returned.
func (r *run) end(ctx context.Context, cause error) (*runs.Report, error) {
	report := r.session.Report(runs.KindArchive)
	if cause != nil && !endsAsRefused(cause) {
		return r.suspend(report, cause)
	}
	report.Finish()
	if cause != nil {
		report.State = runs.Refused
		report.Error = cause.Error()
	}
	r.session.Meter.Begin(string(runs.StageFileReport), 0, 0)
	filed, err := r.session.Finish(ctx, report)
	if !filed {
		return r.suspend(report, err)
	}
	loss.Settle(ctx, r.session)
	return report, cmp.Or(err, cause)
}

func (r *run) suspend(report *runs.Report, cause error) (*runs.Report, error) {
	if r.wasToldToStop(cause) && !errors.Is(cause, archival.ErrOutOfTime) {
		cause = fmt.Errorf("%w; the same command resumes", cause)
	}
	r.session.Suspend(report, cause)
	return report, cause
}
