package purge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/sleep"
)

const (
	// maxTries is how often one group is tried while other transactions are in the way.
	maxTries = 5
	// busyPause lies before the second try, and grows with the square of the tries.
	busyPause = 20 * time.Millisecond
	// maxRefusedInARow groups that Neo4j will not delete say that the fault is the server's, and not theirs.
	maxRefusedInARow = 50
)

// deleteGroups takes proven groups through the first step, batch by batch. It returns those that had changed.
func (p *Purger) deleteGroups(ctx context.Context, groups []*group) (changed []*group, err error) {
	groups = p.withinBudget(groups)
	for len(groups) > 0 {
		size := fitInBatch(groups, p.batchSize, func(g *group) int64 { return int64(len(g.relationships)) })
		more, err := p.deleteBatch(ctx, groups[:size], 1)
		if err != nil {
			return nil, err
		}
		changed = append(changed, more...)
		groups = groups[size:]
	}
	return changed, nil
}

// fitInBatch says how many of the first items fit in one batch. That is one at least, and at most maxItems.
func fitInBatch[T any](items []T, maxItems int, relationshipsOf func(T) int64) int {
	size := 1
	relationships := relationshipsOf(items[0])
	for size < min(len(items), maxItems) {
		relationships += relationshipsOf(items[size])
		if relationships > MaxBatchRelationships {
			break
		}
		size++
	}
	return size
}

// withinBudget returns the groups that the percentage guard still allows for, and keeps the others.
func (p *Purger) withinBudget(groups []*group) (allowed []*group) {
	state := p.state()
	nodesLeft := state.NodeBudget - state.Report.Nodes.Deleted
	relationshipsLeft := state.RelationshipBudget - state.Report.Relationships.Deleted
	for _, g := range groups {
		nodes := int64(len(g.nodes))
		switch {
		case g.candidate.isRelationship() && relationshipsLeft > 0:
			relationshipsLeft--
			allowed = append(allowed, g)
		case !g.candidate.isRelationship() && nodesLeft >= nodes:
			nodesLeft -= nodes
			allowed = append(allowed, g)
		default:
			p.keepOrPostpone(g, runs.KeptOverBudget, "")
		}
	}
	return allowed
}

// deleteBatch tries the groups in one transaction. If that fails, it halves them, until the group at fault stands alone
// and can be kept. It returns the groups that had changed.
func (p *Purger) deleteBatch(ctx context.Context, groups []*group, try int) (changed []*group, err error) {
	if len(groups) == 0 {
		return nil, nil
	}
	failure := neo4jdb.RetryUnreachable(ctx, func() (err error) {
		changed, err = p.hideGroups(ctx, groups)
		return err
	})
	if !isTransactionFailure(failure) {
		return changed, failure
	}
	slog.Debug("a batch was not deleted", "units", len(groups), "error", failure)
	if neo4jdb.Failed(failure, neo4jdb.TooBig) {
		p.batchSize = max(1, min(p.batchSize, len(groups)/2))
	}
	free, err := p.keepBlocked(ctx, groups, failure)
	switch {
	case err != nil:
		return nil, err
	case len(free) < len(groups):
		return p.deleteBatch(ctx, free, 1)
	case len(groups) > 1:
		return p.deleteHalves(ctx, groups)
	}
	return p.retryOrKeep(ctx, groups[0], failure, try)
}

func (p *Purger) deleteHalves(ctx context.Context, groups []*group) (changed []*group, err error) {
	half := len(groups) / 2
	changed, err = p.deleteBatch(ctx, groups[:half], 1)
	if err != nil {
		return nil, err
	}
	more, err := p.deleteBatch(ctx, groups[half:], 1)
	return slices.Concat(changed, more), err
}

// retryOrKeep decides on a group whose transaction has failed although it was alone in it.
func (p *Purger) retryOrKeep(ctx context.Context, g *group, failure error, try int) (changed []*group, err error) {
	busy := neo4jdb.Failed(failure, neo4jdb.Contended) || errors.Is(failure, runs.ErrLapsed)
	divisible := len(g.nodes) == 1 && len(g.relationships) > 1
	switch {
	case busy && try < maxTries:
		if err := sleep.For(ctx, time.Duration(try*try)*busyPause); err != nil {
			return nil, err
		}
		return p.deleteBatch(ctx, []*group{g}, try+1)
	case busy:
		p.keepOrPostpone(g, runs.KeptBusy, failure.Error())
	case neo4jdb.Failed(failure, neo4jdb.TooBig) && divisible:
		return p.deleteInTwoParts(ctx, g)
	case p.refusedInARow >= maxRefusedInARow:
		return nil, fmt.Errorf("delete from the source: %w", failure)
	default:
		p.refusedInARow++
		p.keepOrPostpone(g, runs.KeptFailed, failure.Error())
	}
	return nil, nil
}

// deleteInTwoParts first takes half of a node's relationships, where they are few but too large for one transaction.
func (p *Purger) deleteInTwoParts(ctx context.Context, g *group) (changed []*group, err error) {
	half := len(g.relationships) / 2
	part := &group{
		candidate:     &candidate{node: g.candidate.node, partial: true},
		nodes:         g.nodes,
		relationships: g.relationships[:half],
	}
	notDeletedBefore := p.outcome.notDeleted()
	changed, err = p.deleteBatch(ctx, []*group{part}, 1)
	if err != nil {
		return nil, err
	}
	if p.outcome.notDeleted() > notDeletedBefore {
		return nil, nil // Keeping the part has counted the node.
	}
	if len(changed) > 0 {
		g.mismatches = part.mismatches
		return []*group{g}, nil
	}
	g.relationships = g.relationships[half:]
	return p.deleteBatch(ctx, []*group{g}, 1)
}

// keepBlocked looks whether a transaction has failed because it waited too long for a lock. If so, it keeps the groups
// that need that lock. It returns the rest.
func (p *Purger) keepBlocked(ctx context.Context, groups []*group, failure error) (free []*group, err error) {
	blocked, ok := errors.AsType[*neo4jdb.Error](failure)
	if !ok || blocked.Blockage == nil {
		return groups, nil
	}
	p.lockOwners = blocked.Blockage.By
	p.notice.ForLocks(p.lockOwners)
	locked, err := p.lockedElements(ctx, groups, blocked.Blockage)
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		needsLock := slices.ContainsFunc(g.elements(), func(element neo4jdb.Element) bool { return locked[element] })
		if needsLock || len(groups) == 1 {
			p.keepOrPostpone(g, runs.KeptBusy, blocked.Error())
		} else {
			free = append(free, g)
		}
	}
	return free, nil
}

// lockedElements returns what cannot go while another transaction has a lock. If the lock is on a relationship outside
// the batch, that includes both of its ends.
func (p *Purger) lockedElements(
	ctx context.Context, groups []*group, blockage *neo4jdb.Blockage,
) (map[neo4jdb.Element]bool, error) {
	if blockage.On == nil {
		return nil, nil
	}
	element := *blockage.On
	locked := map[neo4jdb.Element]bool{element: true}
	inBatch := slices.ContainsFunc(groups, func(g *group) bool { return slices.Contains(g.elements(), element) })
	if !element.Relationship || inBatch {
		return locked, nil
	}
	return locked, neo4jdb.Retry(ctx, func() error {
		return p.Selection.Relationships(ctx, []int64{element.ID}, 0, func(live *neo4jdb.Relationship) error {
			locked[neo4jdb.NodeElement(live.Start.ID)] = true
			locked[neo4jdb.NodeElement(live.End.ID)] = true
			return nil
		})
	})
}
