package runs

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

const (
	// finalWait is how long a purge waits for other transactions once it has nothing else to do.
	finalWait = time.Minute
	// briefWait is that wait before a run's copy, and when a run was told to stop.
	briefWait = 3 * time.Second
	pollPause = 50 * time.Millisecond
)

// finishStage ends a stage of the purge: it revisits what was put off or put back, and waits for the second step.
func (p *purger) finishStage(ctx context.Context) error {
	if len(p.hidden.batches)+len(p.state().Revisit) > 0 {
		p.Meter.Begin(string(finishing), 0, 0)
	}
	return p.drain(ctx, p.stop, p.finalWait(), true)
}

func (p *purger) finalWait() time.Duration { return cmp.Or(p.patience, finalWait) }

// drain works on what is half done until nothing is left, or until it has made no headway for as long as wait. When
// stop ends, it returns the cause.
func (p *purger) drain(ctx, stop context.Context, wait time.Duration, revisits bool) error {
	defer p.wait.over()
	for {
		lastTry := time.Since(p.lastHeadway) > wait
		left, err := p.workOff(ctx, revisits, lastTry)
		if err != nil || !left || (lastTry && time.Since(p.lastHeadway) > wait) {
			return err
		}
		length := pollPause
		if len(p.postponed) > 0 && revisits {
			p.wait.forLocks(p.lockHolders)
			length = retryPause
		} else if awaited := p.hidden.awaited(); len(awaited) > 0 && time.Since(p.lastHeadway) > briefWait/2 {
			p.wait.forLateWriters(awaited)
		}
		if err := pause(stop, length); err != nil {
			return err
		}
	}
}

// workOff tries each kind of unfinished work once, and reports whether any is left.
func (p *purger) workOff(ctx context.Context, revisits, lastTry bool) (left bool, err error) {
	if revisits {
		if err := p.revisit(ctx, lastTry); err != nil {
			return true, err
		}
	}
	if err := p.collect(ctx); err != nil {
		return true, err
	}
	if detached := p.detached(); len(detached) > 0 {
		if err := p.reattachLive(ctx, detached); mayPass(err) {
			slog.Warn("could not give a node its relationships back yet", "error", err)
			_ = pause(ctx, retryPause)
		} else if err != nil {
			return true, err
		}
	}
	if err := p.trail(ctx); err != nil {
		return true, err
	}
	if err := p.collect(ctx); err != nil {
		return true, err
	}
	left = len(p.removable()) > 0 || p.hidden.retries() || len(p.detached()) > 0
	left = left || (p.hidden.incomplete && len(p.hidden.batches) == 0)
	return left || (revisits && len(p.state().Revisit) > 0), nil
}

// awaited lists the transactions for which the oldest waiting batch waits.
func (q *hiddenQueue) awaited() []neo4jdb.Blocker {
	for _, batch := range q.batches {
		if len(batch.awaited) > 0 {
			return batch.awaited
		}
	}
	return nil
}

// retries reports whether a batch has failed, and is to be tried again.
func (q *hiddenQueue) retries() bool {
	return slices.ContainsFunc(q.batches, func(batch *hiddenBatch) bool { return !batch.retryAt.IsZero() })
}

// detached returns the live nodes that lack relationships, less those that the run still means to purge.
func (p *purger) detached() (detached map[int64]format.RunID) {
	p.lease.Read(func(c *Control) {
		detached = maps.Clone(c.Detached)
		if c.Run.Stage == purgeNodes {
			for _, id := range c.Run.Revisit {
				delete(detached, id)
			}
		}
		if c.Run.Stripping != nil {
			delete(detached, *c.Run.Stripping)
		}
	})
	return detached
}

// revisit gives each entity on the stage's list another turn. One that is still locked is put off again, unless this
// is the last try.
func (p *purger) revisit(ctx context.Context, lastTry bool) error {
	p.mayPostpone = func(reason Reason) bool { return reason == KeptBusy && !lastTry }
	p.postponed = nil
	var postponed []int64
	for ids := range slices.Chunk(p.state().Revisit, p.fullSize()) {
		p.tally, p.postponed = new(NewTally()), nil
		if err := p.purgeAgain(ctx, ids); err != nil {
			return err
		}
		p.note(func(s *runState) {
			s.Revisit = without(s.Revisit, ids)
			p.closeStep(s)
		})
		postponed = append(postponed, p.postponed...)
		if p.stop.Err() != nil {
			return context.Cause(p.stop)
		}
	}
	p.postponed = postponed
	return nil
}

