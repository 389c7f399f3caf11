package purge

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A proof sorts the groups of some candidates by what may become of them.
type proof struct {
	// proven groups are whole in the archive. Their content is compared later, under the lock.
	proven []*group
	// unproven groups must be copied again.
	unproven []*group
	// kept groups stay by design.
	kept map[*group]runs.Reason
}

// prove reads the evidence for candidates, and sorts their groups. It changes nothing, so it may run ahead.
func (p *Purger) prove(ctx context.Context, candidates []*candidate) (*proof, error) {
	result := &proof{kept: map[*group]runs.Reason{}}
	var toProve []*candidate
	for _, c := range candidates {
		if c.isRelationship() && !c.isDue() {
			// It was due only through an end, which the stage before has kept.
			result.kept[&group{candidate: c}] = runs.KeptWithEnds
		} else {
			toProve = append(toProve, c)
		}
	}
	e, err := p.readEvidence(ctx, toProve)
	if err != nil {
		return nil, err
	}
	for _, c := range toProve {
		g := e.groupOf(c)
		if reason := g.reasonToKeep(p.keepsNewerRelationships()); reason != "" {
			result.kept[g] = reason
			continue
		}
		g.mismatches = e.findMismatches(g)
		vanished := len(g.nodes)+len(g.relationships) == 0
		if len(g.mismatches) > 0 || vanished {
			result.unproven = append(result.unproven, g)
		} else {
			result.proven = append(result.proven, g)
		}
	}
	unbacked, err := p.findUnbacked(ctx, e, result.proven)
	if err != nil {
		return nil, err
	}
	result.proven = slices.DeleteFunc(result.proven, func(g *group) bool {
		if unbacked[g] {
			result.kept[g] = runs.KeptNotBackedUp
		}
		return unbacked[g]
	})
	return result, nil
}

// findMismatches checks that the archive has every part of a group with the right time, and both ends of every
// relationship.
func (e *evidence) findMismatches(g *group) (mismatches []neo4jdb.Element) {
	for _, node := range g.nodes {
		stored := node.document
		if stored == nil || stored.Kind != format.KindNode || !stored.Time.Equal(node.Time.At) {
			mismatches = append(mismatches, neo4jdb.NodeElement(node.ID))
		}
	}
	justCopied := g.candidate.recopies > 0
	for _, relationship := range g.relationships {
		start := e.nodes[relationship.Start.ID]
		end := e.nodes[relationship.End.ID]
		for _, node := range [...]*nodeEvidence{start, end} {
			if !node.isArchivedAsEnd(justCopied) {
				mismatches = append(mismatches, neo4jdb.NodeElement(node.ID))
			}
		}
		stored := relationship.document
		sameEnds := stored != nil && start.isEntity(stored.Start.Entity) && end.isEntity(stored.End.Entity)
		if !sameEnds || !stored.Time.Equal(relationship.Time.At) {
			mismatches = append(mismatches, neo4jdb.RelationshipElement(relationship.ID))
		}
	}
	return mismatches
}

// isArchivedAsEnd reports whether the archived node is this one, and not one that had its id before. One that was
// copied a moment ago is taken to be, or a neighbour that changes beyond recognition all the time would keep its nodes.
func (n *nodeEvidence) isArchivedAsEnd(justCopied bool) bool {
	return n.document != nil && (justCopied || !n.isStranger)
}

func (n *nodeEvidence) isEntity(entity format.Entity) bool {
	return n.document != nil && n.document.Entity == entity
}
