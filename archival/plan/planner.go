package plan

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/reconcile"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A Planner has what the run would have.
type Planner struct {
	Source     *neo4jdb.Database
	Archive    archival.Archive
	Rules      rules.Rules
	Reconciler reconcile.Reconciler
	Backups    backup.Keeper
	ReadRights guard.ReadRights
	Meter      *progress.Meter
}

// Plan scans what has a time, its neighbours and the context, and then asks the guards.
func (p Planner) Plan(ctx context.Context) (*Plan, error) {
	cutoffs, err := p.Rules.Cutoffs()
	if err != nil {
		return nil, err
	}
	if err := p.Rules.Check(ctx, p.Source, p.Archive, cutoffs); err != nil {
		return nil, err
	}
	control, err := runs.LoadControl(ctx, p.Archive)
	if err != nil {
		return nil, err
	}
	s, err := p.newSurvey(ctx, ctx, cutoffs, control)
	if err != nil {
		return nil, err
	}
	s.newlyTimed.last, err = runs.LatestWithContext(ctx, p.Archive)
	if err != nil {
		return nil, err
	}

	if err := s.scanDue(ctx, neo4jdb.WithNotDue); err != nil {
		return nil, err
	}
	if err := s.scanContext(ctx); err != nil {
		return nil, err
	}
	s.plan.ContextNodes += s.plan.Context.Nodes
	s.plan.NewlyTimed = s.newlyTimed.counts(s.plan.Context)
	s.plan.Problems = append(slices.Clone(s.tally.Problems), s.obstacles.examples.Problems...) // never nil
	if err := p.describe(ctx, s.plan.Problems, s.plan.DenseNodes); err != nil {
		return nil, err
	}
	return &s.plan, p.askGuards(ctx, s, control)
}

// ForeseeKept counts the due entities that a purge under these cutoffs would keep. It returns the cause if stop ends
// before that is done.
func (p Planner) ForeseeKept(ctx, stop context.Context, cutoffs []time.Time) (guard.Kept, error) {
	control, err := runs.LoadControl(ctx, p.Archive)
	if err != nil {
		return guard.Kept{}, err
	}
	s, err := p.newSurvey(ctx, stop, cutoffs, control)
	if err != nil {
		return guard.Kept{}, err
	}
	const onlyWhatIsDue = 0
	err = s.scanDue(ctx, onlyWhatIsDue)
	return s.kept, err
}

// DescribeProblems gives a description to each of the problems whose entity is in the source.
func (p Planner) DescribeProblems(ctx context.Context, problems []runs.Problem) error {
	return p.describe(ctx, problems, nil)
}

func (p Planner) describe(ctx context.Context, problems []runs.Problem, denseNodes []DenseNode) error {
	if len(problems)+len(denseNodes) == 0 {
		return nil
	}
	describer, err := p.Rules.NewDescriber(ctx, p.Source, p.Archive)
	if err != nil {
		return err
	}
	for i, problem := range problems {
		if !problem.Reason.Stays() {
			continue
		}
		problems[i].Description, err = describer.Describe(ctx, neo4jdb.ElementOf(problem.Kind, problem.ID))
		if err != nil {
			return err
		}
	}
	for i, node := range denseNodes {
		denseNodes[i].Description, err = describer.Describe(ctx, neo4jdb.NodeElement(node.ID))
		if err != nil {
			return err
		}
	}
	return nil
}

func (p Planner) askGuards(ctx context.Context, s *survey, control *runs.Control) error {
	store, marker, err := p.Reconciler.Guards(ctx)
	if err != nil {
		return err
	}
	privileges, err := guard.CheckPrivileges(ctx, p.ReadRights)
	if err != nil {
		return err
	}
	indices, err := guard.CheckIndices(ctx, p.Archive, indexKeysOf(&s.plan)...)
	if err != nil {
		return err
	}
	s.plan.Unfinished, err = purge.HasLeftovers(ctx, p.Source, p.Archive.Names(), control)
	if err != nil {
		return err
	}
	settings := p.Rules.Settings
	percentCheck := guard.PercentCheck{Source: p.Source, Tally: &s.tally, Max: settings.MaxDeletePercent}
	percent, err := percentCheck.Check(ctx, s.kept)
	if err != nil {
		return err
	}
	age := guard.CheckAge(s.plan.Cutoff, settings.MinAge, p.Rules.Zone)
	s.plan.Guards = []guard.Result{store, age, percent, marker, privileges, indices}
	return p.foreseeCopies(ctx, &s.plan)
}

// foreseeCopies says where deleted data would be kept and, if that includes a repository, asks its guard.
func (p Planner) foreseeCopies(ctx context.Context, planned *Plan) (err error) {
	planned.Copies.Live, err = p.Archive.LiveCopies(ctx)
	if err != nil || !p.Backups.IsOn() {
		return err
	}
	planned.Copies.Repository = p.Backups.Settings.Repository
	repository, err := p.Backups.Check(ctx)
	planned.Guards = append(planned.Guards, repository)
	return err
}

// indexKeysOf lists the indices to which the planned run would write.
func indexKeysOf(planned *Plan) []format.IndexKey {
	var keys []format.IndexKey
	add := func(kind format.Kind, outlooks map[string]*Outlook) {
		for _, name := range slices.Sorted(maps.Keys(outlooks)) {
			if outlooks[name].Due > 0 {
				keys = append(keys, format.IndexKey{Kind: kind, Name: name})
			}
		}
	}
	add(format.KindNode, planned.Labels)
	add(format.KindRelationship, planned.Types)
	return append(keys, planned.contextIndexKeys()...)
}
