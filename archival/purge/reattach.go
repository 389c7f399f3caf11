package purge

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/locate"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A neighbourPolicy says whether a hidden node at the other end of a relationship goes back too. It should, since it
// would have stayed had the late write come first.
type neighbourPolicy bool

const (
	withHiddenNeighbours    neighbourPolicy = true
	withoutHiddenNeighbours neighbourPolicy = false
)

// A reattachment gives nodes that stay the relationships which a purge took from them. It reads those from the archive
// a page at a time, so a dense node needs no more memory than any other, and doing it again adds only what still lacks.
type reattachment struct {
	purger *Purger
	policy neighbourPolicy
	// since has, for each node, the first run whose deletions are taken back.
	since map[format.Entity]format.RunID
	// knownIDs has the nodes that were hidden a moment ago, and so still have their ids. Any other end is looked for.
	knownIDs map[format.Entity]int64
	// justHidden says that this process hid all of the nodes. A node under an end's id is then taken for that end,
	// since Neo4j uses a freed id again only after the transactions that the second step waited for have ended.
	justHidden bool

	// toReveal has the hidden nodes that go back with the next transaction.
	toReveal []*hiddenNode
	// neighbours has the hidden neighbours that were brought back.
	neighbours []*hiddenNode
	// notPutBack has the relationships that stay purged.
	notPutBack map[format.Entity]runs.Problem
}

func (p *Purger) newReattachment(nodes []*hiddenNode, policy neighbourPolicy) *reattachment {
	r := &reattachment{
		purger:     p,
		policy:     policy,
		since:      map[format.Entity]format.RunID{},
		knownIDs:   map[format.Entity]int64{},
		justHidden: len(nodes) > 0,
		notPutBack: map[format.Entity]runs.Problem{},
	}
	for _, node := range nodes {
		if node.receipt == nil || node.receipt.At.Before(p.began) {
			r.justHidden = false
		}
		if node.receipt != nil {
			r.since[node.ref.Entity] = node.receipt.Run
			r.knownIDs[node.ref.Entity] = node.ID
		}
	}
	return r
}

// revealAndReattach reveals hidden nodes, in the same transaction as their first relationships, and then adds the rest.
func (p *Purger) revealAndReattach(ctx context.Context, nodes []*hiddenNode, policy neighbourPolicy) error {
	r := p.newReattachment(nodes, policy)
	r.toReveal = nodes
	return r.run(ctx, slices.Collect(maps.Values(r.knownIDs)))
}

// reattachLive makes live nodes whole that a run has left without some relationships, such as a dense node that stays.
func (p *Purger) reattachLive(ctx context.Context, detached map[int64]format.RunID) error {
	if err := p.archive.Refresh(ctx); err != nil {
		return err
	}
	ids := slices.Collect(maps.Keys(detached))
	headers, err := p.archive.HeadersAt(ctx, format.KindNode, p.store, ids)
	if err != nil {
		return err
	}
	var occupants []format.Header
	for _, id := range ids {
		occupants = append(occupants, format.Occupants(headers[id])...)
	}
	purged, err := p.archive.Purged(ctx, occupants)
	if err != nil {
		return err
	}
	r := p.newReattachment(nil, withHiddenNeighbours)
	for _, occupant := range occupants {
		if purged[occupant.Ref()] == 0 {
			r.since[occupant.Entity] = detached[occupant.Source.ID]
		}
	}
	return r.run(ctx, ids)
}

// run does the work, also for the neighbours that it brings back, and then notes that the nodes with these ids are
// whole.
func (r *reattachment) run(ctx context.Context, ids []int64) error {
	if err := r.createAll(ctx); err != nil {
		return err
	}
	// The neighbours bring back no neighbours of their own, or one late write could undo a whole chain. What lies
	// between one of them and a third purged node stays with that node, which is no problem to report.
	ofNeighbours := r.purger.newReattachment(r.neighbours, withoutHiddenNeighbours)
	maps.Copy(ofNeighbours.knownIDs, r.knownIDs)
	if err := ofNeighbours.createAll(ctx); err != nil {
		return err
	}
	for entity, problem := range ofNeighbours.notPutBack {
		if problem.Reason != runs.EndGone {
			r.notPutBack[entity] = problem
		}
	}

	whole := slices.AppendSeq(ids, maps.Values(ofNeighbours.knownIDs))
	reported := r.purger.reportedNotPutBack
	r.purger.Session.SaveSoon(func(c *runs.Control) {
		for _, id := range whole {
			delete(c.Detached, id)
		}
		for entity, problem := range r.notPutBack {
			if !reported[entity] {
				reported[entity] = true
				c.Archiving.Report.CountNotPutBack(problem)
			}
		}
	})
	return nil
}

func (r *reattachment) createAll(ctx context.Context) error {
	nodes := slices.Collect(maps.Keys(r.since))
	err := r.purger.archive.EachRelationshipOf(ctx, nodes, func(page []archival.Version) error {
		return r.createPage(ctx, page)
	})
	if err != nil {
		return err
	}
	// Nodes are left to reveal if they had no relationship to go back with.
	return r.purger.commitPutBack(ctx, r.toReveal, nil)
}

