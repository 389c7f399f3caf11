package copier

import (
	"context"
	"errors"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/scan"
)

// CopyDueNodes is the first stage of the session's archive run, from its cursor on. When stop ends, it finishes the
// windows that it has begun and returns the cause.
func (c *Copier) CopyDueNodes(ctx, stop context.Context, session *runs.Session) error {
	state := session.ArchiveState()
	windows := scan.Nodes(state.Cursor(), state.NodeLimit, c.Throttle.BatchSize)
	return c.runStage(ctx, stop, session, windows, c.copyNodeWindow)
}

// CopyDueRelationships is the second stage. It also copies the neighbours on which those relationships end.
func (c *Copier) CopyDueRelationships(ctx, stop context.Context, session *runs.Session) error {
	state := session.ArchiveState()
	if state.Report.Nodes.Due == 0 && !c.Selection.HasTypeRules() {
		return nil
	}
	windows, err := scan.Relationships(ctx, c.Source, state.Cursor(), c.Throttle.BatchSize)
	if err != nil {
		return err
	}
	// A purge may follow, and has better use for the cache's memory.
	defer func() { c.ends = newEndCache(c.store) }()
	return c.runStage(ctx, stop, session, windows, c.copyRelationshipWindow)
}

func (c *Copier) runStage(
	ctx, stop context.Context, session *runs.Session, windows *scan.Windows,
	copyWindow func(context.Context, neo4jdb.Window, *runs.Tally) error,
) error {
	work := func(ctx context.Context, window neo4jdb.Window) (*runs.Tally, int64, error) {
		tally := runs.NewTally()
		err := copyWindow(ctx, window, &tally)
		if neo4jdb.Failed(err, neo4jdb.Unreachable, neo4jdb.Contended) {
			// The next try must see what this one wrote, in case the application has edited that since.
			if err := session.Archive.Refresh(ctx); err != nil {
				return nil, 0, err
			}
		}
		return &tally, tally.Due(), err
	}
	advance := func(window neo4jdb.Window, tally *runs.Tally) {
		session.ChangeArchiveState(func(state *runs.ArchiveState) {
			session.Meter.Advance(window.To.Node-state.NodeCursor, tally.Due())
			state.SetCursor(window.To)
			state.Report.Add(tally)
		})
	}
	state := session.ArchiveState()
	session.Meter.Begin(string(state.Stage), state.NodeCursor, windows.Limit())
	return scan.InParallel(ctx, stop, windows, work, advance)
}

func (c *Copier) copyNodeWindow(ctx context.Context, window neo4jdb.Window, tally *runs.Tally) error {
	if err := c.Selection.ExemptNodesIn(ctx, window, tally.CountExempt); err != nil {
		return err
	}
	readDue := func(visit func(*neo4jdb.Node) error) error {
		return c.Selection.NodesIn(ctx, window, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
			tally.CountTime(node.IndexKey(), node.ID, node.Time)
			if node.Time.State != neo4jdb.Due {
				return nil
			}
			return visit(node)
		})
	}
	return c.copyNodes(ctx, readDue, func(copied result) { countResult(tally, copied) })
}

func (c *Copier) copyRelationshipWindow(ctx context.Context, window neo4jdb.Window, tally *runs.Tally) error {
	readDue := func(visit func(*neo4jdb.Relationship) error) error {
		return c.Selection.RelationshipsIn(ctx, window, neo4jdb.WithProperties, func(live *neo4jdb.Relationship) error {
			tally.CountTime(live.IndexKey(), live.ID, live.Time)
			if !live.Due() {
				return nil
			}
			return visit(live)
		})
	}
	return c.copyRelationships(ctx, readDue, func(copied result) { countResult(tally, copied) })
}

func countResult(tally *runs.Tally, copied result) {
	switch {
	case errors.Is(copied.failure, errVanished): // It no longer exists, and so is not due.
	case copied.failure != nil:
		tally.Count(copied.key, runs.Counts{Due: 1, NotArchivable: 1})
		tally.Name(runs.ProblemWith(copied.key, copied.id, runs.KeptNotArchivable, copied.failure.Error()))
	case copied.item.Written:
		tally.Count(copied.key, runs.Counts{Due: 1, Written: 1})
	default:
		tally.Count(copied.key, runs.Counts{Due: 1, Unchanged: 1})
	}
}
