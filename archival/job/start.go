package job

import (
	"context"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/protection"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/throttle"
)

// resumeOrStart resumes the unfinished run if that was asked for the same, with its own cutoffs. Otherwise it starts
// one.
func (r *run) resumeOrStart(ctx context.Context, cutoffs []time.Time) error {
	if err := r.job.keeper().AwaitAbandoned(r.stop, r.session.Meter); err != nil {
		return err
	}
	if err := r.job.reconciler().Run(ctx, r.session); err != nil {
		return err
	}
	if err := r.job.Upgrade(ctx, r.stop, r.session); err != nil {
		return err
	}
	request := r.job.requestHash()
	resumable := func(c *runs.Control) bool { return c.Archiving.Request == request }
	if r.session.Resume(runs.KindArchive, resumable) {
		state := r.session.ArchiveState()
		slog.Info("resuming", "run", state.Report.Run, "stage", state.Stage, "id", state.NodeCursor)
		return nil
	}
	return r.start(ctx, &runs.ArchiveState{Request: request, Cutoffs: cutoffs, Stage: runs.StageCopyNodes})
}

// start completes the state of a new run, and saves it in place of any unfinished one.
func (r *run) start(ctx context.Context, state *runs.ArchiveState) error {
	archive := r.job.Archive
	if earlier := r.session.Report(runs.KindArchive); earlier != nil {
		earlier.Abandon()
		if err := runs.File(ctx, archive, earlier); err != nil {
			return err
		}
	}
	lost, err := archive.LostIndices(ctx)
	if err != nil {
		return err
	}
	if len(lost) > 0 {
		slog.Warn("indices of the archive were deleted; what is still in the source is copied again, "+
			"and `coldgraph verify` names the rest", "indices", lost)
	}
	state.NodeLimit, err = r.job.Source.NodeIDLimit(ctx)
	if err != nil {
		return err
	}
	documents, err := archive.CountAll(ctx)
	if err != nil {
		return err
	}
	state.Documents = documents.Total()

	_, err = r.session.Start(runs.KindArchive, func(c *runs.Control, report runs.Report) {
		report.Cutoff = rules.Latest(state.Cutoffs)
		report.Delete = r.job.Delete || r.job.Refused != nil
		report.DocumentsBefore = new(state.Documents)
		report.Basis = r.job.basis(state.Cutoffs)
		state.Report = report
		c.Archiving = state
	})
	return err
}

func (j Job) basis(cutoffs []time.Time) runs.Basis {
	basis := runs.Basis{
		Store:    j.Source.StoreID,
		Timezone: j.Zone.String(),
		Only:     j.Labels,
		CutLinks: j.Settings.CutLinks,
		LeaveOut: j.Settings.LeaveOut,
	}
	for i, cutoff := range cutoffs {
		rule := j.Settings.Rules[i]
		basis.Rules = append(basis.Rules, runs.RuleBasis{
			Label:  rule.Label,
			Type:   rule.Type,
			Time:   rule.Time,
			Cutoff: cutoff,
		})
	}
	return basis
}

// prepare builds the copier and the purger of a run that has begun.
func (r *run) prepare(ctx context.Context) error {
	judge, constraints, err := r.learnKeys(ctx)
	if err != nil {
		return err
	}
	var otherStores bool
	var protectedRuns map[format.RunID]bool
	r.session.SaveSoon(func(c *runs.Control) {
		c.Archiving.Report.Basis.Keys = judge.Keys()
		otherStores = c.OtherStores
		protectedRuns = c.ProtectedRuns()
	})

	state := r.session.ArchiveState()
	archive, run := r.job.Archive, state.Report.Run
	drafter := r.job.rules().Drafter(r.job.Source, judge)
	r.holders, err = holders.Open(ctx,
		holders.Options{Archive: archive, Store: drafter.Store, Run: run, OtherStores: otherStores})
	if err != nil {
		return err
	}

	writer := &copier.Writer{Archive: archive, Holders: r.holders, Judge: judge, Run: run, OtherStores: otherStores}
	finder := protection.Finder{Archive: archive, Runs: protectedRuns, Store: drafter.Store, OtherStores: otherStores}
	limiter := throttle.New(r.stop, r.job.Settings)
	r.selection = r.job.rules().Select(r.job.Source, state.Cutoffs)
	r.copier = copier.New(copier.Options{
		Session:   r.session,
		Source:    r.job.Source,
		Selection: r.selection,
		Drafter:   drafter,
		Writer:    writer,
		Throttle:  limiter,
	})
	r.purger = purge.New(purge.Options{
		Session:     r.session,
		Source:      r.job.Source,
		Rules:       r.job.rules(),
		Selection:   r.selection,
		Copier:      r.copier,
		Throttle:    limiter,
		Constraints: constraints,
		Protection:  finder,
		Cover:       r.purgeCover(),
		Stop:        r.stop,
		Hooks:       r.job.hooks,
	})
	return nil
}

// learnKeys stores the source's indexes in the archive, and returns its judge of identity and its constraints.
func (r *run) learnKeys(ctx context.Context) (judge *identity.Judge, constraints format.Keys, err error) {
	present, err := r.job.Source.Definitions(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := r.job.Archive.SaveDefinitions(ctx, format.StoreOf(r.job.Source.StoreID), present); err != nil {
		return nil, nil, err
	}
	judge, err = r.job.rules().NewJudge(ctx, r.job.Source, present, r.job.Archive)
	return judge, rules.Constraints(present), err
}
