package runs

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A reattachment gives nodes that stay the relationships which a purge took from them. It reads those from the archive a
// page at a time, so a hub needs no more memory than any node, and doing it again adds only what is still lacking.
type reattachment struct {
	*purger
	// since has, for each node, the first run whose deletions are taken back.
	since map[format.Entity]format.RunID
	// certain has the ids of the nodes that were hidden a moment ago. Any other end is looked for.
	certain map[format.Entity]int64
	// revealing goes back with the next transaction.
	revealing []*hiddenNode
	// withNeighbours lets a hidden node at the other end go back too, as it would have stayed had the write come first.
	withNeighbours bool
	neighbours     []*hiddenNode
	// justHidden says that this process hid all of the nodes. A node under an end's id is then taken for that end, since
	// Neo4j uses a freed id again only after the transactions that the second step waited for have ended.
	justHidden bool
	// stranded has the relationships that stay purged.
	stranded map[format.Entity]Problem
}

func (p *purger) newReattachment(nodes []*hiddenNode) *reattachment {
	a := &reattachment{
		purger: p, since: map[format.Entity]format.RunID{}, certain: map[format.Entity]int64{}, stranded: map[format.Entity]Problem{},
	}
	a.justHidden = len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node *hiddenNode) bool {
		return node.receipt == nil || node.receipt.At.Before(p.began)
	})
	for _, node := range nodes {
		if node.receipt != nil {
			a.since[node.ref.Entity] = node.receipt.Run
			a.certain[node.ref.Entity] = node.ID
		}
	}
	return a
}

// returnNodes reveals hidden nodes, in the same transaction as their first relationships.
func (p *purger) returnNodes(ctx context.Context, nodes []*hiddenNode, withNeighbours bool) error {
	a := p.newReattachment(nodes)
	a.revealing, a.withNeighbours = nodes, withNeighbours
	return a.complete(ctx, slices.Collect(maps.Values(a.certain)))
}

// reattachLive mends live nodes that a run has left without some of their relationships, such as a hub that stays.
func (p *purger) reattachLive(ctx context.Context, detached map[int64]format.RunID) error {
	if err := p.Archive.Refresh(ctx); err != nil {
		return err
	}
	ids := slices.Collect(maps.Keys(detached))
	stamps, err := p.Archive.HeadersAt(ctx, format.KindDueNode, p.copier.store, ids)
	if err != nil {
		return err
	}
	var holders []format.Header
	for _, id := range ids {
		holders = append(holders, format.Occupants(stamps[id])...)
	}
	purged, err := p.Archive.Purged(ctx, holders)
	if err != nil {
		return err
	}
	a := p.newReattachment(nil)
	a.withNeighbours = true
	for _, holder := range holders {
		if purged[holder.Ref()] == 0 {
			a.since[holder.Entity] = detached[holder.Source.ID]
		}
	}
	return a.complete(ctx, ids)
}

// complete does the work, also for the neighbours that it brings back, and then notes that these nodes are whole.
func (a *reattachment) complete(ctx context.Context, ids []int64) error {
	if err := a.createAll(ctx); err != nil {
		return err
	}
	// What lies between a neighbour and a third purged node stays with that node, so nothing spreads further.
	around := a.newReattachment(a.neighbours)
	maps.Copy(around.certain, a.certain)
	if err := around.createAll(ctx); err != nil {
		return err
	}
	for entity, problem := range around.stranded {
		if problem.Reason != EndGone {
			a.stranded[entity] = problem
		}
	}
	a.lease.Note(func(c *Control) {
		for _, id := range slices.AppendSeq(ids, maps.Values(around.certain)) {
			delete(c.Detached, id)
		}
		for entity, problem := range a.stranded {
			if !a.reported[entity] {
				a.reported[entity] = true
				c.Run.Report.notPutBack(problem)
			}
		}
	})
	return nil
}

func (a *reattachment) createAll(ctx context.Context) error {
	var origins []int64
	for entity := range a.since {
		origins = append(origins, entity.ID)
	}
	if len(origins) > 0 {
		err := a.Archive.EachPage(ctx, format.KindRelationship, elastic.Terms(elastic.Ends, origins...), func(page []archival.Version) error {
			return a.createPage(ctx, page)
		})
		if err != nil {
			return err
		}
	}
	return a.commitReturn(ctx, a.revealing, nil)
}

