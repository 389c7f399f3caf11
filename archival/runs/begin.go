package runs

import (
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
	if err := j.CheckSource(ctx); err != nil {
		return err
	}
	return j.checkRules(ctx, j.Source.Select(j.Settings.Rules, cutoffs, j.Zone, j.Labels))
}

// begin resumes the unfinished run, or starts one.
func (r *run) begin(ctx context.Context, cutoffs []time.Time) error {
	if err := r.claim(ctx, r.lease); err != nil {
		return err
	}
	var resumes bool
	r.lease.Read(func(c *Control) {
		// Versions are ordered by run, so a run cannot go on once a later one, such as a restore, has written.
		resumes = c.Run != nil && c.Run.Request == r.request() && c.Run.Report.Run == c.LastRun
	})
	if !resumes {
		return r.start(ctx, cutoffs, copyNodes)
	}
	r.note(func(s *runState) {
		s.Report.State, s.Report.Error = Running, ""
		s.Report.Hidden, s.Report.HiddenFor = 0, ""
	})
	slog.Info("resuming", "run", r.state().Report.Run, "stage", r.state().Stage, "id", r.state().Cursor)
	return nil
}

// equip gives a run that has begun all that it works with.
func (r *run) equip(ctx context.Context) error {
	var others bool
	r.lease.Read(func(c *Control) { others, r.held = c.OtherStores, c.heldRuns() })
	r.lease.Sample(func(c *Control) {
		if c.Run != nil {
			c.Run.Report.Progress = r.Meter.Read()
		}
	})
	state, store := r.state(), format.StoreOf(r.Source.StoreID)
	keys, err := r.learnDefinitions(ctx, store)
	r.note(func(s *runState) { s.Report.Basis.Keys = keys })
	// A run that only finishes another has no cutoffs, and so no rules.
	r.source = r.Source.Select(r.Settings.Rules[:len(state.Cutoffs)], state.Cutoffs, r.Zone, r.Labels)
	r.copier = &copier{
		source: r.source, store: store, keys: keys, ends: newEndCache(store),
		writer: &Writer{Archive: r.Archive, Run: state.Report.Run, OtherStores: others},
	}
	r.copier.size, r.copier.pace = r.Throttle(r.stop)
	return err
}

func (r *run) start(ctx context.Context, cutoffs []time.Time, first stage) (err error) {
	var earlier *Report
	r.lease.Read(func(c *Control) {
		if c.Run != nil {
			earlier = c.Run.Report.clone()
		}
	})
	if earlier != nil {
		earlier.abandon()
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
	state := &runState{Cutoffs: cutoffs, Stage: first, LinkLimit: -1}
	if first != finishing { // that is never resumed: the next purge or restore finds the same work
		state.Request = r.request()
	}
	if state.NodeLimit, err = r.Source.IDLimit(ctx, format.KindDueNode); err != nil {
		return err
	}
	if state.Documents, err = countDocuments(ctx, r.Archive); err != nil {
		return err
	}
	return r.lease.Commit(func(c *Control) {
		state.Report = Report{Run: c.NextRun(), State: Running, Cutoff: latest(cutoffs), Delete: r.Delete || r.Refused != nil, Started: time.Now().UTC(), Tally: NewTally()}
		state.Report.DocumentsBefore = new(state.Documents)
		state.Report.Basis = r.basis(cutoffs)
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
	r.constraints = Keys(nil, indexes)
	if err := r.Archive.SaveDefinitions(ctx, store, indexes); err != nil {
		return nil, err
	}
	indexes, err = r.Archive.Definitions(ctx)
	return Keys(r.Settings.Keys, indexes), err
}
