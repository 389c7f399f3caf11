package copier

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/scan"
)

// round returns the round of the context that the run is in.
func (c *Copier) round() neo4jdb.ContextRound {
	round := c.Session.ArchiveState().Context
	round.LeaveOut = c.Drafter.LeaveOut
	return round
}

// CopyContextNodes copies the nodes of the run's round, from its cursor on.
func (c *Copier) CopyContextNodes(ctx, stop context.Context) error {
	state := c.Session.ArchiveState()
	// Nodes that are newer than the run count too, since their relationships will be read.
	limit, err := c.Source.NodeIDLimit(ctx)
	if err != nil {
		return err
	}
	round := c.round()
	selection := c.Selection.OnlyContext(round)

	copyWindow := func(ctx context.Context, window neo4jdb.Window, tally *runs.Tally) error {
		read := func(visit func(*neo4jdb.Node) error) error {
			return selection.NodesIn(ctx, window, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
				if !round.HoldsNode(node) {
					return nil
				}
				tally.Context.Count(node.IndexKey(), 1)
				if c.Writer.Holders.IsConfirmed(format.KindNode, node.ID) {
					return nil // It was copied as the end of a relationship.
				}
				return visit(node)
			})
		}
		return c.copyNodes(ctx, read, func(copied result) { countContextResult(tally, copied) })
	}
	return c.runStage(ctx, stop, scan.Nodes(state.Cursor(), limit, c.Throttle.BatchSize), copyWindow)
}

func countContextResult(tally *runs.Tally, copied result) {
	if copied.failure == nil {
		return
	}
	tally.Context.Count(copied.key, -1)
	if !copied.hasVanished() {
		tally.Context.NotArchivable++
		tally.Name(runs.ProblemWith(copied.key, copied.id, runs.ContextNotArchivable, copied.failure.Error()))
	}
}

// linkedSets returns the label sets that are known to be linked to due data.
func (c *Copier) linkedSets() (linked format.LabelSets) {
	c.Session.Read(func(control *runs.Control) { linked = control.LinkedSets })
	return linked
}

// noteLinkedSets adds the label sets of the context nodes among the items, so that a later round reads them whole.
func (c *Copier) noteLinkedSets(nodes []*Item) {
	linked := c.linkedSets()
	grew := false
	for _, node := range nodes {
		if node.Context && node.IsKnown() && !linked.Has(node.Labels) {
			linked = linked.With(node.Labels)
			grew = true
		}
	}
	if grew {
		c.Session.SaveSoon(func(control *runs.Control) { control.LinkedSets = control.LinkedSets.Union(linked) })
	}
}
