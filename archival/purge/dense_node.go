package purge

import (
	"context"
	"errors"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// errDenseNodeKept ends the work on a dense node that stays. The node has been counted.
var errDenseNodeKept = errors.New("the dense node stays")

// deleteDenseNode deletes a node that has too many relationships for one transaction. Each transaction locks and
// compares the node again. It loses no relationship until all are proven, since a node that stays should stay whole.
func (p *Purger) deleteDenseNode(ctx context.Context, node *neo4jdb.Node) error {
	p.outcome.denseNodeKeptFor = ""
	if err := p.deleteInParts(ctx, node); !errors.Is(err, errDenseNodeKept) {
		return err
	}
	if reason := p.outcome.denseNodeKeptFor; reason != "" {
		return p.keepDependentsOf(ctx, node, reason)
	}
	return nil
}

func (p *Purger) deleteInParts(ctx context.Context, node *neo4jdb.Node) error {
	if err := p.proveDenseNode(ctx, node); err != nil {
		return err
	}
	for {
		part, err := p.nextPart(ctx, node)
		if err != nil {
			return err
		}
		p.deleted.reset()
		deletedBefore := p.state().Report.Relationships.Deleted
		if err := p.applyToPart(ctx, part, p.deleteGroups); err != nil {
			return err
		}
		if !part.partial {
			return nil
		}
		p.Session.Meter.Advance(0, p.state().Report.Relationships.Deleted-deletedBefore)
		if cause := p.stopped(); cause != nil {
			return cause
		}
		if err := p.startSecondStep(ctx); err != nil {
			return err
		}
	}
}

// applyToPart proves a part of a dense node and acts on it. It returns errDenseNodeKept if that was not complete.
func (p *Purger) applyToPart(ctx context.Context, part *candidate, act action) error {
	complete, err := p.proveAndApply(ctx, []*candidate{part}, act)
	if err == nil && !complete {
		return errDenseNodeKept
	}
	return err
}

// nextPart returns a batch of a dense node's relationships, or the node itself once the rest fits in one transaction.
func (p *Purger) nextPart(ctx context.Context, node *neo4jdb.Node) (*candidate, error) {
	var relationships []*neo4jdb.Relationship
	add := func(relationship *neo4jdb.Relationship) error {
		relationships = append(relationships, relationship)
		return nil
	}
	err := neo4jdb.Retry(ctx, func() error {
		relationships = nil
		return p.Selection.RelationshipsOf(ctx, []int64{node.ID}, MaxBatchRelationships, add)
	})
	if err != nil {
		return nil, err
	}
	if len(relationships) < MaxBatchRelationships {
		return &candidate{node: node}, nil
	}
	return &candidate{node: node, relationships: relationships, partial: true}, nil
}

// keepDependentsOf counts the dependents of a dense node that stays.
func (p *Purger) keepDependentsOf(ctx context.Context, owner *neo4jdb.Node, reason runs.Reason) error {
	if rule, _ := owner.Time.Rule(); len(rule.TakeAlong) == 0 {
		return nil
	}
	var dependents idset.Set
	err := neo4jdb.Retry(ctx, func() error {
		return p.Selection.AllRelationshipsOf(ctx, owner.ID, neo4jdb.WithEndTimes, func(r *neo4jdb.Relationship) error {
			for _, end := range r.Ends() {
				if end.Time.IsDueWith(owner.ID) {
					dependents.Add(end.ID)
				}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return p.Selection.EachBatchOfNodes(ctx, &dependents, 0, func(nodes []*neo4jdb.Node) error {
		ids := make([]int64, len(nodes))
		for i, node := range nodes {
			ids[i] = node.ID
		}
		shared, err := p.copiedAsTimeless(ctx, ids)
		for _, node := range nodes {
			if !shared[node.ID] {
				p.outcome.tally.CountKept(node.IndexKey(), node.ID, reason, "")
			}
		}
		return err
	})
}
