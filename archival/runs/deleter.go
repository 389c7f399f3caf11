package runs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

const (
	// maxTries is how often one unit is tried while other transactions are in the way.
	maxTries = 5
	// maxRefused units in a row say that the fault is the server's, and not theirs.
	maxRefused = 50
)

// delete deletes the units that fit the budget, and returns those that had changed.
func (p *purger) delete(ctx context.Context, units []*unit) ([]*unit, error) {
	state := p.state()
	nodes, links := state.NodeBudget-state.Report.Nodes.Deleted, state.LinkBudget-state.Report.Relationships.Deleted
	units = slices.DeleteFunc(units, func(u *unit) bool {
		left, cost := &nodes, int64(len(u.members))
		if u.node == nil {
			left, cost = &links, 1
		}
		if cost > *left {
			p.keep(u, KeptOverBudget, "")
			return true
		}
		*left -= cost
		return false
	})
	var changed []*unit
	for len(units) > 0 {
		count, links := 1, len(units[0].attached)
		for ; count < min(len(units), p.size) && links+len(units[count].attached) <= batchLinks; count++ {
			links += len(units[count].attached)
		}
		more, err := p.deleteOrHalve(ctx, units[:count], 1)
		if err != nil {
			return nil, err
		}
		changed, units = append(changed, more...), units[count:]
	}
	return changed, nil
}

// deleteOrHalve halves a transaction that fails, until the unit at fault stands alone and can be kept.
func (p *purger) deleteOrHalve(ctx context.Context, units []*unit, try int) ([]*unit, error) {
	if len(units) == 0 {
		return nil, nil
	}
	var changed []*unit
	err := neo4jdb.RetryUnreachable(ctx, func() (err error) {
		changed, err = p.transact(ctx, units)
		return err
	})
	busy := neo4jdb.Failed(err, neo4jdb.Contended) || errors.Is(err, ErrLapsed)
	tooBig := neo4jdb.Failed(err, neo4jdb.TooBig)
	if !busy && !tooBig && !neo4jdb.Failed(err, neo4jdb.Refused) {
		return changed, err
	}
	slog.Debug("a batch was not deleted", "units", len(units), "error", err)
	if tooBig {
		p.size = max(1, min(p.size, len(units)/2))
	}
	if failure, ok := errors.AsType[*neo4jdb.Error](err); ok && failure.Blockage != nil {
		free, err := p.setAsideBlocked(ctx, units, failure)
		if err != nil {
			return nil, err
		}
		if len(free) < len(units) {
			return p.deleteOrHalve(ctx, free, 1)
		}
	}
	switch u := units[0]; {
	case len(units) > 1:
		return p.deleteInTurn(ctx, units[:len(units)/2], units[len(units)/2:])
	case busy && try < maxTries:
		if err := pause(ctx, time.Duration(try*try)*20*time.Millisecond); err != nil {
			return nil, err
		}
		return p.deleteOrHalve(ctx, units, try+1)
	case busy:
		p.keep(u, KeptBusy, err.Error())
	case tooBig && len(u.members) == 1 && len(u.attached) > 1:
		return p.deleteInParts(ctx, u)
	case p.refused >= maxRefused:
		return nil, fmt.Errorf("delete from the source: %w", err)
	default:
		p.refused++
		p.keep(u, KeptFailed, err.Error())
	}
	return nil, nil
}

// setAsideBlocked takes out the units that need a lock for which a transaction has waited in vain, and returns the rest.
func (p *purger) setAsideBlocked(ctx context.Context, units []*unit, failure *neo4jdb.Error) ([]*unit, error) {
	p.lockHolders = failure.Blockage.By
	p.wait.forLocks(p.lockHolders)
	locked, err := p.lockedAround(ctx, units, failure.Blockage.On)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool {
		blocked := len(units) == 1 || slices.ContainsFunc(u.elements(), func(e element) bool { return locked[e] })
		if blocked {
			p.keep(u, KeptBusy, failure.Error())
		}
		return blocked
	}), nil
}

// lockedAround returns the entities that cannot go while a lock is held. If the lock is on a relationship outside the
// batch, those include both of its ends.
func (p *purger) lockedAround(ctx context.Context, units []*unit, lock *neo4jdb.Resource) (map[element]bool, error) {
	if lock == nil {
		return nil, nil
	}
	e := element{lock.Relationship, lock.ID}
	locked := map[element]bool{e: true}
	if !e.link || slices.ContainsFunc(units, func(u *unit) bool { return slices.Contains(u.elements(), e) }) {
		return locked, nil
	}
	return locked, neo4jdb.Retry(ctx, func() error {
		return p.source.Relationships(ctx, []int64{e.id}, 0, func(link *neo4jdb.Relationship) error {
			locked[element{id: link.Start.ID}] = true
			locked[element{id: link.End.ID}] = true
			return nil
		})
	})
}

func (p *purger) deleteInTurn(ctx context.Context, first, second []*unit) ([]*unit, error) {
	changed, err := p.deleteOrHalve(ctx, first, 1)
	if err != nil {
		return nil, err
	}
	more, err := p.deleteOrHalve(ctx, second, 1)
	return slices.Concat(changed, more), err
}

// deleteInParts strips a node of half of its relationships first, where they are few but large.
func (p *purger) deleteInParts(ctx context.Context, u *unit) ([]*unit, error) {
	half, kept := len(u.attached)/2, p.setAside()
	part := &unit{target: &target{node: u.node, strip: true}, members: u.members, attached: u.attached[:half]}
	changed, err := p.deleteOrHalve(ctx, []*unit{part}, 1)
	switch {
	case err != nil || p.setAside() > kept:
		return nil, err
	case len(changed) > 0:
		u.faults = part.faults
		return []*unit{u}, nil
	}
	u.attached = u.attached[half:]
	return p.deleteOrHalve(ctx, []*unit{u}, 1)
}
