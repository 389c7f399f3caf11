package runs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

const (
	// A transaction's size decides how long writers may wait, and how wide the window is in which one can be missed.
	batchNodes = 1000
	batchLinks = 5000
	// Several transactions are proven at once, since most far ends of a small batch are targets of the next.
	stepNodes = 5 * batchNodes
	stepLinks = 3 * batchLinks
	// maxRounds is how often a target is copied again before it is left for the next run.
	maxRounds = 4
	// maxPostponed bounds the list in the control record.
	maxPostponed = 20_000
)

// A purger deletes what is due and proven, in two steps. The first deletes a batch's relationships and hides its nodes,
// and the second removes those nodes. One goroutine scans and proves ahead, one takes the first step, and one trails
// behind with the second.
type purger struct {
	*run

	// The rest is the deleter's.
	size    int            // targets in a transaction; it shrinks when the server finds one too big, and grows back
	tally   *Tally         // what the step at hand kept; it commits with the cursor
	gone    map[int64]bool // relationships deleted since the step at hand was surveyed
	going   map[int64]bool // and since the next one was
	refused int            // units in a row that the server would not delete

	hidden hiddenQueue
	wait   *holdUp
	// postponed lists what the step at hand has put off, and lockHolders why. mayPostpone says for which reasons it may.
	postponed   []int64
	lockHolders []neo4jdb.Blocker
	mayPostpone func(Reason) bool
	putBacks    map[int64]int          // how often each node went back
	reported    map[format.Entity]bool // the relationships that the report counts as not put back
	began       time.Time
	// lastHeadway is when something was last hidden, removed or first put off. The final wait counts from then.
	lastHeadway time.Time
}

func newPurger(r *run) *purger {
	p := &purger{
		run: r, gone: map[int64]bool{}, going: map[int64]bool{}, wait: &holdUp{meter: r.Meter},
		putBacks: map[int64]int{}, reported: map[format.Entity]bool{}, began: time.Now(), lastHeadway: time.Now(),
	}
	p.size = p.fullSize()
	return p
}

// A round is targets that were surveyed together.
type round struct {
	proven, faulty []*unit
	spared         map[*unit]Reason
}

// A step is the targets below a cursor.
type step struct {
	cursor  int64
	targets []*target
	round   *round // nil if they are yet to be proven
}

func (p *purger) purgeNodes(ctx context.Context) error {
	return p.purge(ctx, p.state().NodeLimit, func(window neo4jdb.Window) (targets []*target, err error) {
		err = p.source.NodesIn(ctx, window, neo4jdb.WithDegree, func(node *neo4jdb.Node) error {
			if node.Time.State == neo4jdb.Due && !node.Time.Dependent {
				targets = append(targets, nodeTarget(node))
			}
			return nil
		})
		return targets, err
	})
}

// purgeLinks deletes the relationships that are due by their own time, and counts those that stay with their ends.
func (p *purger) purgeLinks(ctx context.Context) error {
	state := p.state()
	if state.Report.Nodes.Kept == 0 && state.Report.DueByType == 0 {
		return nil
	}
	if state.LinkBudget == 0 {
		p.note(func(s *runState) {
			s.LinkBudget = s.Report.Relationships.Deleted + p.budget(s.Report.MatchedRelationships)
		})
	}
	limit, err := p.linkLimit(ctx)
	if err != nil {
		return err
	}
	return p.purge(ctx, limit, func(window neo4jdb.Window) (targets []*target, err error) {
		err = p.source.RelationshipsIn(ctx, window, 0, func(link *neo4jdb.Relationship) error {
			if link.Due() {
				targets = append(targets, &target{links: []*neo4jdb.Relationship{link}})
			}
			return nil
		})
		return targets, err
	})
}

func (p *purger) purge(ctx context.Context, limit int64, scan func(neo4jdb.Window) ([]*target, error)) error {
	state := p.state()
	p.Meter.Begin(string(state.Stage), state.Cursor, limit)
	p.trace(stepPurge)
	// An entity that is edited between its copy and its proof looks unproven.
	p.mayPostpone = func(reason Reason) bool {
		return reason == KeptBusy || reason == KeptChanging || reason == KeptUnproven
	}
	nodes, links := p.stepSize()
	steps := make(chan step)
	group, ahead := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(steps)
		return p.prepare(ahead, newWindows(state.Cursor, limit, nodes), links, scan, steps)
	})
	// The deleter has the outer context, so that a failure ahead of it does not cut its transaction short.
	group.Go(func() error { return p.consume(ctx, limit, steps) })
	if err := group.Wait(); err != nil {
		return err
	}
	return p.finishStage(ctx)
}

func (p *purger) fullSize() int { return min(batchNodes, p.copier.size) }

// stepSize is that of one transaction where there are dependents, whose relationships the scan does not count.
func (p *purger) stepSize() (nodes int, links int64) {
	if p.source.TakesAlong() {
		return p.fullSize(), batchLinks
	}
	return min(stepNodes, p.copier.size), stepLinks
}

