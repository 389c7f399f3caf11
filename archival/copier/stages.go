package copier

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/scan"
)

// CopyDueNodes is the first stage of the session's archive run, from its cursor on. When stop ends, it finishes the
// windows that it has begun and returns the cause. So do the other stages.
func (c *Copier) CopyDueNodes(ctx, stop context.Context) error {
	state := c.Session.ArchiveState()
	windows := scan.Nodes(state.Cursor(), state.NodeLimit, c.Throttle.BatchSize)
	return c.runStage(ctx, stop, windows, c.copyNodeWindow)
}

// CopyRelationships copies those of the run's round of the context and, unless it has done so before, those that are
// due. It also copies the ends that the archive lacks.
func (c *Copier) CopyRelationships(ctx, stop context.Context) error {
	state := c.Session.ArchiveState()
	if state.Report.Nodes.Due == 0 && !c.Selection.HasTypeRules() {
		return nil
	}
	windows, err := scan.Relationships(ctx, c.Source, state.Cursor(), c.Throttle.BatchSize)
	if err != nil {
		return err
	}

	wanted := relationshipScan{Copier: c, round: c.round(), withDue: !state.DueRelationshipsCopied}
	wanted.selection = c.Selection.OnlyContext(wanted.round)
	if wanted.withDue {
		wanted.selection = c.Selection.AlsoContext(wanted.round)
	}
	return c.runStage(ctx, stop, windows, wanted.copyWindow)
}

func (c *Copier) runStage(
	ctx, stop context.Context, windows *scan.Windows,
	copyWindow func(context.Context, neo4jdb.Window, *runs.Tally) error,
) error {
	work := func(ctx context.Context, window neo4jdb.Window) (*runs.Tally, int64, error) {
		tally := runs.NewTally()
		err := copyWindow(ctx, window, &tally)
		return &tally, tally.Due() + tally.Context.Total(), err
	}
	advance := func(window neo4jdb.Window, tally *runs.Tally) {
		c.Session.ChangeArchiveState(func(state *runs.ArchiveState) {
			c.Session.Meter.Advance(window.To.Node-state.NodeCursor, tally.Due()+tally.Context.Total())
			state.SetCursor(window.To)
			state.Report.Add(tally)
		})
	}
	state := c.Session.ArchiveState()
	c.Session.Meter.Begin(string(state.Stage), state.NodeCursor, windows.Limit())
	return scan.InParallel(ctx, stop, windows, work, advance)
}

func (c *Copier) copyNodeWindow(ctx context.Context, window neo4jdb.Window, tally *runs.Tally) error {
	const detail = neo4jdb.WithProperties | neo4jdb.WithExempt
	expiredBefore := c.expiredBefore()
	readDue := func(visit func(*neo4jdb.Node) error) error {
		return c.Selection.NodesIn(ctx, window, detail, func(node *neo4jdb.Node) error {
			tally.CountTime(node.IndexKey(), node.ID, node.Time)
			if node.Time.Exempt {
				tally.CountExempt(format.LabelName(node.Label), node.Time.InZone())
			}
			if node.Time.State != neo4jdb.Due {
				return nil
			}
			if hasExpired(node.Time, expiredBefore) {
				tally.Count(node.IndexKey(), runs.Counts{Due: 1, Expired: 1})
				return nil
			}
			return visit(node)
		})
	}
	return c.copyNodes(ctx, readDue, func(copied result) { countResult(tally, copied) })
}

// A relationshipScan says which relationships a stage copies.
type relationshipScan struct {
	*Copier
	selection *neo4jdb.Selection
	round     neo4jdb.ContextRound
	withDue   bool
}

func (s relationshipScan) copyWindow(ctx context.Context, window neo4jdb.Window, tally *runs.Tally) error {
	detail := neo4jdb.WithProperties
	if !s.round.Sets.IsZero() {
		detail |= neo4jdb.WithEndLabels
	}
	expiredBefore := s.expiredBefore()
	read := func(visit func(*neo4jdb.Relationship) error) error {
		return s.selection.RelationshipsIn(ctx, window, detail, func(live *neo4jdb.Relationship) error {
			if s.withDue {
				tally.CountTime(live.IndexKey(), live.ID, live.Time)
			}
			switch {
			case s.withDue && live.Due() && relationshipHasExpired(live, expiredBefore):
				tally.Count(live.IndexKey(), runs.Counts{Due: 1, Expired: 1})
				return nil
			case s.withDue && live.Due():
			case s.round.HoldsRelationship(live):
				tally.Context.Count(live.IndexKey(), 1)
			default:
				return nil
			}
			return visit(live)
		})
	}
	return s.copyRelationships(ctx, read, func(copied result) {
		if copied.isContext {
			countContextResult(tally, copied)
		} else {
			countResult(tally, copied)
		}
	})
}

func countResult(tally *runs.Tally, copied result) {
	switch {
	case copied.hasVanished(): // It no longer exists, and so is not due.
	case copied.failure != nil:
		tally.Count(copied.key, runs.Counts{Due: 1, NotArchivable: 1})
		tally.Name(runs.ProblemWith(copied.key, copied.id, runs.KeptNotArchivable, copied.failure.Error()))
	case copied.item.Written:
		tally.Count(copied.key, runs.Counts{Due: 1, Written: 1})
	default:
		tally.Count(copied.key, runs.Counts{Due: 1, Unchanged: 1})
	}
}
