package purge

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/sleep"
)

const (
	// finalWait is how long a purge waits for other transactions once it has nothing else to do.
	finalWait = time.Minute
	// briefWait is that wait before a run's copy, and when a run was told to stop.
	briefWait = 3 * time.Second
	pollPause = 50 * time.Millisecond
)

// A drain says how to work off what is half done: hidden nodes, detached nodes and, if asked, the ids to revisit.
type drain struct {
	// giveUpAfter is how long to go on without progress.
	giveUpAfter time.Duration
	// stop ends the drain at its next pause, with the cause as the error.
	stop    context.Context
	revisit bool
}

// FinishEarlier takes over what an earlier process has left hidden or detached, and finishes what it can at once.
func (p *Purger) FinishEarlier(ctx context.Context) error {
	if err := p.adoptHidden(ctx); err != nil {
		return err
	}
	if len(p.hidden.batches) == 0 && len(p.nodesToReattach()) == 0 {
		return nil
	}
	p.Session.Meter.Begin(string(runs.StageRemoveHidden), 0, 0)
	p.lastProgress = time.Now()
	return p.drain(ctx, drain{giveUpAfter: briefWait, stop: p.Stop})
}

// finishStage revisits what the stage has postponed or put back, and waits for the second step.
func (p *Purger) finishStage(ctx context.Context) error {
	if len(p.hidden.batches) > 0 || len(p.state().Revisit) > 0 {
		p.Session.Meter.Begin(string(runs.StageRemoveHidden), 0, 0)
	}
	return p.drain(ctx, drain{giveUpAfter: p.finalWait(), stop: p.Stop, revisit: true})
}

// Finish ends the purge of a run that will not be resumed. It makes every live node whole, waits for the second step,
// and reports what is left.
func (p *Purger) Finish(ctx context.Context) error {
	p.Session.ChangeArchiveState(func(state *runs.ArchiveState) {
		state.PartlyDeleted = nil
		state.Revisit = nil
	})
	drainErr := p.drain(ctx, drain{giveUpAfter: p.finalWait(), stop: p.Stop})
	passErr := p.hidden.waitForPass()
	if err := cmp.Or(drainErr, passErr); err != nil {
		// The run stays open after all, so its detached nodes are no problem yet.
		_ = p.reportHidden(ctx)
		return err
	}
	return cmp.Or(p.reportLeftovers(ctx), p.reportSideEffects(ctx))
}

// Suspend ends the purge of a run that was told to stop, and will be resumed. It removes what it can in a few seconds,
// and may leave a dense node without some of its relationships.
func (p *Purger) Suspend(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, briefWait)
	defer cancel()
	drainErr := ignore(p.drain(ctx, drain{giveUpAfter: briefWait, stop: brief}), context.DeadlineExceeded)
	passErr := p.hidden.waitForPass()
	reportErr := p.reportHidden(ctx)
	return cmp.Or(drainErr, passErr, reportErr)
}

func (p *Purger) finalWait() time.Duration { return cmp.Or(p.Hooks.FinalWait, finalWait) }

// drain works until nothing is left, or until it has made no progress for too long.
func (p *Purger) drain(ctx context.Context, how drain) error {
	defer p.notice.Clear()
	stalled := func() bool { return time.Since(p.lastProgress) > how.giveUpAfter }
	for {
		lastTry := stalled()
		stillLocked := false
		if how.revisit {
			var err error
			stillLocked, err = p.revisit(ctx, lastTry)
			if err != nil {
				return err
			}
		}
		if err := p.workOnLeftovers(ctx); err != nil {
			return err
		}
		workIsLeft := p.hasLeftovers() || (how.revisit && len(p.state().Revisit) > 0)
		if !workIsLeft || (lastTry && stalled()) {
			return nil
		}
		if err := sleep.For(how.stop, p.announceWait(stillLocked)); err != nil {
			return err
		}
	}
}

// announceWait shows what a drain is waiting for, and returns how long to pause.
func (p *Purger) announceWait(stillLocked bool) time.Duration {
	if stillLocked {
		p.notice.ForLocks(p.lockOwners)
		return retryPause
	}
	// A short wait is usual, and no news.
	if awaited := p.hidden.awaited(); len(awaited) > 0 && time.Since(p.lastProgress) > briefWait/2 {
		p.notice.ForLateWriters(awaited)
	}
	return pollPause
}

// workOnLeftovers tries once to make the detached nodes whole, and makes one whole pass of the second step.
func (p *Purger) workOnLeftovers(ctx context.Context) error {
	if err := p.endPass(ctx); err != nil {
		return err
	}
	if detached := p.nodesToReattach(); len(detached) > 0 {
		err := p.reattachLive(ctx, detached)
		if isTransactionFailure(err) {
			slog.Warn("could not give a node its relationships back yet", "error", err)
			_ = sleep.For(ctx, retryPause)
		} else if err != nil {
			return err
		}
	}
	if err := p.startSecondStep(ctx); err != nil {
		return err
	}
	return p.endPass(ctx)
}

// hasLeftovers reports whether another call of workOnLeftovers could get anywhere.
func (p *Purger) hasLeftovers() bool {
	hiddenAreLeft := len(p.removableBatches()) > 0 || p.hidden.hasRetries() || p.hidden.needsRefill()
	return hiddenAreLeft || len(p.nodesToReattach()) > 0
}

// nodesToReattach returns the live nodes that lack relationships, less those that the run still means to purge.
func (p *Purger) nodesToReattach() (detached map[int64]format.RunID) {
	p.Session.Read(func(c *runs.Control) {
		detached = maps.Clone(c.Detached)
		state := c.Archiving
		if state.Stage == runs.StagePurgeNodes {
			for _, id := range state.Revisit {
				delete(detached, id)
			}
		}
		if state.PartlyDeleted != nil {
			delete(detached, *state.PartlyDeleted)
		}
	})
	return detached
}
