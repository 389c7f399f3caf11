package purge

import (
	"cmp"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A group is a candidate with all that goes with it. It is deleted whole, or not at all.
type group struct {
	candidate *candidate
	// nodes has the candidate's node, and then its dependents. It is empty for a relationship.
	nodes         []*nodeEvidence
	relationships []*relationshipEvidence
	// contextNodes are the ids of the neighbours that were copied as context. None of them becomes a dependent during
	// the run: see shared_nodes.go.
	contextNodes []int64
	// mismatches names what the archive lacks, or has otherwise than the source.
	mismatches []neo4jdb.Element
}

// groupOf gathers a candidate's part of the evidence.
func (e *evidence) groupOf(c *candidate) *group {
	g := &group{candidate: c}
	if !c.isRelationship() {
		e.gatherAround(g, e.nodes[c.id()])
	} else if relationship := e.relationships[c.id()]; relationship != nil {
		g.relationships = []*relationshipEvidence{relationship}
	}
	for _, relationship := range g.relationships {
		for _, end := range relationship.Ends() {
			if e.nodes[end.ID].isArchivedAsNeighbour() {
				g.contextNodes = append(g.contextNodes, end.ID)
			}
		}
	}
	return g
}

// gatherAround gives a group its node, the dependents of that, and the relationships of them all.
func (e *evidence) gatherAround(g *group, owner *nodeEvidence) {
	g.nodes = []*nodeEvidence{owner}
	g.relationships = slices.Clip(owner.relationships)
	dependents := map[int64]bool{}
	for _, relationship := range owner.relationships {
		for _, end := range relationship.Ends() {
			node := e.nodes[end.ID]
			if end.Time.IsDueWith(owner.ID) && !node.isArchivedAsNeighbour() && !dependents[end.ID] {
				dependents[end.ID] = true
				g.nodes = append(g.nodes, node)
				g.relationships = append(g.relationships, node.relationships...)
			}
		}
	}
	if len(dependents) > 0 {
		// A relationship between two of the nodes was added for each of them.
		slices.SortFunc(g.relationships, func(a, b *relationshipEvidence) int { return cmp.Compare(a.ID, b.ID) })
		g.relationships = slices.Compact(g.relationships)
	}
}

func (n *nodeEvidence) isArchivedAsNeighbour() bool {
	return n.document != nil && n.document.Kind == format.KindContextNode
}

func (g *group) dependents() []*nodeEvidence {
	if len(g.nodes) == 0 {
		return nil
	}
	return g.nodes[1:]
}

// nodesToHide leaves out a dense node that only loses a part of its relationships.
func (g *group) nodesToHide() []*nodeEvidence {
	if g.candidate.partial {
		return g.dependents()
	}
	return g.nodes
}

// elements lists all that must be in the archive before the group may go, the neighbours included.
func (g *group) elements() []neo4jdb.Element {
	var all []neo4jdb.Element
	for _, node := range g.nodes {
		all = append(all, neo4jdb.NodeElement(node.ID))
	}
	for _, relationship := range g.relationships {
		all = append(all,
			neo4jdb.RelationshipElement(relationship.ID),
			neo4jdb.NodeElement(relationship.Start.ID),
			neo4jdb.NodeElement(relationship.End.ID))
	}
	return all
}

// reasonToKeep returns the reason for which the settings keep a group in the source, or "" if they do not.
func (g *group) reasonToKeep(keepNewerRelationships bool) runs.Reason {
	if g.candidate.hidden != nil {
		return "" // It has left the live graph already.
	}
	if keepNewerRelationships && !g.candidate.isRelationship() && g.touchesNewerData() {
		return runs.KeptByNewerData
	}
	if g.isProtected() {
		return runs.KeptProtected
	}
	return ""
}

func (g *group) isProtected() bool {
	return slices.ContainsFunc(g.nodes, func(node *nodeEvidence) bool { return node.protected }) ||
		slices.ContainsFunc(g.relationships, func(r *relationshipEvidence) bool { return r.protected })
}

func (g *group) touchesNewerData() bool {
	return slices.ContainsFunc(g.relationships, func(r *relationshipEvidence) bool { return r.KeepsDueNodes() })
}
