// Package job is one archive run from its beginning to its report. It takes the lease, resumes or starts the run, and
// leads it through its stages: package copier copies, the guards have their say, package backup takes a backup, and
// package purge deletes.
//
// The tests of those packages are here too, because they need a whole run on real servers.
package job

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/plan"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/reconcile"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/upgrade"
	"github.com/coldgraph/coldgraph/config"
)

// A Job is what was asked for: which entities go from which source into which archive.
type Job struct {
	Source   *neo4jdb.Database
	Archive  archival.Archive
	Settings config.Archive
	Backup   config.Backup
	Zone     *time.Location
	Labels   []string // if any, only these labels and types are due
	Delete   bool
	NewStore string // confirms that the store with this id is the same graph, rebuilt
	Rewound  bool   // confirms that this is the source, though its marker is not the archive's
	Meter    *progress.Meter
	// Refused, if set, is a guard's refusal that was shown before the run. The run then only copies, and reports it.
	Refused error

	// FinishRemovals, if set, tries to finish the erasures and expiries that were stopped. It takes its own lease.
	FinishRemovals func(context.Context, *progress.Meter)

	// justRestored says that the archive has just come back from a backup, so that it needs no new one.
	justRestored bool

	// These are for tests.
	hooks      purge.Hooks
	readRights guard.ReadRights
	grace      time.Duration // in place of stopGrace
}

// Plan says what Run would do with Delete set. It writes nothing.
func (j Job) Plan(ctx context.Context) (*plan.Plan, error) { return j.planner().Plan(ctx) }

// DescribeProblems names the problems of a report by their keys, as far as the source has them. A run does not store
// those, since a key may be personal data.
func (j Job) DescribeProblems(ctx context.Context, report *runs.Report) error {
	return j.planner().DescribeProblems(ctx, report.Problems)
}

// Run copies what is due and, if the job says so, deletes it from the source. It resumes a run that was asked for the
// same. When ctx ends it finishes the batch at hand. There is a report whenever a run began or a guard refused.
func (j Job) Run(ctx context.Context) (*runs.Report, error) {
	cutoffs, err := j.rules().Cutoffs()
	if err != nil {
		return nil, err
	}
	// When stop ends, no more work begins.
	stop, tellToStop := context.WithCancelCause(ctx)
	defer tellToStop(nil)
	if limit := j.Settings.MaxDuration; !limit.IsZero() {
		timer := time.AfterFunc(limit.Duration(), func() { tellToStop(archival.ErrOutOfTime) })
		defer timer.Stop()
	}
	indices, err := j.checkBeforeWriting(ctx, cutoffs)
	if err != nil {
		return j.refusedReport(cutoffs, err), err
	}
	if j.FinishRemovals != nil {
		j.FinishRemovals(ctx, j.Meter)
	}
	session, err := runs.Open(ctx, j.Archive, j.Settings.Lease.Duration(), j.Meter)
	if err != nil {
		return nil, err
	}
	defer session.Release()

	// The work at hand outlasts stop, but ends at once if the lease is lost.
	leased, unbind := session.Bind(context.WithoutCancel(ctx))
	defer unbind(nil)
	r := &run{job: j, session: session, stop: stop, interrupted: ctx, endangered: indices.Refusal()}
	work, stopWatching := r.watchTime(leased)
	defer stopWatching()
	if err := r.resumeOrStart(work, cutoffs); err != nil {
		return j.refusedReport(cutoffs, err), err
	}
	r.began.Store(new(r.checkpoint()))
	report, err := r.end(work, r.work(work))
	r.closeBackups(report)
	return report, err
}

// Upgrade mends what format 1 stored, unless that is done. The session must have been reconciled. When stop ends, it
// finishes the window at hand and returns the cause.
func (j Job) Upgrade(ctx, stop context.Context, session *runs.Session) error {
	return upgrade.Run(ctx, upgrade.Options{Session: session, Source: j.Source, Rules: j.rules(), Stop: stop})
}

// checkBeforeWriting fails if the run must not even copy. It returns what the guard says of the indices as they are.
func (j Job) checkBeforeWriting(ctx context.Context, cutoffs []time.Time) (indices guard.Result, err error) {
	if err := j.Archive.CheckHealth(ctx); err != nil {
		return indices, err
	}
	indices, err = guard.CheckIndices(ctx, j.Archive)
	if err != nil {
		return indices, err
	}
	if indices.RefusesCopy() {
		return indices, indices.Refusal()
	}
	if err := j.reconciler().Check(ctx); err != nil {
		return indices, err
	}
	return indices, j.rules().Check(ctx, j.Source, j.Archive, cutoffs)
}

// refusedReport is the report of a run that a guard refused before any write. It is not stored. Any other error has
// none.
func (j Job) refusedReport(cutoffs []time.Time, cause error) *runs.Report {
	if !archival.IsRefusal(cause) {
		return nil
	}
	return &runs.Report{
		State:   runs.Refused,
		Error:   cause.Error(),
		Cutoff:  rules.Latest(cutoffs),
		Delete:  j.Delete,
		Started: time.Now().UTC(),
		Tally:   runs.NewTally(),
	}
}

// requestHash covers all that decides what a run does, with an age as it was written and not as the date that it gives.
// It is stored, so a change to what it covers makes an unfinished run begin anew.
func (j Job) requestHash() string {
	asked, _ := json.Marshal([]any{ // These are plain values, which cannot fail.
		j.Settings.Rules,
		j.Settings.Before,
		j.Settings.OlderThan,
		j.Settings.Keys,
		j.Settings.LeaveOut,
		j.Settings.CutLinks,
		j.Zone.String(),
		slices.Sorted(slices.Values(j.Labels)),
		j.Delete,
		j.Source.StoreID,
	})
	return fmt.Sprintf("%.12x", sha256.Sum256(asked))
}

func (j Job) rules() rules.Rules {
	return rules.Rules{Settings: j.Settings, Zone: j.Zone, Only: j.Labels}
}

func (j Job) reconciler() reconcile.Reconciler {
	return reconcile.Reconciler{
		Source:   j.Source,
		Archive:  j.Archive,
		Rules:    j.rules(),
		NewStore: j.NewStore,
		Rewound:  j.Rewound,
		ReadOnly: !j.Delete,
	}
}

func (j Job) planner() plan.Planner {
	return plan.Planner{
		Source:     j.Source,
		Archive:    j.Archive,
		Rules:      j.rules(),
		Reconciler: j.reconciler(),
		Backups:    j.keeper(),
		ReadRights: j.rightsReader(),
		Meter:      j.Meter,
	}
}

func (j Job) rightsReader() guard.ReadRights {
	if j.readRights != nil {
		return j.readRights
	}
	return j.Source.Rights
}
