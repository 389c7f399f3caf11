package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/scan"
)

// scanContext counts the context that the run would store. Like the run, it reads the relationships of the label sets
// that are known to be linked, and then those of the sets that these lead to, until no new one turns up.
func (s *survey) scanContext(ctx context.Context) error {
	if s.plan.Nodes.Due+s.plan.Relationships.Due == 0 {
		return nil
	}
	round := s.Rules.NextRound(neo4jdb.ContextRound{}, s.linked)
	for !round.Sets.IsZero() {
		if err := s.scanContextRelationships(ctx, round); err != nil {
			return err
		}
		round = s.Rules.NextRound(round, s.linked)
	}
	if round.Done.IsZero() {
		return nil
	}
	groups, err := s.scanContextNodes(ctx, neo4jdb.ContextRound{Sets: round.Done, LeaveOut: round.LeaveOut})
	if err != nil {
		return err
	}
	return s.findKeyless(ctx, groups)
}

func (s *survey) scanContextRelationships(ctx context.Context, round neo4jdb.ContextRound) error {
	windows, err := scan.Relationships(ctx, s.Source, neo4jdb.Cursor{}, windowSize)
	if err != nil {
		return err
	}
	add := func(relationship *neo4jdb.Relationship) {
		if round.HoldsRelationship(relationship) {
			s.plan.Context.Count(relationship.IndexKey(), 1)
			s.linked = s.linked.With(relationship.Start.Labels).With(relationship.End.Labels)
		}
	}
	s.Meter.Begin("looking at context relationships", 0, windows.Limit())
	return scanAll(ctx, s, windows, s.selection.OnlyContext(round).RelationshipsIn, neo4jdb.WithEndLabels, add)
}

// contextGroups are found by a text that has their label and their labels.
type contextGroups map[string]*contextGroup

// A contextGroup is the context nodes that have the same labels, and count under the same one.
type contextGroup struct {
	label  string
	labels []string
	nodes  int64
}

func (s *survey) scanContextNodes(ctx context.Context, all neo4jdb.ContextRound) (contextGroups, error) {
	limit, err := s.Source.NodeIDLimit(ctx)
	if err != nil {
		return nil, err
	}
	groups := contextGroups{}
	add := func(node *neo4jdb.Node) {
		if !all.HoldsNode(node) {
			return
		}
		s.plan.Context.Count(node.IndexKey(), 1)
		name := fmt.Sprintf("%q %q", node.Label, node.Labels)
		if groups[name] == nil {
			groups[name] = &contextGroup{label: node.Label, labels: node.Labels}
		}
		groups[name].nodes++
	}
	s.Meter.Begin("looking at context nodes", 0, limit)
	windows := scan.Nodes(neo4jdb.Cursor{}, limit, windowSize)
	const noDetail = 0
	return groups, scanAll(ctx, s, windows, s.selection.OnlyContext(all).NodesIn, noDetail, add)
}

// findKeyless counts the context nodes that the archive would not know again after an edit.
func (s *survey) findKeyless(ctx context.Context, groups contextGroups) error {
	s.Meter.Begin("looking for keys", 0, int64(len(groups)))
	for _, group := range groups {
		leftOut := s.Rules.Settings.LeaveOut.PropertiesOf(group.labels...)
		known, err := s.judge.KnowsAfterAnEdit(ctx, group.labels, leftOut)
		if err != nil {
			return err
		}
		if !known {
			s.plan.Keyless[group.label] += group.nodes
		}
		s.Meter.Advance(1, 0)
	}
	return nil
}

// contextIndexKeys lists the indices to which the context and the neighbours would be written.
func (p *Plan) contextIndexKeys() (keys []format.IndexKey) {
	if p.ContextNodes > 0 {
		keys = append(keys, format.IndexKey{Kind: format.KindContextNode})
	}
	for _, name := range slices.Sorted(maps.Keys(p.Context.Types)) {
		if due := p.Types[name]; due == nil || due.Due == 0 {
			keys = append(keys, format.IndexKey{Kind: format.KindRelationship, Name: name})
		}
	}
	return keys
}
