package plan

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/scan"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// This file foresees what the purge does with each due entity. A node goes or stays with its dependents and all of
// their relationships, as a group of package purge does.

// reasonsToKeep are in the order in which the purge looks for them.
var reasonsToKeep = []runs.Reason{runs.KeptByNewerData, runs.KeptProtected, runs.KeptNotArchivable}

// keepGroupOf notes a reason to keep a node, if that is due. For a dependent it is noted with the owner.
func (s *survey) keepGroupOf(node neo4jdb.End, reason runs.Reason) {
	switch {
	case reason == "" || node.Time.State != neo4jdb.Due:
	case node.Time.Dependent:
		s.keptNodes.Add(reason, node.Time.Owner)
	default:
		s.keptNodes.Add(reason, node.ID)
	}
}

// reasonToKeepNode returns "" for a node that goes, or that is not due.
func (s *survey) reasonToKeepNode(id int64) runs.Reason {
	for _, reason := range reasonsToKeep {
		if s.keptNodes.Has(reason, id) {
			return reason
		}
	}
	return ""
}

// foreseeOutcome counts what is deleted and kept, and the side effects. All obstacles must have been found.
func (s *survey) foreseeOutcome(ctx context.Context) error {
	if s.tally.Due() == 0 {
		return nil
	}
	if err := s.keepNeighboursOfUnarchivable(ctx); err != nil {
		return err
	}
	if err := s.keepDependents(ctx); err != nil {
		return err
	}
	s.settleNodes()
	return s.settleRelationships(ctx)
}

// keepNeighboursOfUnarchivable keeps the groups that have a relationship to a node that cannot be archived.
func (s *survey) keepNeighboursOfUnarchivable(ctx context.Context) error {
	unarchivable := s.obstacles.nodes[runs.KeptNotArchivable]
	if unarchivable == nil {
		return nil
	}
	keepEnds := func(relationship *neo4jdb.Relationship) error {
		for _, end := range relationship.Ends() {
			s.keepGroupOf(end, runs.KeptNotArchivable)
		}
		return nil
	}
	for id := range unarchivable.All() {
		err := neo4jdb.Retry(ctx, func() error {
			return s.selection.AllRelationshipsOf(ctx, id, neo4jdb.WithEndTimes, keepEnds)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// keepDependents keeps each dependent for the reason that keeps its owner. It reads them again, since a map of all
// owners would not fit in memory.
func (s *survey) keepDependents(ctx context.Context) error {
	if len(s.keptNodes) == 0 {
		return nil
	}
	return s.selection.EachBatchOfNodes(ctx, &s.dueDependents, 0, func(nodes []*neo4jdb.Node) error {
		for _, node := range nodes {
			if reason := s.reasonToKeepNode(node.Time.Owner); reason != "" && node.Time.Dependent {
				s.keptNodes.Add(reason, node.ID)
			}
		}
		return context.Cause(s.stop)
	})
}

func (s *survey) settleNodes() {
	for label, ids := range s.dueNodes {
		for id := range ids.All() {
			reason := s.reasonToKeepNode(id)
			s.settle(format.IndexKey{Kind: format.KindNode, Name: label}, reason, !s.dueDependents.Has(id))
			if reason == "" {
				s.deletedNodes.Add(id)
			} else {
				s.stayingNodes.Add(label, id)
			}
		}
	}
}

// settleRelationships reads all relationships, since only those that are not due tell which nodes keep one.
func (s *survey) settleRelationships(ctx context.Context) error {
	windows, err := scan.Relationships(ctx, s.Source, neo4jdb.Cursor{}, windowSize)
	if err != nil {
		return err
	}
	withoutRules := s.Rules.Select(s.Source, nil)

	losers := idset.Groups[string]{}
	var stillLinked idset.Set
	s.Meter.Begin("looking at what would be left", 0, windows.Limit())
	err = scanAll(ctx, s, windows, withoutRules.AllRelationshipsIn, 0, func(relationship *neo4jdb.Relationship) {
		isDeleted := s.settleRelationship(relationship)
		for _, end := range relationship.Ends() {
			if !isDeleted {
				stillLinked.Add(end.ID)
			} else if label, stays := s.labelIfStaying(end.ID); stays {
				losers.Add(label, end.ID)
				s.plan.SideEffects.CountLost(label, relationship.Type, 1)
			}
		}
	})
	for label, ids := range losers {
		ids.RemoveAll(&stillLinked)
		if ids.Len() > 0 {
			s.plan.SideEffects.CountIsolated(label, ids.Len())
		}
	}
	return err
}

func (s *survey) labelIfStaying(node int64) (label string, stays bool) {
	if s.deletedNodes.Has(node) {
		return "", false
	}
	return s.stayingNodes.NameOf(node)
}

// settleRelationship counts a relationship if it is due, and reports whether it is deleted.
func (s *survey) settleRelationship(relationship *neo4jdb.Relationship) (isDeleted bool) {
	if !s.dueRelationships.Has(relationship.ID) {
		return false
	}
	isDueByItself := s.dueByOwnTime.Has(relationship.ID)
	var reason runs.Reason
	switch {
	case s.deletedNodes.Has(relationship.Start.ID) || s.deletedNodes.Has(relationship.End.ID):
	case isDueByItself:
		reason = s.obstacleTo(relationship)
	default:
		reason = runs.KeptWithEnds
	}
	s.settle(relationship.IndexKey(), reason, isDueByItself)
	return reason == ""
}

// obstacleTo returns the reason to keep a relationship that would go on its own, or "".
func (s *survey) obstacleTo(relationship *neo4jdb.Relationship) runs.Reason {
	if reason := s.obstacles.reasonOf(format.KindRelationship, relationship.ID); reason != "" {
		return reason
	}
	for _, end := range relationship.Ends() {
		if s.obstacles.reasonOf(format.KindNode, end.ID) == runs.KeptNotArchivable {
			return runs.KeptNotArchivable
		}
	}
	return ""
}

// settle counts a due entity as kept for a reason, or without one as deleted.
func (s *survey) settle(key format.IndexKey, reason runs.Reason, isDueByItself bool) {
	total, ofName := s.plan.outlooksOf(key)
	if reason == "" {
		total.Deleted++
		ofName.Deleted++
		return
	}
	total.Kept++
	ofName.Kept++
	s.plan.CountReason(reason, key, 1)
	s.kept.Count(key, 1)
	if isDueByItself {
		s.kept.DueByThemselves.Add(key.Kind, 1)
	}
}
