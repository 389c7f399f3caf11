package purge

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// secondLookTimeout bounds how long a resumed run looks for newer data at a node that is partly deleted. A whole
// search could take all of each run's time.
const secondLookTimeout = 2 * time.Second

// proveDenseNode proves every relationship of a node, part by part, and deletes none. It goes on from where an earlier
// process stopped. That is safe because each part is proven once more before it is deleted.
func (p *Purger) proveDenseNode(ctx context.Context, node *neo4jdb.Node) error {
	state := p.state()
	if state.PartlyDeleted != nil && *state.PartlyDeleted == node.ID {
		// It was proven before it lost its first part.
		brief, cancel := context.WithTimeout(p.Stop, secondLookTimeout)
		defer cancel()
		return p.keepIfNearNewerData(ctx, brief, node)
	}
	if state.Proven != nil && state.Proven.Node == node.ID {
		if err := p.proveParts(ctx, node, *state.Proven); err != nil {
			return err
		}
		// The parts that were proven on earlier nights may lead to newer data by now.
		return p.keepIfNearNewerData(ctx, p.Stop, node)
	}
	if err := p.keepIfNearNewerData(ctx, p.Stop, node); err != nil {
		return err
	}
	return p.proveParts(ctx, node, neo4jdb.Cursor{Node: node.ID})
}

// proveParts proves the relationships from a cursor on. It proves one part even if the run was told to stop.
func (p *Purger) proveParts(ctx context.Context, node *neo4jdb.Node, from neo4jdb.Cursor) error {
	doNothing := func(context.Context, []*group) ([]*group, error) { return nil, nil }
	pages := p.Source.RelationshipsAround(from, node.Degree)
	for {
		ids, err := pages.Next(ctx, MaxBatchRelationships)
		if err != nil {
			return err
		}
		part, err := p.readPart(ctx, node, ids)
		if err != nil {
			return err
		}
		if err := p.applyToPart(ctx, part, doNothing); err != nil || pages.Done() {
			return err
		}
		p.Session.ChangeArchiveState(func(state *runs.ArchiveState) { state.Proven = new(pages.Cursor()) })
		if cause := p.stopped(); cause != nil {
			return cause
		}
	}
}

// readPart reads those of the relationships that the node still has.
func (p *Purger) readPart(ctx context.Context, node *neo4jdb.Node, ids []int64) (*candidate, error) {
	part := &candidate{node: node, partial: true}
	return part, neo4jdb.Retry(ctx, func() error {
		part.relationships = nil
		return p.Selection.Relationships(ctx, ids, 0, func(live *neo4jdb.Relationship) error {
			if live.Start.ID == node.ID || live.End.ID == node.ID {
				part.relationships = append(part.relationships, live)
			}
			return nil
		})
	})
}

// keepIfNearNewerData looks for the usual reason to keep a dense node, which is far cheaper to find than a proof. It
// gives up, without an error, when searchLimit ends. A newer neighbour that it has missed is found when that part is to
// be deleted, and the node then gets its relationships back.
func (p *Purger) keepIfNearNewerData(ctx, searchLimit context.Context, node *neo4jdb.Node) error {
	if !p.keepsNewerRelationships() || searchLimit.Err() != nil {
		return nil
	}
	search, endSearch := context.WithCancel(ctx)
	defer endSearch()
	defer context.AfterFunc(searchLimit, endSearch)()

	found := false
	look := func(live *neo4jdb.Relationship) error {
		if live.KeepsDueNodes() {
			found = true
			endSearch()
		}
		return nil
	}
	err := neo4jdb.Retry(search, func() error {
		return p.Selection.AllRelationshipsOf(search, node.ID, neo4jdb.WithEndTimes, look)
	})
	switch {
	case found:
		p.keepCandidate(&candidate{node: node, partial: true}, runs.KeptByNewerData)
		return errDenseNodeKept
	case searchLimit.Err() != nil:
		return nil
	}
	return err
}
