package job

import (
	"cmp"
	"context"
	"math"

	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// passGuards sets the run's budget, and returns an *archival.Refusal if the purge must not begin.
func (r *run) passGuards(ctx context.Context) error {
	nodes, relationships, err := r.selection.Matched(ctx, math.MaxInt64)
	if err != nil {
		return err
	}
	maxPercent := r.job.Settings.MaxDeletePercent
	r.session.ChangeArchiveState(func(state *runs.ArchiveState) {
		state.Report.Matched = nodes
		state.Report.MatchedRelationships = relationships
		state.NodeBudget = guard.Budget(nodes, maxPercent) + state.Report.Dependents
		state.Percent = maxPercent
	})
	percent, err := r.checkPercent(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(guard.FirstRefusal(r.checkAge(), percent), r.checkServers(ctx))
}

// passGuardsOnResume holds a run that is resumed amid its purge to the stricter of its earlier and its present limits.
func (r *run) passGuardsOnResume(ctx context.Context) error {
	resumed := r.session.ArchiveState()
	if !resumed.Stage.Purges() {
		return nil
	}
	if err := r.checkAge().Refusal(); err != nil {
		return err
	}
	maxPercent := r.job.Settings.MaxDeletePercent
	if resumed.Percent <= maxPercent {
		return nil
	}
	percent, err := r.checkPercent(ctx)
	if err != nil {
		return err
	}
	if !percent.Passes {
		return percent.Refusal()
	}
	r.session.ChangeArchiveState(func(state *runs.ArchiveState) {
		report := &state.Report
		nodeBudget := guard.Budget(report.Matched, maxPercent) + report.Dependents
		relationshipBudget := guard.Budget(report.MatchedRelationships, maxPercent) + report.Relationships.Deleted
		state.Percent = maxPercent
		state.NodeBudget = min(state.NodeBudget, nodeBudget)
		state.RelationshipBudget = min(state.RelationshipBudget, relationshipBudget)
	})
	return nil
}

func (r *run) checkAge() guard.Result {
	return guard.CheckAge(r.session.ArchiveState().Report.Cutoff, r.job.Settings.MinAge, r.job.Zone)
}

// checkPercent weighs the whole run, with what it has deleted already.
func (r *run) checkPercent(ctx context.Context) (guard.Result, error) {
	state := r.session.ArchiveState()
	maxPercent := r.job.Settings.MaxDeletePercent
	percent := guard.PercentCheck{Source: r.job.Source, Tally: &state.Report.Tally, Max: maxPercent}
	result, err := percent.Check(ctx, guard.Kept{})
	if err != nil || result.Passes {
		return result, err
	}
	// To know what the purge will keep takes scans, so it is done only where it could change the result.
	kept, err := r.job.planner().ForeseeKept(ctx, r.overdue, state.Cutoffs)
	if err != nil {
		return guard.Result{}, err
	}
	return percent.Check(ctx, kept)
}

// checkServers returns an *archival.Refusal if the login must not delete, if the archive is not safe from its
// cluster, or if its repository cannot take a backup.
func (r *run) checkServers(ctx context.Context) error {
	privileges, err := guard.CheckPrivileges(ctx, r.job.rightsReader())
	if err != nil {
		return err
	}
	indices, err := guard.CheckIndices(ctx, r.job.Archive)
	if err != nil {
		return err
	}
	if r.job.justRestored { // The repository may still be read-only.
		return guard.FirstRefusal(privileges, indices)
	}
	repository, err := r.job.keeper().Check(ctx)
	if err != nil {
		return err
	}
	return guard.FirstRefusal(privileges, indices, repository)
}
