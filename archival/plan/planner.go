package plan

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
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
	ReadRights guard.ReadRights
	Meter      *progress.Meter
}

// Plan scans the relationships, the nodes, the neighbours and the context, and then asks the guards.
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
	s := p.newSurvey(cutoffs)
	s.linked = control.LinkedSets
	s.newlyTimed.last, err = runs.LatestWithContext(ctx, p.Archive)
	if err != nil {
		return nil, err
	}

	// The relationships come first, because they say which nodes are kept and which are neighbours.
	if err := s.scanRelationships(ctx, ctx); err != nil {
		return nil, err
	}
	if err := s.scanNodes(ctx); err != nil {
		return nil, err
	}
	if err := s.readNeighbours(ctx); err != nil {
		return nil, err
	}
	if err := s.scanContext(ctx); err != nil {
		return nil, err
	}
	s.plan.ContextNodes += s.plan.Context.Nodes
	s.plan.NewlyTimed = s.newlyTimed.counts(s.plan.Context)
	s.plan.Cutoff = rules.Latest(cutoffs)
	s.plan.Problems = s.tally.Problems
	return &s.plan, p.askGuards(ctx, s, control)
}

// CountKeptByNewerData counts the due nodes that stay for their relationships to newer data. It scans all
// relationships, and returns the cause if stop ends before that is done.
func (p Planner) CountKeptByNewerData(ctx, stop context.Context, cutoffs []time.Time) (int64, error) {
	s := p.newSurvey(cutoffs)
	err := s.scanRelationships(ctx, stop)
	return s.keptByNewerData.Len(), err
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
	exempt, err := guard.CountProtected(ctx, p.Archive, control.ProtectedRuns(), s.plan.Cutoff)
	if err != nil {
		return err
	}
	// The two sets may overlap, so only the larger is certain.
	exempt.Nodes = max(exempt.Nodes, s.keptByNewerData.Len())
	s.tally.Nodes.Due = s.plan.Nodes.Due

	settings := p.Rules.Settings
	age := guard.CheckAge(s.plan.Cutoff, settings.MinAge, p.Rules.Zone)
	percent := guard.CheckPercent(&s.tally, exempt, settings.MaxDeletePercent)
	s.plan.Guards = []guard.Result{store, age, percent, marker, privileges, indices}
	return nil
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
