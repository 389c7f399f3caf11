package job

import (
	"context"
	"fmt"
	"sync"

	"github.com/coldgraph/coldgraph/archival/runs"
)

// runStages works from the run's stage to the last. Each stage sees what the ones before it wrote.
func (r *run) runStages(ctx context.Context) error {
	var refreshes sync.WaitGroup
	defer refreshes.Wait()
	background, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		stage := r.session.ArchiveState().Stage
		if stage == runs.StageFileReport || stage == runs.StageRemoveHidden {
			return nil
		}
		if err := r.noteEmptyArchive(ctx, stage); err != nil {
			return err
		}
		next, err := r.runStage(ctx, stage)
		if err != nil {
			return err
		}
		r.session.SaveSoon(func(c *runs.Control) { c.Archiving.Enter(next(c)) })
		if !r.anythingIsDue() {
			continue
		}
		if r.session.ArchiveState().Stage.Copies() {
			// Such a stage refreshes for itself where it must. This one only saves a later stage the wait.
			refreshes.Go(func() { _ = r.job.Archive.Refresh(background) })
		} else if err := r.copier.Writer.Refresh(ctx); err != nil {
			return err
		}
	}
}

// noteEmptyArchive tells the writer, before a stage, whether all documents are its own. That holds in a first copy,
// and until the copy is over: a purge also stores versions in other ways.
func (r *run) noteEmptyArchive(ctx context.Context, stage runs.Stage) error {
	writer := r.copier.Writer
	if !stage.Copies() {
		writer.IsSoleAuthor = false
	}
	if stage != runs.StageCopyNodes || r.session.ArchiveState().Documents > 0 {
		return nil
	}
	documents, err := r.job.Archive.CountAll(ctx)
	writer.IsSoleAuthor = err == nil && documents.Total() == 0
	return err
}

// A transition picks the stage that follows. It may change the control record, in the same save that enters the stage.
type transition func(*runs.Control) runs.Stage

func to(stage runs.Stage) transition { return func(*runs.Control) runs.Stage { return stage } }

func (r *run) runStage(ctx context.Context, stage runs.Stage) (transition, error) {
	switch stage {
	case runs.StageCopyNodes:
		return r.nextRoundOr(runs.StageCopyRelationships), r.copier.CopyDueNodes(ctx, r.stop)
	case runs.StageCopyContextNodes:
		return afterContextNodes, r.copier.CopyContextNodes(ctx, r.stop)
	case runs.StageCopyRelationships, runs.StageCopyContextRelationships:
		return r.afterRelationships, r.copier.CopyRelationships(ctx, r.stop)
	case runs.StageNoteDeletions:
		dueOnly := !r.anythingIsDue() // A run with nothing due skips the context.
		return r.nextRoundOr(runs.StageCheckCopy), r.copier.NoteDeletions(ctx, r.stop, dueOnly)
	case runs.StageCheckCopy:
		next, err := r.checkCopy(ctx)
		return to(next), err
	case runs.StagePurgeNodes:
		return to(runs.StagePurgeRelationships), r.purger.DeleteDueNodes(ctx)
	case runs.StagePurgeRelationships:
		return r.afterPurge, r.purger.DeleteDueRelationships(ctx)
	case runs.StageNoteLateDeletions:
		return to(runs.StageFileReport), r.copier.NoteDeletions(ctx, r.stop, true)
	}
	return nil, fmt.Errorf("the unfinished run is in the unknown stage %q; upgrade coldgraph", stage)
}

// nextRoundOr begins a round of the context if anything is due, and some linked label sets are still to be read.
func (r *run) nextRoundOr(otherwise runs.Stage) transition {
	return func(c *runs.Control) runs.Stage {
		state := c.Archiving
		if state.Report.Due() == 0 {
			return otherwise
		}
		state.Context = r.job.rules().NextRound(state.Context, c.LinkedSets)
		if state.Context.Sets.IsZero() {
			return otherwise
		}
		return runs.StageCopyContextNodes
	}
}

// afterContextNodes lets the first round share its scan of the relationships with those that are due.
func afterContextNodes(c *runs.Control) runs.Stage {
	if c.Archiving.DueRelationshipsCopied {
		return runs.StageCopyContextRelationships
	}
	return runs.StageCopyRelationships
}

func (r *run) afterRelationships(c *runs.Control) runs.Stage {
	c.Archiving.DueRelationshipsCopied = true
	return r.nextRoundOr(runs.StageNoteDeletions)(c)
}

// afterPurge looks for deletions once more if the purge has met something else than the copy did. A node must not keep
// a relationship in its range that it had lost by the time that it was purged.
func (r *run) afterPurge(c *runs.Control) runs.Stage {
	report := &c.Archiving.Report
	balances := func(counts runs.Counts) bool { return counts.Deleted+counts.Kept == counts.Due }
	if report.Recopied == 0 && balances(report.Nodes) && balances(report.Relationships) {
		return runs.StageFileReport
	}
	r.holders.ForgetConfirmed()
	return runs.StageNoteLateDeletions
}