func (r *reattachment) createPage(ctx context.Context, page []archival.Version) error {
	relationships, err := r.findPurged(ctx, page)
	if err != nil || len(relationships) == 0 {
		return err
	}
	ends, err := r.locateEnds(ctx, relationships)
	if err != nil {
		return err
	}
	mayBeLive := func(end format.End) bool {
		_, isLive := ends.Live[end.Entity]
		_, isDoubtful := ends.Doubtful[end.Entity]
		return isLive || isDoubtful
	}
	var attachable []purgedRelationship
	for _, relationship := range relationships {
		version := relationship.version
		start, hasStart := ends.Live[version.Start.Entity]
		end, hasEnd := ends.Live[version.End.Entity]
		switch {
		case hasStart && hasEnd:
			relationship.Start = start
			relationship.End = end
			attachable = append(attachable, relationship)
		case mayBeLive(version.Start) && mayBeLive(version.End):
			const detail = "an end has no key, and has changed too much to be told from another node"
			r.leavePurged(relationship, runs.Unattached, detail)
		default:
			r.leavePurged(relationship, runs.EndGone, "")
		}
	}
	return r.create(ctx, attachable)
}

func (r *reattachment) leavePurged(relationship purgedRelationship, reason runs.Reason, detail string) {
	key := format.IndexKey{Kind: format.KindRelationship, Name: relationship.Type}
	r.notPutBack[relationship.version.Entity] = runs.ProblemWith(key, relationship.version.Source.ID, reason, detail)
}

// create halves what Neo4j refuses, until the relationship at fault stands alone. It fails if the fault is a node's.
func (r *reattachment) create(ctx context.Context, relationships []purgedRelationship) error {
	err := r.purger.commitPutBack(ctx, r.toReveal, relationships)
	if err == nil {
		r.toReveal = nil
		return nil
	}
	if len(relationships) == 0 || !neo4jdb.Failed(err, neo4jdb.Refused, neo4jdb.TooBig) {
		return err
	}
	split := len(relationships) / 2
	switch {
	case len(r.toReveal) > 0:
		split = 0 // The nodes are tried alone first.
	case len(relationships) == 1:
		r.leavePurged(relationships[0], runs.Unattached, err.Error())
		return nil
	}
	if err := r.create(ctx, relationships[:split]); err != nil {
		return err
	}
	return r.create(ctx, relationships[split:])
}

// findPurged returns those of the versions that are the newest of a relationship which was purged from one of the
// nodes.
func (r *reattachment) findPurged(ctx context.Context, page []archival.Version) ([]purgedRelationship, error) {
	newest, err := locate.NewestVersions(ctx, r.purger.archive, format.KindRelationship, archival.EntitiesOf(page))
	if err != nil {
		return nil, err
	}
	indexKeys, err := r.purger.indexKeysByName(ctx)
	if err != nil {
		return nil, err
	}
	var purged []purgedRelationship
	for _, version := range page {
		last := newest[version.Entity]
		takenBack := r.takesBack(version.Start, last.PurgedBy) || r.takesBack(version.End, last.PurgedBy)
		if last.Ref() != version.Ref() || !takenBack {
			continue
		}
		content, err := version.Content.Relationship()
		if err != nil {
			return nil, err
		}
		purged = append(purged, purgedRelationship{
			version:    version,
			indexKey:   indexKeys[version.Index],
			purgedBy:   last.PurgedBy,
			Connection: neo4jdb.Connection{Relationship: content},
		})
	}
	return purged, nil
}

// takesBack reports whether the end is one of the nodes, and gets back what this run took from it.
func (r *reattachment) takesBack(end format.End, purgedBy format.RunID) bool {
	since := r.since[end.Entity]
	return since != 0 && purgedBy >= since
}

// locateEnds says where the ends are. Those that go back with these relationships count as live.
func (r *reattachment) locateEnds(ctx context.Context, relationships []purgedRelationship) (locate.Locations, error) {
	unknown := map[format.Entity]bool{}
	for _, relationship := range relationships {
		for _, end := range [...]format.End{relationship.version.Start, relationship.version.End} {
			if _, known := r.knownIDs[end.Entity]; !known {
				unknown[end.Entity] = true
			}
		}
	}
	p := r.purger
	locator, err := locate.New(ctx, p.Source, p.archive, p.Rules)
	if err != nil {
		return locate.Locations{}, err
	}
	ends, err := locator.Locate(ctx, format.KindNode, slices.Collect(maps.Keys(unknown)))
	if err != nil {
		return ends, err
	}
	if r.policy == withHiddenNeighbours {
		if err := r.addHiddenNeighbours(ctx, ends.Purged); err != nil {
			return ends, err
		}
	}
	if r.justHidden {
		maps.Copy(ends.Live, ends.Doubtful)
	}
	maps.Copy(ends.Live, r.knownIDs)
	return ends, nil
}

// addHiddenNeighbours lets those of the purged ends go back that are only hidden, and whose keys are free.
func (r *reattachment) addHiddenNeighbours(ctx context.Context, purgedEnds map[format.Entity]int64) error {
	groups, err := r.purger.loadHiddenGroups(ctx, slices.Collect(maps.Values(purgedEnds)))
	if err != nil {
		return err
	}
	// A hidden node under an end's id may be another entity, which took that id.
	isEnd := func(node *hiddenNode) bool {
		_, found := purgedEnds[node.ref.Entity]
		return found
	}
	groups = slices.DeleteFunc(groups, func(g hiddenGroup) bool { return !slices.ContainsFunc(g, isEnd) })
	free, _, err := r.purger.sortByFreeKey(ctx, groups)
	if err != nil {
		return err
	}
	for _, node := range slices.Concat(free...) {
		if _, known := r.knownIDs[node.ref.Entity]; known || node.receipt == nil {
			continue
		}
		r.knownIDs[node.ref.Entity] = node.ID
		r.toReveal = append(r.toReveal, node)
		r.neighbours = append(r.neighbours, node)
	}
	return nil
}
