package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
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
	// stop ends a scan, with its cause as the error.
	stop      context.Context
	selection *neo4jdb.Selection
	judge     *identity.Judge
	obstacles *obstacles
	plan      Plan
	// tally and kept have what the percentage guard needs.
	tally runs.Tally
	kept  guard.Kept

	// These have what is due. The nodes are grouped by label.
	dueNodes         idset.Groups[string]
	dueDependents    idset.Set
	dueRelationships idset.Set
	dueByOwnTime     idset.Set // relationships
	// neighbours are the ends of due relationships that are not due.
	neighbours idset.Set

	// keptNodes has due nodes under each reason that there is to keep them.
	keptNodes    idset.Groups[runs.Reason]
	deletedNodes idset.Set
	// stayingNodes has the neighbours and the kept nodes, by label.
	stayingNodes idset.Groups[string]

	// linked has the label sets that are known to belong to the context.
	linked     format.LabelSets
	newlyTimed newlyTimed
}

func (p Planner) newSurvey(
	ctx, stop context.Context, cutoffs []time.Time, control *runs.Control,
) (s *survey, err error) {
	s = &survey{
		Planner:   p,
		stop:      stop,
		selection: p.Rules.Select(p.Source, cutoffs),
		plan: Plan{
			Cutoff:     rules.Latest(cutoffs),
			Labels:     map[string]*Outlook{},
			Types:      map[string]*Outlook{},
			KeptCounts: runs.KeptCounts{KeptReasons: map[runs.Reason]int64{}},
			Keyless:    map[string]int64{},
			DenseNodes: []DenseNode{},
			LeaveOut:   p.Rules.Settings.LeaveOut,
		},
		tally:        runs.NewTally(),
		dueNodes:     idset.Groups[string]{},
		keptNodes:    idset.Groups[runs.Reason]{},
		stayingNodes: idset.Groups[string]{},
		linked:       control.LinkedSets,
	}
	if s.judge, err = p.Rules.ReadJudge(ctx, p.Source, p.Archive); err != nil {
		return nil, err
	}
	s.obstacles, err = s.newObstacles(ctx, control)
	return s, err
}

// scanDue finds what is due, and what the purge would do with it. The detail says what else to count.
func (s *survey) scanDue(ctx context.Context, detail neo4jdb.Detail) error {
	if err := s.scanRelationships(ctx, detail); err != nil {
		return err
	}
	if err := s.scanNodes(ctx, detail); err != nil {
		return err
	}
	if err := s.readNeighbours(ctx); err != nil {
		return err
	}
	return s.foreseeOutcome(ctx)
}

// A windowReader is neo4jdb.Selection.NodesIn or RelationshipsIn.
type windowReader[T any] func(context.Context, neo4jdb.Window, neo4jdb.Detail, func(*T) error) error

// scanAll passes visit all that read finds, one at a time.
func scanAll[T any](
	ctx context.Context, s *survey, windows *scan.Windows,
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
	return scan.InParallel(ctx, s.stop, windows, readWindow, visitWindow)
}

func (s *survey) scanRelationships(ctx context.Context, detail neo4jdb.Detail) error {
	windows, err := scan.Relationships(ctx, s.Source, neo4jdb.Cursor{}, windowSize)
	if err != nil {
		return err
	}
	s.Meter.Begin("looking at relationships", 0, windows.Limit())
	read := inspecting(s.obstacles, s.selection.RelationshipsIn, (*inspection).addRelationship)
	return scanAll(ctx, s, windows, read, detail, s.addRelationship)
}

func (s *survey) scanNodes(ctx context.Context, detail neo4jdb.Detail) error {
	limit, err := s.Source.NodeIDLimit(ctx)
	if err != nil {
		return err
	}
	s.Meter.Begin("looking at nodes", 0, limit)
	windows := scan.Nodes(neo4jdb.Cursor{}, limit, windowSize)
	read := inspecting(s.obstacles, s.selection.NodesIn, (*inspection).addNode)
	return scanAll(ctx, s, windows, read, detail|neo4jdb.WithDegree, s.addNode)
}

func (s *survey) addRelationship(relationship *neo4jdb.Relationship) {
	due := relationship.Due()
	if due || relationship.Time.State != neo4jdb.Timeless {
		s.count(relationship.IndexKey(), relationship.ID, relationship.Time, due)
		s.newlyTimed.addRelationship(relationship)
	}
	if !due {
		return
	}
	s.dueRelationships.Add(relationship.ID)
	if relationship.Time.IsDueByItself() {
		s.dueByOwnTime.Add(relationship.ID)
	}
	reason := s.obstacles.reasonOf(format.KindRelationship, relationship.ID)
	if relationship.KeepsDueNodes() && !s.Rules.Settings.CutLinks {
		reason = runs.KeptByNewerData
	}
	for _, end := range relationship.Ends() {
		s.keepGroupOf(end, reason)
		if end.Time.State != neo4jdb.Due {
			s.neighbours.Add(end.ID)
		}
	}
}

func (s *survey) addNode(node *neo4jdb.Node) {
	if node.Time.State == neo4jdb.Timeless {
		return
	}
	due := node.Time.State == neo4jdb.Due
	s.count(node.IndexKey(), node.ID, node.Time, due)
	s.newlyTimed.addNode(node)
	if !due {
		return
	}
	s.dueNodes.Add(node.Label, node.ID)
	if node.Time.Dependent {
		s.dueDependents.Add(node.ID)
	}
	s.keepGroupOf(neo4jdb.End{ID: node.ID, Time: node.Time}, s.obstacles.reasonOf(format.KindNode, node.ID))
	s.rankByDegree(node)
}

// count takes due apart from the time, since a relationship may be due without a time of its own.
func (s *survey) count(key format.IndexKey, id int64, at neo4jdb.EntityTime, due bool) {
	s.tally.CountTime(key, id, at)
	if due {
		s.tally.Count(key, runs.Counts{Due: 1})
	}
	switch {
	case at.State == neo4jdb.Timeless || at.Dependent:
	case key.Kind == format.KindRelationship:
		s.tally.MatchedRelationships++
	default:
		s.tally.Matched++
	}
	total, ofName := s.plan.outlooksOf(key)
	total.add(at, due)
	ofName.add(at, due)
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

// readNeighbours finds the neighbours that cannot be archived, notes the label sets of those that are context, counts
// the others, and ranks them all by their degree.
func (s *survey) readNeighbours(ctx context.Context) error {
	s.Meter.Begin("looking at neighbours", 0, s.neighbours.Len())
	const detail = neo4jdb.WithProperties | neo4jdb.WithDegree
	return s.selection.EachBatchOfNodes(ctx, &s.neighbours, detail, func(nodes []*neo4jdb.Node) error {
		for _, node := range nodes {
			s.obstacles.draftNode(node)
			s.stayingNodes.Add(node.Label, node.ID)
			if (neo4jdb.End{Time: node.Time, Labels: node.Labels}).CanBeContext(s.Rules.Settings.LeaveOut) {
				s.linked = s.linked.With(node.Labels)
			} else {
				s.plan.ContextNodes++
			}
			s.rankByDegree(node)
		}
		s.Meter.Advance(int64(len(nodes)), int64(len(nodes)))
		return context.Cause(s.stop)
	})
}
