package purge

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// Leftovers are hidden nodes, and live nodes that lack relationships. The next purge finishes them first.

// HasLeftovers reports whether a purge of this archive has left any in the source.
func HasLeftovers(
	ctx context.Context, source *neo4jdb.Database, archive format.Names, control *runs.Control,
) (bool, error) {
	found := len(control.Detached) > 0
	err := neo4jdb.Retry(ctx, func() error {
		return source.EachHidden(ctx, archive, func(_ int64, batch string) {
			// A node without its note can be this archive's only if some run of it may have left hidden nodes.
			if batch != "" || control.HiddenSince != 0 {
				found = true
			}
		})
	})
	return found, err
}

// OnlyReportLeftovers is for a run that must not write to the source. It reports what earlier purges have left.
func (p *Purger) OnlyReportLeftovers(ctx context.Context) error {
	p.hidden.incomplete = true
	return p.reportLeftovers(ctx)
}

// reportLeftovers puts the hidden and the detached nodes into the report of a run that is over.
func (p *Purger) reportLeftovers(ctx context.Context) error {
	if err := p.reportHidden(ctx); err != nil {
		return err
	}
	p.Session.SaveSoon(func(c *runs.Control) {
		for id := range c.Detached {
			problem := runs.Problem{Reason: runs.LacksRelationships, Kind: format.KindNode, ID: id}
			c.Archiving.Report.CountNotPutBack(problem)
		}
	})
	return nil
}

// reportHidden notes how many nodes are still hidden, and what they wait for.
func (p *Purger) reportHidden(ctx context.Context) error {
	hidden, err := p.countHidden(ctx)
	if err != nil {
		return err
	}
	p.Session.SaveSoon(func(c *runs.Control) {
		report := &c.Archiving.Report
		report.Hidden = hidden
		if awaited := p.hidden.awaited(); len(awaited) > 0 {
			report.HiddenFor = neo4jdb.NameBlockers(awaited)
		}
		if hidden == 0 && c.Archiving.Open == nil { // An open batch may yet hide some.
			c.HiddenSince = 0
		}
	})
	return nil
}

func (p *Purger) countHidden(ctx context.Context) (count int64, err error) {
	if !p.hidden.incomplete {
		for _, batch := range p.hidden.batches {
			count += int64(len(batch.digests))
		}
		return count, nil
	}
	err = neo4jdb.Retry(ctx, func() error {
		count = 0
		return p.Source.EachHidden(ctx, p.archive.Names(), func(int64, string) { count++ })
	})
	return count, err
}
