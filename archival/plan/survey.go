package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/scan"
	"github.com/coldgraph/coldgraph/internal/idset"
)

const (
	maxDenseNodes = 5
	// windowSize is small, because a window is in memory whole, and may turn out full after it has widened.
	windowSize = 2000
)

// A survey is a plan in the making.
type survey struct {
	Planner
	selection *neo4jdb.Selection
	plan      Plan
	// tally has what the percentage guard needs.
	tally runs.Tally
	// keptByNewerData has due nodes, and for a dependent its owner.
	keptByNewerData idset.Set
	neighbours      idset.Set
	// linked has the label sets that are known to belong to the context.
	linked     format.LabelSets
	newlyTimed newlyTimed
}

func (p Planner) newSurvey(cutoffs []time.Time) *survey {
	return &survey{
		Planner:   p,
		selection: p.Rules.Select(p.Source, cutoffs),
		plan: Plan{
			Labels:     map[string]*Outlook{},
			Types:      map[string]*Outlook{},
			Keyless:    map[string]int64{},
			DenseNodes: []DenseNode{},
			LeaveOut:   p.Rules.Settings.LeaveOut,
		},
		tally: runs.NewTally(),
	}
}

// A windowReader is neo4jdb.Selection.NodesIn or RelationshipsIn.
type windowReader[T any] func(context.Context, neo4jdb.Window, neo4jdb.Detail, func(*T) error) error

// scanAll passes visit all that read finds, one at a time.
func scanAll[T any](
	ctx, stop context.Context, s *survey, windows *scan.Windows,
	read windowReader[T], detail neo4jdb.Detail, visit func(*T),
) error {
	readWindow := func(ctx context.Context, window neo4jdb.Window) (found []*T, count int64, err error) {
		err = read(ctx, window, detail, func(entity *T) error {
			found = append(found, entity)
			return nil
		})
		return found, int64(len(found)), err
	}
	visitWindow := func(window neo4jdb.Window, found []*T) {
		for _, entity := range found {
			visit(entity)
		}
		s.Meter.Advance(window.To.Node-window.From.Node, int64(len(found)))
	}
	return scan.InParallel(ctx, stop, windows, readWindow, visitWindow)
}

func (s *survey) scanRelationships(ctx, stop context.Context) error {
	windows, err := scan.Relationships(ctx, s.Source, neo4jdb.Cursor{}, windowSize)
	if err != nil {
		return err
	}
	s.Meter.Begin("looking at relationships", 0, windows.Limit())
	return scanAll(ctx, stop, s, windows, s.selection.RelationshipsIn, neo4jdb.WithNotDue, s.addRelationship)
}

func (s *survey) scanNodes(ctx context.Context) error {
	limit, err := s.Source.NodeIDLimit(ctx)
	if err != nil {
		return err
	}
	s.Meter.Begin("looking at nodes", 0, limit)
	windows := scan.Nodes(neo4jdb.Cursor{}, limit, windowSize)
	return scanAll(ctx, ctx, s, windows, s.selection.NodesIn, neo4jdb.WithNotDue|neo4jdb.WithDegree, s.addNode)
}

func (s *survey) addRelationship(relationship *neo4jdb.Relationship) {
	due := relationship.Due()
	if due || relationship.Time.State != neo4jdb.Timeless {
		s.count(relationship.IndexKey(), relationship.ID, observation{time: relationship.Time, due: due})
		s.newlyTimed.addRelationship(relationship)
	}
	for _, end := range [...]neo4jdb.End{relationship.Start, relationship.End} {
		endIsDue := end.Time.State == neo4jdb.Due
		switch {
		case due && !endIsDue:
			s.neighbours.Add(end.ID)
		case endIsDue && relationship.KeepsDueNodes() && !s.Rules.Settings.CutLinks:
			s.keptByNewerData.Add(ownerOrSelf(end.ID, end.Time))
		}
	}
}

func (s *survey) addNode(node *neo4jdb.Node) {
	if node.Time.State == neo4jdb.Timeless {
		return
	}
	due := node.Time.State == neo4jdb.Due
	kept := s.keptByNewerData.Has(ownerOrSelf(node.ID, node.Time))
	s.count(node.IndexKey(), node.ID, observation{time: node.Time, due: due, kept: kept})
	s.newlyTimed.addNode(node)
	if due {
		s.rankByDegree(node)
	}
}

// ownerOrSelf is the node with which this one stays or goes.
func ownerOrSelf(id int64, at neo4jdb.EntityTime) int64 {
	if at.Dependent {
		return at.Owner
	}
	return id
}

func (s *survey) count(key format.IndexKey, id int64, seen observation) {
	s.tally.CountTime(key, id, seen.time)
	total, byName, matched := &s.plan.Nodes, s.plan.Labels, &s.tally.Matched
	if key.Kind == format.KindRelationship {
		total, byName, matched = &s.plan.Relationships, s.plan.Types, &s.tally.MatchedRelationships
	}
	if seen.time.State != neo4jdb.Timeless && !seen.time.Dependent {
		*matched++
	}
	if byName[key.Name] == nil {
		byName[key.Name] = &Outlook{}
	}
	total.add(seen)
	byName[key.Name].add(seen)
}

func (s *survey) rankByDegree(node *neo4jdb.Node) {
	ranked := s.plan.DenseNodes
	isOutranked := len(ranked) == maxDenseNodes && node.Degree <= ranked[maxDenseNodes-1].Degree
	if node.Degree <= 1 || isOutranked {
		return
	}
	due := node.Time.State == neo4jdb.Due
	ranked = append(ranked, DenseNode{ID: node.ID, Label: node.Label, Degree: node.Degree, Due: due})
	slices.SortStableFunc(ranked, func(a, b DenseNode) int { return cmp.Compare(b.Degree, a.Degree) })
	s.plan.DenseNodes = ranked[:min(len(ranked), maxDenseNodes)]
}

// readNeighbours notes the label sets of the neighbours that are context, counts the others, and ranks them all by
// their degree.
func (s *survey) readNeighbours(ctx context.Context) error {
	s.Meter.Begin("looking at neighbours", 0, s.neighbours.Len())
	var ids []int64
	for id := range s.neighbours.All() {
		ids = append(ids, id)
		if len(ids) < s.Rules.Settings.BatchSize {
			continue
		}
		if err := s.readNeighbourBatch(ctx, ids); err != nil {
			return err
		}
		ids = ids[:0]
	}
	return s.readNeighbourBatch(ctx, ids)
}

func (s *survey) readNeighbourBatch(ctx context.Context, ids []int64) error {
	var counted idset.Set // by an earlier try
	add := func(node *neo4jdb.Node) error {
		if counted.Has(node.ID) {
			return nil
		}
		counted.Add(node.ID)
		if (neo4jdb.End{Time: node.Time, Labels: node.Labels}).CanBeContext(s.Rules.Settings.LeaveOut) {
			s.linked = s.linked.With(node.Labels)
		} else {
			s.plan.ContextNodes++
		}
		s.rankByDegree(node)
		return nil
	}
	defer s.Meter.Advance(int64(len(ids)), int64(len(ids)))
	return neo4jdb.Retry(ctx, func() error {
		return s.selection.Nodes(ctx, ids, neo4jdb.WithDegree, add)
	})
}