// purgeAgain takes entities through the first step, as the source has them now.
func (p *purger) purgeAgain(ctx context.Context, ids []int64) error {
	targets, err := p.readTargets(ctx, ids)
	if err != nil {
		return err
	}
	var small []*target
	for _, t := range targets {
		switch {
		case !t.isDue():
			p.keep(&unit{target: t}, KeptNotDue, "")
		case t.node != nil && p.putBacks[t.id()] > maxRounds:
			p.keep(&unit{target: t}, KeptChanging, "")
		case t.strip:
			err = p.purgeHub(ctx, t.node)
		default:
			small = append(small, t)
		}
		if err != nil {
			return err
		}
	}
	for len(small) > 0 {
		count, links := 1, small[0].degree()
		for ; count < len(small) && links+small[count].degree() <= batchLinks; count++ {
			links += small[count].degree()
		}
		p.gone, p.going = map[int64]bool{}, map[int64]bool{}
		proof, err := p.prove(ctx, small[:count])
		if err != nil {
			return err
		}
		if _, err := p.finish(ctx, proof, p.delete); err != nil {
			return err
		}
		small = small[count:]
	}
	return nil
}

// readTargets reads those of the stage's entities that exist.
func (p *purger) readTargets(ctx context.Context, ids []int64) (targets []*target, err error) {
	err = neo4jdb.Retry(ctx, func() error {
		targets = nil
		if p.state().Stage == purgeLinks {
			return p.source.Relationships(ctx, ids, 0, func(link *neo4jdb.Relationship) error {
				targets = append(targets, &target{links: []*neo4jdb.Relationship{link}})
				return nil
			})
		}
		return p.source.Nodes(ctx, ids, neo4jdb.WithDegree, func(node *neo4jdb.Node) error {
			targets = append(targets, nodeTarget(node))
			return nil
		})
	})
	return targets, err
}

// finishEarlier takes over what an earlier process has left hidden or detached, and finishes what it can at once.
func (p *purger) finishEarlier(ctx context.Context) error {
	if err := p.adoptHidden(ctx); err != nil {
		return err
	}
	if len(p.hidden.batches)+len(p.detached()) == 0 {
		return nil
	}
	p.Meter.Begin(string(finishing), 0, 0)
	p.lastHeadway = time.Now()
	return p.drain(ctx, p.stop, briefWait, false)
}

// close leaves as little half done as the time allows. Only a run that will be resumed may leave a hub half stripped.
func (p *purger) close(ctx context.Context, resumes bool) error {
	if !resumes {
		p.note(func(s *runState) { s.Stripping, s.Revisit = nil, nil })
		return p.drain(ctx, p.stop, p.finalWait(), false)
	}
	brief, cancel := context.WithTimeout(ctx, briefWait)
	defer cancel()
	return ignore(p.drain(ctx, brief, briefWait, false), context.DeadlineExceeded)
}

// reportLeftovers notes what the next purge or restore must finish.
func (p *purger) reportLeftovers(ctx context.Context, resumes bool) error {
	var hidden int64
	for _, batch := range p.hidden.batches {
		hidden += int64(len(batch.digests))
	}
	if p.hidden.incomplete {
		err := neo4jdb.Retry(ctx, func() error {
			hidden = 0
			return p.Source.EachHidden(ctx, p.Archive.Names(), func(int64, string) { hidden++ })
		})
		if err != nil {
			return err
		}
	}
	p.lease.Note(func(c *Control) {
		c.Run.Report.Hidden = hidden
		if hidden == 0 && c.Run.Open == nil { // an open batch may yet hide some
			c.HiddenSince = 0
		}
		if awaited := p.hidden.awaited(); len(awaited) > 0 {
			c.Run.Report.HiddenFor = neo4jdb.NameBlockers(awaited)
		}
		for id := range c.Detached {
			if !resumes {
				c.Run.Report.notPutBack(Problem{Reason: LacksRelationships, Kind: format.KindDueNode, ID: id})
			}
		}
	})
	return nil
}

// isUnfinished reports whether a purge has left hidden or detached nodes in the source.
func (j Job) isUnfinished(ctx context.Context, control *Control) (bool, error) {
	left := len(control.Detached) > 0
	err := neo4jdb.Retry(ctx, func() error {
		return j.Source.EachHidden(ctx, j.Archive.Names(), func(_ int64, batch string) {
			left = left || batch != "" || control.HiddenSince != 0
		})
	})
	return left, err
}

// finishPurge finishes, in a run of its own, what a purge has left hidden or detached. It fails if hidden nodes are left.
func (j Job) finishPurge(ctx context.Context, lease *Lease) error {
	var control Control
	lease.Read(func(c *Control) { control = *c })
	left, err := j.isUnfinished(ctx, &control)
	if err != nil || !left {
		return err
	}
	r := &run{Job: j, lease: lease, stop: ctx}
	if err := r.start(ctx, nil, finishing); err != nil {
		return err
	}
	report, err := r.end(ctx, r.work(ctx))
	if err == nil && report.Hidden > 0 {
		err = fmt.Errorf("%d nodes of an earlier purge are still hidden, and wait for %s; run the same command once that has ended",
			report.Hidden, cmp.Or(report.HiddenFor, "another transaction"))
	}
	return err
}
