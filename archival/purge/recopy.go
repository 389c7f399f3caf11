package purge

import (
	"context"
	"errors"
	"slices"

	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// maxRecopies is how often a candidate is copied again before it is left for the next run.
const maxRecopies = 4

// An action is done to proven groups. It returns those that it found changed.
type action func(context.Context, []*group) (changed []*group, err error)

// proveAndApply is applyWithRecopies for candidates that are yet to be proven.
func (p *Purger) proveAndApply(ctx context.Context, candidates []*candidate, act action) (complete bool, err error) {
	first, err := p.prove(ctx, candidates)
	if err != nil {
		return false, err
	}
	return p.applyWithRecopies(ctx, first, act)
}

// applyWithRecopies acts on the proven groups. It copies and proves again those that were unproven or had changed,
// until each is done with or kept. It is complete if none was kept, postponed or found gone.
func (p *Purger) applyWithRecopies(ctx context.Context, current *proof, act action) (complete bool, err error) {
	notDeletedBefore := p.outcome.notDeleted()
	for {
		for g, reason := range current.kept {
			p.keepOrPostpone(g, reason, "")
		}
		changed, err := act(ctx, current.proven)
		if err != nil {
			return false, err
		}
		unproven := p.withRecopiesLeft(current.unproven, runs.KeptUnproven)
		changed = p.withRecopiesLeft(changed, runs.KeptChanging)
		candidates, err := p.recopy(ctx, slices.Concat(unproven, changed))
		if err != nil {
			return false, err
		}
		if len(candidates) == 0 {
			return p.outcome.notDeleted() == notDeletedBefore, nil
		}
		current, err = p.prove(ctx, candidates)
		if err != nil {
			return false, err
		}
	}
}

// withRecopiesLeft returns the groups that may be copied once more, and keeps the others for this reason.
func (p *Purger) withRecopiesLeft(groups []*group, reason runs.Reason) (left []*group) {
	for _, g := range groups {
		sameMismatchAgain := slices.ContainsFunc(g.mismatches, func(mismatch neo4jdb.Element) bool {
			return slices.Contains(g.candidate.lastRenewed, mismatch)
		})
		switch {
		case g.candidate.recopies < maxRecopies:
			left = append(left, g)
		case sameMismatchAgain:
			p.keepOrPostpone(g, reason, "")
		default: // Each copy mended what it should, and something else had changed by then.
			p.keepOrPostpone(g, runs.KeptChanging, "")
		}
	}
	return left
}

// recopy copies groups again as the source has them now, with a new version for each mismatch. It returns the
// candidates that are worth another proof, and counts the others.
func (p *Purger) recopy(ctx context.Context, groups []*group) ([]*candidate, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	groups, err := p.stillDue(ctx, groups)
	if err != nil || len(groups) == 0 {
		return nil, err
	}
	if err := p.archive.ForgetDeletedIndices(ctx); err != nil {
		return nil, err
	}
	request := recopyOf(groups)
	var recopied copier.Recopied
	err = neo4jdb.Retry(ctx, func() (err error) {
		recopied, err = p.Copier.Recopy(ctx, request)
		p.outcome.tally.Recopied += recopied.Renewed
		return err
	})
	if err != nil {
		return nil, err
	}
	var candidates []*candidate
	for _, g := range groups {
		if failure := firstFailure(g, recopied); failure != nil {
			p.keepOrPostpone(g, runs.KeptNotArchivable, failure.Error())
			continue
		}
		g.candidate.recopies++
		g.candidate.lastRenewed = g.mismatches
		candidates = append(candidates, g.candidate)
	}
	return candidates, p.archive.Refresh(ctx)
}

func recopyOf(groups []*group) copier.Recopy {
	request := copier.Recopy{
		Elements:     map[neo4jdb.Element]bool{},
		Renew:        map[neo4jdb.Element]bool{},
		ContextNodes: map[int64]bool{},
	}
	for _, g := range groups {
		for _, element := range g.elements() {
			request.Elements[element] = true
		}
		for _, mismatch := range g.mismatches {
			request.Renew[mismatch] = true
		}
		for _, id := range g.contextNodes {
			request.ContextNodes[id] = true
		}
	}
	return request
}

func firstFailure(g *group, recopied copier.Recopied) error {
	for _, element := range g.elements() {
		if failure := recopied.Failures[element]; failure != nil {
			return failure
		}
	}
	return nil
}

// stillDue reads the groups' candidates again, and returns the groups of those that are still due. It counts the
// others.
func (p *Purger) stillDue(ctx context.Context, groups []*group) ([]*group, error) {
	live, err := p.readAgain(ctx, groups)
	if err != nil {
		return nil, err
	}
	var due []*group
	for _, g := range groups {
		now := live.update(g.candidate)
		switch {
		case now == nil:
			p.outcome.tally.Count(g.candidate.indexKey(), runs.Counts{Seen: 1, Vanished: 1})
		case !now.isDue():
			p.keepOrPostpone(g, runs.KeptNotDue, "")
		case !now.partial && now.degree() > 2*MaxBatchRelationships: // It has become dense since the scan.
			p.keepOrPostpone(g, runs.KeptChanging, "")
		default:
			*g.candidate = *now
			due = append(due, g)
		}
	}
	return due, nil
}

// liveEntities is what the source has under some ids.
type liveEntities struct {
	nodes         map[int64]*neo4jdb.Node
	relationships map[int64]*neo4jdb.Relationship
}

func (p *Purger) readAgain(ctx context.Context, groups []*group) (liveEntities, error) {
	var nodeIDs, relationshipIDs []int64
	for _, g := range groups {
		if node := g.candidate.node; node != nil {
			nodeIDs = append(nodeIDs, node.ID)
		}
		for _, relationship := range g.candidate.relationships {
			relationshipIDs = append(relationshipIDs, relationship.ID)
		}
	}
	live := liveEntities{nodes: map[int64]*neo4jdb.Node{}, relationships: map[int64]*neo4jdb.Relationship{}}
	addNode := func(node *neo4jdb.Node) error {
		live.nodes[node.ID] = node
		return nil
	}
	addRelationship := func(relationship *neo4jdb.Relationship) error {
		live.relationships[relationship.ID] = relationship
		return nil
	}
	return live, neo4jdb.Retry(ctx, func() error {
		nodesErr := p.Selection.Nodes(ctx, nodeIDs, neo4jdb.WithDegree, addNode)
		relationshipsErr := p.Selection.Relationships(ctx, relationshipIDs, 0, addRelationship)
		return errors.Join(nodesErr, relationshipsErr)
	})
}

// update returns a candidate as the source has it now, or nil if it is gone.
func (l liveEntities) update(old *candidate) *candidate {
	now := &candidate{partial: old.partial, recopies: old.recopies}
	for _, was := range old.relationships {
		found := l.relationships[was.ID]
		if found != nil && found.Start.ID == was.Start.ID && found.End.ID == was.End.ID {
			now.relationships = append(now.relationships, found)
		}
	}
	exists := len(now.relationships) > 0
	if !old.isRelationship() {
		now.node = l.nodes[old.node.ID]
		exists = now.node != nil
	}
	if !exists {
		return nil
	}
	return now
}