func (a *reattachment) createPage(ctx context.Context, page []archival.Version) error {
	links, err := a.lacking(ctx, page)
	if err != nil || len(links) == 0 {
		return err
	}
	ends, err := a.findEnds(ctx, links)
	if err != nil {
		return err
	}
	var attachable []returningLink
	for _, link := range links {
		start, end := link.version.Start.Entity, link.version.End.Entity
		var hasStart, hasEnd bool
		link.Start, hasStart = ends.live[start]
		link.End, hasEnd = ends.live[end]
		_, doubtsStart := ends.doubtful[start]
		_, doubtsEnd := ends.doubtful[end]
		switch {
		case hasStart && hasEnd:
			attachable = append(attachable, link)
		case (hasStart || doubtsStart) && (hasEnd || doubtsEnd):
			a.strand(link, Unattached, "an end has no key, and has changed too much to be told from another node")
		default:
			a.strand(link, EndGone, "")
		}
	}
	return a.createOrHalve(ctx, attachable)
}

func (a *reattachment) strand(link returningLink, reason Reason, detail string) {
	a.stranded[link.version.Entity] = Problem{reason, format.KindRelationship, link.Type, link.version.Source.ID, detail}
}

// createOrHalve halves what Neo4j refuses, until the relationship at fault stands alone. It fails if that is a node.
func (a *reattachment) createOrHalve(ctx context.Context, links []returningLink) error {
	err := a.commitReturn(ctx, a.revealing, links)
	if err == nil {
		a.revealing = nil
	}
	if len(links) == 0 || !neo4jdb.Failed(err, neo4jdb.Refused, neo4jdb.TooBig) {
		return err
	}
	parts := [][]returningLink{links[:len(links)/2], links[len(links)/2:]}
	switch {
	case len(a.revealing) > 0:
		parts = [][]returningLink{nil, links}
	case len(links) == 1:
		a.strand(links[0], Unattached, err.Error())
		return nil
	}
	if err := a.createOrHalve(ctx, parts[0]); err != nil {
		return err
	}
	return a.createOrHalve(ctx, parts[1])
}

// lacking returns those of the versions that are the newest of a relationship which was purged from one of the nodes.
func (a *reattachment) lacking(ctx context.Context, page []archival.Version) ([]returningLink, error) {
	newest, purgedBy, err := a.newestStamps(ctx, format.KindRelationship, entitiesOf(page))
	if err != nil {
		return nil, err
	}
	shelves, err := a.shelves(ctx)
	if err != nil {
		return nil, err
	}
	var links []returningLink
	for _, version := range page {
		run := purgedBy[version.Ref()]
		takenFrom := func(end format.End) bool { return a.since[end.Entity] != 0 && run >= a.since[end.Entity] }
		if newest[version.Entity].Ref() != version.Ref() || (!takenFrom(version.Start) && !takenFrom(version.End)) {
			continue
		}
		link := returningLink{version: version, shelf: shelves[version.Index], purgedBy: run}
		if link.Relationship, err = version.Content.Relationship(); err != nil {
			return nil, err
		}
		links = append(links, link)
	}
	return links, nil
}

// findEnds says where the ends are. Those that go back with these relationships count as live.
func (a *reattachment) findEnds(ctx context.Context, links []returningLink) (ends whereabouts, err error) {
	unknown := map[format.Entity]bool{}
	for _, link := range links {
		for _, end := range [...]format.End{link.version.Start, link.version.End} {
			if _, known := a.certain[end.Entity]; !known {
				unknown[end.Entity] = true
			}
		}
	}
	locator, err := a.newLocator(ctx)
	if err != nil {
		return ends, err
	}
	ends, err = locator.locate(ctx, format.KindDueNode, slices.Collect(maps.Keys(unknown)))
	if err == nil && a.withNeighbours {
		err = a.bringNeighbours(ctx, ends.purged)
	}
	if err != nil {
		return ends, err
	}
	if a.justHidden {
		maps.Copy(ends.live, ends.doubtful)
	}
	maps.Copy(ends.live, a.certain)
	return ends, nil
}

// bringNeighbours lets those of the purged nodes go back that are only hidden, and whose keys are free.
func (a *reattachment) bringNeighbours(ctx context.Context, purged map[format.Entity]int64) error {
	families, err := a.loadFamilies(ctx, slices.Collect(maps.Values(purged)))
	if err != nil {
		return err
	}
	families = slices.DeleteFunc(families, func(nodes family) bool {
		return !slices.ContainsFunc(nodes, func(node *hiddenNode) bool {
			_, isEnd := purged[node.ref.Entity]
			return isEnd
		})
	})
	free, _, err := a.sortByKey(ctx, families)
	for _, node := range slices.Concat(free...) {
		if _, known := a.certain[node.ref.Entity]; !known && node.receipt != nil {
			a.certain[node.ref.Entity] = node.ID
			a.revealing = append(a.revealing, node)
			a.neighbours = append(a.neighbours, node)
		}
	}
	return err
}