// prepare cuts the scan into steps, and proves each while the one before is being deleted.
func (p *purger) prepare(ctx context.Context, w *windows, maxLinks int64, scan func(neo4jdb.Window) ([]*target, error), steps chan<- step) error {
	var pending []*target
	var links int64
	send := func(cursor int64) (err error) {
		next := step{cursor: cursor, targets: pending}
		if pending, links = nil, 0; len(next.targets) > 0 && !next.targets[0].strip {
			if next.round, err = p.prove(ctx, next.targets); err != nil {
				return err
			}
		}
		select {
		case steps <- next:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	for window, more := w.take(); more; window, more = w.take() {
		var targets []*target
		err := neo4jdb.Retry(ctx, func() (err error) {
			targets, err = scan(window)
			return err
		})
		w.found(window, int64(len(targets)))
		revisited := setOf(p.state().Revisit)
		targets = slices.DeleteFunc(targets, func(t *target) bool { return revisited[t.id()] })
		slices.SortFunc(targets, func(a, b *target) int { return cmp.Compare(a.id(), b.id()) })
		for i := 0; i < len(targets) && err == nil; i++ {
			degree := targets[i].degree()
			if len(pending) > 0 && (int64(len(pending)) >= w.size || links+degree > maxLinks || pending[0].strip || targets[i].strip) {
				err = send(targets[i].id())
			}
			pending, links = append(pending, targets[i]), links+degree
		}
		if err == nil && (len(pending) == 0 || int64(len(pending)) >= w.size || window.To == w.limit || p.stop.Err() != nil) {
			err = send(window.To)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *purger) consume(ctx context.Context, limit int64, steps <-chan step) (err error) {
	afterHub := false
	for next := range steps {
		if err := p.trail(ctx); err != nil {
			return err
		}
		p.tally, p.postponed = new(NewTally()), nil
		p.gone, p.going = p.going, map[int64]bool{}
		before := p.state().Report.Tally
		isHub := len(next.targets) > 0 && next.targets[0].strip
		if afterHub && !isHub { // too much has gone since this step was proven to keep a list of it
			if next.round, err = p.prove(ctx, next.targets); err != nil {
				return err
			}
		}
		if afterHub = isHub; isHub {
			err = p.purgeHub(ctx, next.targets[0].node)
		} else if next.round != nil {
			_, err = p.finish(ctx, next.round, p.delete)
		}
		if err != nil {
			return err
		}
		after := p.state().Report.Tally
		p.note(func(s *runState) {
			p.Meter.Advance(next.cursor-s.Cursor, after.Nodes.Seen+after.Relationships.Seen-before.Nodes.Seen-before.Relationships.Seen)
			s.Cursor = next.cursor
			p.closeStep(s)
		})
		if len(p.postponed) > 0 {
			p.lastHeadway = time.Now()
		}
		if p.stop.Err() != nil && next.cursor < limit {
			return context.Cause(p.stop)
		}
	}
	return nil
}

// closeStep counts what the step at hand has kept, and notes what it has put off.
func (p *purger) closeStep(s *runState) {
	s.Report.Add(p.tally)
	s.Revisit = append(s.Revisit, p.postponed...)
	s.Stripping = nil
}

// setAside counts the targets that the step at hand has kept, found gone or put off.
func (p *purger) setAside() int64 {
	return p.tally.Nodes.Seen + p.tally.Relationships.Seen + int64(len(p.postponed))
}

// prove sorts targets into those that the settings keep, those that the archive lacks, and those that may go.
func (p *purger) prove(ctx context.Context, targets []*target) (*round, error) {
	r := &round{spared: map[*unit]Reason{}}
	targets = slices.DeleteFunc(slices.Clone(targets), func(t *target) bool {
		stays := t.node == nil && t.links[0].Time.State != neo4jdb.Due
		if stays {
			r.spared[&unit{target: t}] = KeptWithEnds
		}
		return stays
	})
	d, err := p.compile(ctx, targets)
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		u := d.unitOf(t)
		if reason := u.spared(p.Settings.CutLinks); reason != "" {
			r.spared[u] = reason
		} else if d.findFaults(u); len(u.faults) > 0 || len(u.members)+len(u.attached) == 0 {
			r.faulty = append(r.faulty, u)
		} else {
			r.proven = append(r.proven, u)
		}
	}
	return r, nil
}

// finish acts on the proven units, and copies and proves the others again, until each is done with or kept. act
// returns the units that it found changed. finish reports whether it kept none.
func (p *purger) finish(ctx context.Context, r *round, act func(context.Context, []*unit) ([]*unit, error)) (bool, error) {
	before := p.setAside()
	for {
		for u, reason := range r.spared {
			p.keep(u, reason, "")
		}
		changed, err := act(ctx, r.proven)
		if err != nil {
			return false, err
		}
		targets, err := p.catchUp(ctx, slices.Concat(p.within(r.faulty, KeptUnproven), p.within(changed, KeptChanging)))
		if err != nil || len(targets) == 0 {
			return before == p.setAside(), err
		}
		if r, err = p.prove(ctx, targets); err != nil {
			return false, err
		}
	}
}

// within returns the units that have a round left, and keeps the others.
func (p *purger) within(units []*unit, reason Reason) []*unit {
	return slices.DeleteFunc(units, func(u *unit) bool {
		switch {
		case u.rounds < maxRounds:
			return false
		case slices.ContainsFunc(u.faults, func(e element) bool { return slices.Contains(u.renewed, e) }):
			p.keep(u, reason, "")
		default: // each round brought something new
			p.keep(u, KeptChanging, "")
		}
		return true
	})
}

// keep counts a unit as kept, with the dependents that stay with their owner. If the reason may pass, it puts the unit
// off to the end of the stage instead.
func (p *purger) keep(u *unit, reason Reason, detail string) {
	if p.mayPostpone(reason) && len(p.state().Revisit)+len(p.postponed) < maxPostponed {
		p.postponed = append(p.postponed, u.id())
		return
	}
	for _, dependent := range u.members[min(1, len(u.members)):] {
		p.tally.keep(nodeShelf(dependent.Node), dependent.ID, reason, detail)
	}
	p.tally.keep(u.shelf(), u.id(), reason, detail)
}
