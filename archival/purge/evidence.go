package purge

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// maxEvidenceRelationships bounds one read of relationships. Whatever it cuts off shows under the lock, as a degree
// that does not add up.
const maxEvidenceRelationships = 10 * MaxBatchRelationships

// evidence is all that the source and the archive say about some candidates, before any lock is taken. Its maps are by
// Neo4j id, and include the neighbours.
type evidence struct {
	nodes         map[int64]*nodeEvidence
	relationships map[int64]*relationshipEvidence
}

// archivedCopy is what the archive has under an id of the source.
type archivedCopy struct {
	// document is the holder of the id, read back and true to its digest. It is nil if there is none.
	document *format.Document
	// protected says that a protected run wrote a version of that entity.
	protected bool
}

type nodeEvidence struct {
	*neo4jdb.Node
	archivedCopy
	relationships []*relationshipEvidence
	// live describes a node that was read as the end of a relationship, as the source has it. It is zero for a
	// candidate, and for a node that cannot be archived.
	live format.Header
	// isStranger says that such a node is not the entity of its document.
	isStranger bool
}

type relationshipEvidence struct {
	*neo4jdb.Relationship
	archivedCopy
}

// readEvidence reads the candidates' surroundings from the source, and then their documents from the archive.
func (p *Purger) readEvidence(ctx context.Context, candidates []*candidate) (*evidence, error) {
	// What is purged from here on may still be in the surroundings, and must be found in the archive too.
	view := p.Copier.Writer.Holders.View()
	var e *evidence
	err := neo4jdb.Retry(ctx, func() (err error) {
		e, err = p.readSurroundings(ctx, candidates)
		return err
	})
	if err != nil {
		return nil, err
	}

	nodes, err := p.readBack(ctx, view, format.KindNode, slices.Collect(maps.Keys(e.nodes)))
	if err != nil {
		return nil, err
	}
	for id, archived := range nodes {
		e.nodes[id].archivedCopy = archived
	}
	e.keepSharedNodesTimeless()
	relationships, err := p.readBack(ctx, view, format.KindRelationship, slices.Collect(maps.Keys(e.relationships)))
	if err != nil {
		return nil, err
	}
	for id, archived := range relationships {
		e.relationships[id].archivedCopy = archived
	}
	return e, neo4jdb.Retry(ctx, func() error { return p.findStrangers(ctx, e) })
}

// readSurroundings reads the candidates' relationships and neighbours, and then those of their dependents.
func (p *Purger) readSurroundings(ctx context.Context, candidates []*candidate) (*evidence, error) {
	e := &evidence{nodes: map[int64]*nodeEvidence{}, relationships: map[int64]*relationshipEvidence{}}
	var wholeNodes []int64 // those that go with all of their relationships
	owners := map[int64]bool{}
	for _, c := range candidates {
		e.addCandidate(c)
		if c.isRelationship() {
			continue
		}
		owners[c.id()] = true
		if !c.partial {
			wholeNodes = append(wholeNodes, c.id())
		}
	}
	if err := p.addSurroundings(ctx, e, wholeNodes); err != nil {
		return nil, err
	}

	var dependents []int64
	for id, node := range e.nodes {
		if node.Time.Dependent && owners[node.Time.Owner] {
			dependents = append(dependents, id)
		}
	}
	if len(dependents) > 0 {
		if err := p.addSurroundings(ctx, e, dependents); err != nil {
			return nil, err
		}
	}
	e.connect()
	return e, nil
}

func (e *evidence) addCandidate(c *candidate) {
	for _, relationship := range c.relationships {
		e.relationships[relationship.ID] = &relationshipEvidence{Relationship: relationship}
	}
	if c.hidden != nil {
		for _, end := range c.hidden.hiddenEnds {
			purged := archivedCopy{document: &end.version.Document}
			e.nodes[end.ID] = &nodeEvidence{Node: end.asDueNode(end.HiddenNode), archivedCopy: purged}
		}
	}
	if c.node != nil {
		e.nodes[c.node.ID] = &nodeEvidence{Node: c.node}
	}
}

// addSurroundings adds the relationships of these nodes, and then every end that the evidence lacks.
func (p *Purger) addSurroundings(ctx context.Context, e *evidence, nodes []int64) error {
	err := p.Selection.RelationshipsOf(ctx, nodes, maxEvidenceRelationships, func(live *neo4jdb.Relationship) error {
		e.relationships[live.ID] = &relationshipEvidence{Relationship: live}
		return nil
	})
	if err != nil {
		return err
	}
	return p.Selection.Nodes(ctx, e.missingEnds(), neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
		end := &nodeEvidence{Node: node}
		if draft, err := p.Copier.Drafter.Node(node); err == nil {
			end.live = draft.Header
		}
		node.Properties = nil // The header is all that is needed of them.
		e.nodes[node.ID] = end
		return nil
	})
}

func (e *evidence) missingEnds() []int64 {
	var missing []int64
	for _, relationship := range e.relationships {
		for _, id := range [...]int64{relationship.Start.ID, relationship.End.ID} {
			if e.nodes[id] == nil {
				missing = append(missing, id)
			}
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// connect lists each relationship with its nodes, and gives it their times.
func (e *evidence) connect() {
	for id, relationship := range e.relationships {
		start := e.nodes[relationship.Start.ID]
		end := e.nodes[relationship.End.ID]
		if start == nil || end == nil { // The application deleted it between the two reads.
			delete(e.relationships, id)
			continue
		}
		// It is changed in a copy, because a candidate may share it.
		relationship.Relationship = new(*relationship.Relationship)
		relationship.Start.Time = start.Time
		relationship.End.Time = end.Time
		start.relationships = append(start.relationships, relationship)
		if end != start {
			end.relationships = append(end.relationships, relationship)
		}
	}
}
