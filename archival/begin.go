package archival

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// preflight makes the checks that must come before any write.
func (j Job) preflight(ctx context.Context, cutoffs []time.Time) error {
	if err := j.Archive.CheckHealth(ctx); err != nil {
		return err
	}
	if err := j.CheckStore(ctx); err != nil {
		return err
	}
	return j.checkRules(ctx, j.Source.Select(j.Settings.Rules, cutoffs, j.Zone, j.Labels))
}

// begin resumes the unfinished run, or starts one.
func (r *run) begin(ctx context.Context, cutoffs []time.Time) error {
	if err := r.Archive.Refresh(ctx); err != nil {
		return err
	}
	if err := r.Claim(ctx, r.lease); err != nil {
		return err
	}
	var resumes, others bool
	r.lease.Read(func(c *Control) {
		// Versions are ordered by run, so a run cannot go on once a later one, such as a restore, has written.
		resumes = c.Run != nil && c.Run.Request == r.request() && c.Run.Report.Run == c.LastRun
		others, r.held = c.OtherStores, c.heldRuns()
	})
	if resumes {
		r.note(func(s *runState) { s.Report.State, s.Report.Error = Working, "" })
		slog.Info("resuming", "run", r.state().Report.Run, "stage", r.state().Stage, "id", r.state().Cursor)
	} else if err := r.start(ctx, cutoffs); err != nil {
		return err
	}
	state, store := r.state(), format.StoreOf(r.Source.StoreID)
	keys, err := r.learnDefinitions(ctx, store)
	r.note(func(s *runState) { s.Report.Basis.Keys = keys })
	r.source = r.Source.Select(r.Settings.Rules, state.Cutoffs, r.Zone, r.Labels)
	r.copier = &copier{
		source: r.source, store: store, keys: keys, ends: newEndCache(store),
		writer: &Writer{Archive: r.Archive, Run: state.Report.Run, OtherStores: others},
	}
	r.copier.size, r.copier.pace = r.Throttle(r.stop)
	return err
}

// Claim makes the archive the source's, or returns a *Refusal, and settles what a killed purge or restore left open.
// Whoever takes the lease in order to write to the source, or to copy from it, calls it first.
func (j Job) Claim(ctx context.Context, lease *Lease) error {
	var control Control
	lease.Read(func(c *Control) { control = Control{Store: c.Store, OtherStores: c.OtherStores, Run: c.Run} })
	verdict, foreign, err := j.judgeStore(ctx, &control)
	if err = cmp.Or(err, verdict.Refusal()); err != nil {
		return err
	}
	if _, err := j.settleOpen(ctx, lease); err != nil {
		return err
	}
	if err := j.SettleRestore(ctx, lease); err != nil {
		return err
	}
	lease.Note(func(c *Control) { c.Store, c.OtherStores = j.Source.StoreID, c.OtherStores || foreign })
	return nil
}

func (r *run) start(ctx context.Context, cutoffs []time.Time) (err error) {
	var earlier *Report
	r.lease.Read(func(c *Control) {
		if c.Run != nil {
			earlier = c.Run.Report.clone()
		}
	})
	if earlier != nil {
		earlier.State = Abandoned
		if err := File(ctx, r.Archive, earlier); err != nil {
			return err
		}
	}
	lost, err := r.Archive.LostIndices(ctx)
	if err != nil {
		return err
	}
	if len(lost) > 0 {
		slog.Warn("indices of the archive were deleted; what is still in the source is copied again, and `coldgraph verify` names the rest", "indices", lost)
	}
	state := &runState{Request: r.request(), Cutoffs: cutoffs, Stage: copyNodes, LinkLimit: -1}
	if state.NodeLimit, err = r.Source.IDLimit(ctx, format.DueNode); err != nil {
		return err
	}
	if state.Documents, err = countDocuments(ctx, r.Archive); err != nil {
		return err
	}
	return r.lease.Commit(func(c *Control) {
		state.Report = Report{Run: c.NextRun(), State: Working, Cutoff: latest(cutoffs), Delete: r.Delete, Started: time.Now().UTC(), Tally: NewTally()}
		state.Report.DocumentsBefore = new(state.Documents)
		if state.Report.Basis = r.basis(cutoffs); c.Run != nil && c.Run.Report.Basis.Store == state.Report.Basis.Store {
			state.Stripping = c.Run.Stripping
		}
		c.Run = state
	})
}

// learnDefinitions stores the source's indexes, and returns the keys. Those of earlier stores still count, since a
// rebuilt store may lack its constraints for a while.
func (r *run) learnDefinitions(ctx context.Context, store format.Store) (format.Keys, error) {
	indexes, err := r.Source.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	for _, index := range indexes {
		if index.Unique && !index.Relationship {
			r.unique = append(r.unique, index.Labels[0])
		}
	}
	if err := r.Archive.SaveDefinitions(ctx, store, indexes); err != nil {
		return nil, err
	}
	indexes, err = r.Archive.Definitions(ctx)
	return Keys(r.Settings.Keys, indexes), err
}
