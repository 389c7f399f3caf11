package purge

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/scan"
)

// DeleteDueNodes is the first stage of the purge, from the run's cursor on. Each node goes with its relationships.
func (p *Purger) DeleteDueNodes(ctx context.Context) error {
	state := p.state()
	windows := scan.Nodes(state.Cursor(), state.NodeLimit, p.maxChunkCandidates())
	return p.runStage(ctx, windows, p.readDueNodes)
}

// DeleteDueRelationships is the second stage. It deletes the relationships that are due by their own time, and counts
// those that stay with their ends.
func (p *Purger) DeleteDueRelationships(ctx context.Context) error {
	state := p.state()
	if state.Report.Nodes.Kept == 0 && state.Report.DueByType == 0 {
		return nil
	}
	if state.RelationshipBudget == 0 {
		// The relationships that went with their nodes do not count against it. The limit is the run's own, since the
		// settings of a resumed run may be looser.
		budget := guard.Budget(state.Report.MatchedRelationships, state.Percent)
		p.Session.ChangeArchiveState(func(state *runs.ArchiveState) {
			state.RelationshipBudget = state.Report.Relationships.Deleted + budget
		})
	}
	windows, err := scan.Relationships(ctx, p.Source, state.Cursor(), p.maxChunkCandidates())
	if err != nil {
		return err
	}
	return p.runStage(ctx, windows, p.readDueRelationships)
}

func (p *Purger) readDueNodes(ctx context.Context, window neo4jdb.Window) (candidates []*candidate, err error) {
	err = p.Selection.NodesIn(ctx, window, neo4jdb.WithDegree, func(node *neo4jdb.Node) error {
		if node.Time.IsDueByItself() {
			candidates = append(candidates, nodeCandidate(node))
		}
		return nil
	})
	return candidates, err
}

func (p *Purger) readDueRelationships(ctx context.Context, window neo4jdb.Window) (candidates []*candidate, err error) {
	err = p.Selection.RelationshipsIn(ctx, window, 0, func(relationship *neo4jdb.Relationship) error {
		if relationship.Due() {
			candidates = append(candidates, relationshipCandidate(relationship))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p.withoutThoseOfSharedNodes(ctx, candidates)
}

func (p *Purger) runStage(ctx context.Context, windows *scan.Windows, read candidateReader) error {
	state := p.state()
	p.Session.Meter.Begin(string(state.Stage), state.NodeCursor, windows.Limit())
	p.Hooks.reach(BeforeScan)
	// An entity that is edited between its copy and its proof looks unproven, so that reason can be temporary too.
	p.postponable = []runs.Reason{runs.KeptBusy, runs.KeptChanging, runs.KeptUnproven}

	chunks := make(chan *chunk)
	goroutines, scanCtx := errgroup.WithContext(ctx)
	goroutines.Go(func() error {
		defer close(chunks)
		return p.newChunker(state.Cursor(), read, chunks).scan(scanCtx, windows)
	})
	// This one has the outer context, so that a failure of the scan does not cut a transaction short.
	goroutines.Go(func() error { return p.deleteChunks(ctx, chunks, windows.Limit()) })
	if err := goroutines.Wait(); err != nil {
		return err
	}
	return p.finishStage(ctx)
}

// deleteChunks takes each chunk through the first step, and moves the cursor past it.
func (p *Purger) deleteChunks(ctx context.Context, chunks <-chan *chunk, limit int64) error {
	afterDenseNode := false
	for next := range chunks {
		if err := p.startSecondStep(ctx); err != nil {
			return err
		}
		p.outcome = newChunkOutcome()
		p.deleted.beginChunk()
		seenBefore := p.seenByRun()
		if err := p.deleteChunk(ctx, next, afterDenseNode); err != nil {
			return err
		}
		afterDenseNode = next.isDenseNode()

		seen := p.seenByRun() - seenBefore
		p.Session.ChangeArchiveState(func(state *runs.ArchiveState) {
			p.Session.Meter.Advance(next.end.Node-state.NodeCursor, seen)
			state.SetCursor(next.end)
			p.outcome.addTo(state)
		})
		if len(p.outcome.postponed) > 0 {
			p.lastProgress = time.Now()
		}
		if cause := p.stopped(); cause != nil && next.end.Node < limit {
			return cause
		}
	}
	return nil
}

func (p *Purger) deleteChunk(ctx context.Context, next *chunk, afterDenseNode bool) error {
	switch {
	case next.isDenseNode():
		return p.deleteDenseNode(ctx, next.candidates[0].node)
	case next.proof == nil:
		return nil
	case afterDenseNode:
		// That node has lost too many relationships to keep a list of them, so the proof is stale.
		_, err := p.proveAndApply(ctx, next.candidates, p.deleteGroups)
		return err
	}
	_, err := p.applyWithRecopies(ctx, next.proof, p.deleteGroups)
	return err
}

func (p *Purger) seenByRun() int64 {
	report := p.state().Report
	return report.Seen()
}
