package purge

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Cover knows what the last backup of the archive holds. Package backup implements it.
type Cover interface {
	// IsBackedUp reports whether a version that the archive has is in that backup too.
	IsBackedUp(format.Header) bool
	// Renew takes another backup.
	Renew(context.Context) error
}

// findUnbacked returns the groups that are proven by a document which the backup lacks.
func (p *Purger) findUnbacked(ctx context.Context, e *evidence, proven []*group) (map[*group]bool, error) {
	if p.Cover == nil {
		return nil, nil
	}
	unbackedEnds, err := p.findUnbackedEnds(ctx, e)
	if err != nil {
		return nil, err
	}
	lacksNode := func(node *nodeEvidence) bool { return !p.Cover.IsBackedUp(node.document.Header) }
	lacksRelationship := func(r *relationshipEvidence) bool {
		return !p.Cover.IsBackedUp(r.document.Header) || unbackedEnds[r.Start.ID] || unbackedEnds[r.End.ID]
	}
	unbacked := map[*group]bool{}
	for _, g := range proven {
		unbacked[g] = slices.ContainsFunc(g.nodes, lacksNode) || slices.ContainsFunc(g.relationships, lacksRelationship)
	}
	return unbacked, nil
}

// findUnbackedEnds returns the ids of the nodes that cannot serve as the end of a relationship in the backup. An end is
// not deleted, so its last version there will do, if that is intact. Otherwise one edit of a hub would keep every node
// around it, night after night.
func (p *Purger) findUnbackedEnds(ctx context.Context, e *evidence) (map[int64]bool, error) {
	unbacked := map[int64]bool{}
	ids := map[format.Entity]int64{}
	var entities []format.Entity
	for id, node := range e.nodes {
		if node.document != nil && !p.Cover.IsBackedUp(node.document.Header) {
			unbacked[id] = true
			ids[node.document.Entity] = id
			entities = append(entities, node.document.Entity)
		}
	}
	if len(entities) == 0 {
		return nil, nil
	}
	versions, err := p.archive.HeadersOf(ctx, format.KindNode, entities)
	if err != nil {
		return nil, err
	}
	isUnbacked := func(version format.Header) bool { return !p.Cover.IsBackedUp(version) }
	var lastBackedUp []format.Header
	for _, entity := range entities {
		backedUp := slices.DeleteFunc(versions[entity], isUnbacked)
		if len(backedUp) > 0 {
			lastBackedUp = append(lastBackedUp, slices.MaxFunc(backedUp, format.Header.Compare))
		}
	}
	intact, err := p.archive.ReadBack(ctx, format.KindNode, archival.RefsOf(lastBackedUp))
	for _, document := range intact {
		delete(unbacked, ids[document.Entity])
	}
	return unbacked, err
}
