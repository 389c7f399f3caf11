package purge

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// readBack fetches the holder of each of these ids, and computes its digest anew. An id without one is left out.
func (p *Purger) readBack(
	ctx context.Context, view holders.View, kind format.Kind, ids []int64,
) (map[int64]archivedCopy, error) {
	occupancies, err := view.At(ctx, kind, ids)
	if err != nil {
		return nil, err
	}
	held := make([]format.Header, 0, len(ids))
	for _, id := range ids {
		if holder := occupancies[id].Holder; !holder.IsZero() {
			held = append(held, holder)
		}
	}

	protected, err := p.Protection.Among(ctx, kind, held)
	if err != nil {
		return nil, err
	}
	copies := make(map[int64]archivedCopy, len(held))
	for _, holder := range held {
		copies[holder.Source.ID] = archivedCopy{protected: protected[holder.Entity]}
	}

	documents, err := p.archive.ReadBack(ctx, kind, archival.RefsOf(held))
	for i, document := range documents {
		if id := document.Source.ID; document.Header == occupancies[id].Holder {
			copies[id] = archivedCopy{document: &documents[i], protected: copies[id].protected}
		}
	}
	return copies, err
}

// findStrangers marks the neighbours that are not the archived nodes whose ids they have. A neighbour may differ from
// its document, since it stays. Those that do are few, so they are read again here, with their content.
func (p *Purger) findStrangers(ctx context.Context, e *evidence) error {
	const atOnce = 100
	var differing []format.Ref
	for _, node := range e.nodes {
		node.isStranger = !node.live.IsZero() && node.document != nil && node.live.Digest != node.document.Digest
		if node.isStranger {
			differing = append(differing, node.document.Ref())
		}
	}

	for refs := range slices.Chunk(differing, atOnce) {
		versions, err := p.archive.IntactVersions(ctx, format.KindNode, refs)
		if err != nil {
			return err
		}
		archived := map[int64]identity.Archived{}
		for i, version := range versions {
			archived[version.Source.ID] = identity.Archived{Document: &versions[i].Document}
		}
		compare := func(live *neo4jdb.Node) error {
			draft, unfit := p.Copier.Drafter.Node(live)
			if unfit != nil {
				return nil //nolint:nilerr // It stays a stranger, and the copy that follows names the cause.
			}
			verdict, err := p.Copier.Writer.Judge.Compare(ctx, archived[live.ID], draft)
			e.nodes[live.ID].isStranger = !verdict.IsSame()
			return err
		}
		ids := slices.Sorted(maps.Keys(archived))
		if err := p.Selection.Nodes(ctx, ids, neo4jdb.WithProperties, compare); err != nil {
			return err
		}
	}
	return nil
}
