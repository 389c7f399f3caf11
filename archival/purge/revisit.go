package purge

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A node that has gone back more than maxPutBacks times is left for the next run.
const maxPutBacks = 4

// revisit gives another turn to each candidate that the stage has postponed or put back. One that is still locked is
// postponed again, unless this is the last try. It reports whether any was.
func (p *Purger) revisit(ctx context.Context, lastTry bool) (postponedAgain bool, err error) {
	p.postponable = []runs.Reason{runs.KeptBusy}
	if lastTry {
		p.postponable = nil
	}
	for ids := range slices.Chunk(p.state().Revisit, p.fullBatchSize()) {
		candidates, err := p.readCandidates(ctx, ids)
		if err != nil {
			return false, err
		}
		for _, turn := range turnsOf(ids, candidates) {
			p.outcome = newChunkOutcome()
			if err := p.deleteRevisited(ctx, turn.candidates); err != nil {
				return false, err
			}
			p.Session.ChangeArchiveState(func(state *runs.ArchiveState) {
				state.Revisit = without(state.Revisit, turn.ids)
				p.outcome.addTo(state)
			})
			postponedAgain = postponedAgain || len(p.outcome.postponed) > 0
			if cause := p.stopped(); cause != nil {
				return false, cause
			}
		}
	}
	return postponedAgain, nil
}

// A turn is the ids whose outcome is saved together, and the candidates that the source still has under them.
type turn struct {
	ids        []int64
	candidates []*candidate
}

// turnsOf gives each dense node a turn of its own, since a run may stop within one. The last turn has all the rest.
func turnsOf(ids []int64, candidates []*candidate) (turns []turn) {
	rest := turn{ids: ids}
	for _, c := range candidates {
		if !c.partial {
			rest.candidates = append(rest.candidates, c)
			continue
		}
		own := turn{ids: []int64{c.id()}, candidates: []*candidate{c}}
		turns = append(turns, own)
		rest.ids = without(rest.ids, own.ids)
	}
	return append(turns, rest)
}

// deleteRevisited takes the candidates of a turn through the first step.
func (p *Purger) deleteRevisited(ctx context.Context, candidates []*candidate) error {
	var ordinary []*candidate
	for _, c := range candidates {
		switch {
		case !c.isDue():
			p.keepCandidate(c, runs.KeptNotDue)
		case !c.isRelationship() && p.timesPutBack[c.id()] > maxPutBacks:
			p.keepCandidate(c, runs.KeptChanging)
		case c.partial:
			if err := p.deleteDenseNode(ctx, c.node); err != nil {
				return err
			}
		default:
			ordinary = append(ordinary, c)
		}
	}
	for len(ordinary) > 0 {
		size := fitInBatch(ordinary, len(ordinary), (*candidate).degree)
		p.deleted.reset()
		if _, err := p.proveAndApply(ctx, ordinary[:size], p.deleteGroups); err != nil {
			return err
		}
		ordinary = ordinary[size:]
	}
	return nil
}

// readCandidates reads those of the entities that exist.
func (p *Purger) readCandidates(ctx context.Context, ids []int64) (candidates []*candidate, err error) {
	err = neo4jdb.Retry(ctx, func() error {
		candidates = nil
		if p.state().Stage == runs.StagePurgeRelationships {
			return p.Selection.Relationships(ctx, ids, 0, func(relationship *neo4jdb.Relationship) error {
				candidates = append(candidates, relationshipCandidate(relationship))
				return nil
			})
		}
		return p.Selection.Nodes(ctx, ids, neo4jdb.WithDegree, func(node *neo4jdb.Node) error {
			candidates = append(candidates, nodeCandidate(node))
			return nil
		})
	})
	return candidates, err
}
