package runs

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A proof is what the archive says about an id of the source.
type proof struct {
	// document is the newest version of the id's latest holder, read back and true to its digest; nil if there is none.
	document *format.Document
	held     bool
}

// A provenNode is a node that a batch deletes or touches.
type provenNode struct {
	*neo4jdb.Node
	proof
	links []*provenLink
	live  format.Header // of a far end, as the source has it; zero if it cannot be archived
}

type provenLink struct {
	*neo4jdb.Relationship
	proof
}

// A dossier is all that the source and the archive say about a batch of targets, before any lock is taken.
type dossier struct {
	nodes map[int64]*provenNode
	links map[int64]*provenLink
}

// compile reads the targets' surroundings from the source, and their documents from the archive.
func (p *purger) compile(ctx context.Context, targets []*target) (d *dossier, err error) {
	err = neo4jdb.Retry(ctx, func() error {
		d = &dossier{nodes: map[int64]*provenNode{}, links: map[int64]*provenLink{}}
		return p.survey(ctx, d, targets)
	})
	if err != nil {
		return nil, err
	}
	err = p.readBack(ctx, format.KindDueNode, slices.Collect(maps.Keys(d.nodes)), func(id int64) *proof { return &d.nodes[id].proof })
	if err != nil {
		return nil, err
	}
	return d, p.readBack(ctx, format.KindRelationship, slices.Collect(maps.Keys(d.links)), func(id int64) *proof { return &d.links[id].proof })
}

func (p *purger) survey(ctx context.Context, d *dossier, targets []*target) error {
	var whole []int64
	owners := map[int64]bool{}
	for _, t := range targets {
		for _, link := range t.links {
			d.links[link.ID] = &provenLink{Relationship: link}
		}
		if t.hidden != nil {
			for _, end := range t.hidden.hiddenEnds {
				d.nodes[end.ID] = &provenNode{Node: end}
			}
		}
		if t.node != nil {
			d.nodes[t.node.ID], owners[t.node.ID] = &provenNode{Node: t.node}, true
			if !t.strip {
				whole = append(whole, t.node.ID)
			}
		}
	}
	if err := p.widen(ctx, d, whole); err != nil {
		return err
	}
	var dependents []int64
	for id, node := range d.nodes {
		if node.Time.Dependent && owners[node.Time.Owner] {
			dependents = append(dependents, id)
		}
	}
	if len(dependents) > 0 {
		if err := p.widen(ctx, d, dependents); err != nil {
			return err
		}
	}
	for id, link := range d.links {
		start, end := d.nodes[link.Start.ID], d.nodes[link.End.ID]
		if start == nil || end == nil { // deleted between the two reads
			delete(d.links, id)
			continue
		}
		link.Relationship = new(*link.Relationship)
		link.Start.Time, link.End.Time = start.Time, end.Time
		if start.links = append(start.links, link); end != start {
			end.links = append(end.links, link)
		}
	}
	return nil
}

// widen adds the relationships of these nodes, and every end that the dossier lacks.
func (p *purger) widen(ctx context.Context, d *dossier, nodes []int64) error {
	// Whatever the limit cuts off shows under the lock, as a degree that does not add up.
	err := p.source.RelationshipsOf(ctx, nodes, 10*batchLinks, func(link *neo4jdb.Relationship) error {
		d.links[link.ID] = &provenLink{Relationship: link}
		return nil
	})
	if err != nil {
		return err
	}
	var far []int64
	for _, link := range d.links {
		for _, id := range [...]int64{link.Start.ID, link.End.ID} {
			if d.nodes[id] == nil {
				far = append(far, id)
			}
		}
	}
	slices.Sort(far)
	return p.source.Nodes(ctx, slices.Compact(far), neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
		seen := &provenNode{Node: node}
		if draft, err := draftNode(p.copier.store, p.copier.keys, node); err == nil {
			seen.live = draft.Header
		}
		node.Properties, d.nodes[node.ID] = nil, seen
		return nil
	})
}

// readBack fetches the current document of each id, and recomputes its digest.
func (p *purger) readBack(ctx context.Context, kind format.Kind, ids []int64, proofOf func(id int64) *proof) error {
	for _, stretch := range elastic.Stretches(ids) {
		if err := p.readStretch(ctx, kind, stretch, proofOf); err != nil {
			return err
		}
	}
	return nil
}

func (p *purger) readStretch(ctx context.Context, kind format.Kind, ids []int64, proofOf func(id int64) *proof) error {
	stamps, err := p.Archive.HeadersAt(ctx, kind, p.copier.store, ids)
	if err != nil {
		return err
	}
	current, runs := make(map[int64]format.Header, len(ids)), map[int64]bool{}
	for _, id := range ids {
		if versions := stamps[id]; len(versions) > 0 {
			newest := slices.MaxFunc(versions, format.Header.Compare)
			current[id], runs[int64(newest.Run)] = newest, true
			proofOf(id).held = slices.ContainsFunc(versions, func(s format.Header) bool { return s.Entity == newest.Entity && p.held[s.Run] })
		}
	}
	if len(current) == 0 {
		return nil
	}
	documents, err := p.Archive.Intact(ctx, kind, elastic.And(elastic.Among(ids), elastic.Terms(elastic.Run, slices.Collect(maps.Keys(runs))...)), nil)
	for i, document := range documents {
		if newest, wanted := current[document.Source.ID]; wanted && document.Header == newest {
			proofOf(document.Source.ID).document = &documents[i]
		}
	}
	return err
}
