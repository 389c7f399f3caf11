package runs

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A target is what the purge means to delete: a node with all of its relationships, one relationship that is due by
// its own time, or some relationships of a hub.
type target struct {
	node  *neo4jdb.Node           // nil for a relationship
	links []*neo4jdb.Relationship // that relationship, or those of the hub
	strip bool                    // the node stays, for now
	// hidden is set if the node is hidden already, and goes again in a changed version. Such a target goes alone.
	hidden *hiddenNode
	// rounds counts how often the target was copied again, and renewed is what got a new version the last time.
	rounds  int
	renewed []element
}

// nodeTarget needs the node's degree.
func nodeTarget(node *neo4jdb.Node) *target {
	return &target{node: node, strip: node.Degree > batchLinks}
}

func (t *target) id() int64 {
	if t.node != nil {
		return t.node.ID
	}
	return t.links[0].ID
}

// isDue reports whether the target is due in its own right.
func (t *target) isDue() bool {
	if t.node != nil {
		return t.node.Time.State == neo4jdb.Due && !t.node.Time.Dependent
	}
	return t.links[0].Time.State == neo4jdb.Due
}

// degree counts the relationships that the scan saw on the target's node.
func (t *target) degree() int64 {
	if t.node != nil {
		return t.node.Degree
	}
	return 0
}

func (t *target) shelf() format.IndexKey {
	if t.node != nil {
		return nodeShelf(t.node)
	}
	return linkShelf(t.links[0])
}

// A unit is a target with all that goes with it. It is deleted whole, or not at all.
type unit struct {
	*target
	members  []*provenNode // the target's node, then its dependents
	attached []*provenLink
	// context are the far ends that the copy took for such. One that had several owners then does not go with the last.
	context []int64
	// faults names what the archive lacks, or has otherwise than the source.
	faults []element
}

// doomed returns the nodes that go with the unit.
func (u *unit) doomed() []*provenNode {
	if u.strip {
		return u.members[1:]
	}
	return u.members
}

// unitOf gathers a target's part of the dossier.
func (d *dossier) unitOf(t *target) *unit {
	u := &unit{target: t}
	if t.node == nil {
		if link := d.links[t.links[0].ID]; link != nil {
			u.attached = []*provenLink{link}
		}
		return u
	}
	owner := d.nodes[t.node.ID]
	u.members, u.attached = []*provenNode{owner}, slices.Clip(owner.links)
	taken := map[int64]bool{}
	for _, link := range owner.links {
		for _, end := range [...]neo4jdb.End{link.Start, link.End} {
			switch node := d.nodes[end.ID]; {
			case node.document != nil && node.document.Kind == format.KindContextNode:
				u.context = append(u.context, end.ID)
			case end.Time.Dependent && end.Time.Owner == owner.ID && end.Time.State == neo4jdb.Due && !taken[end.ID]:
				u.members, u.attached, taken[end.ID] = append(u.members, node), append(u.attached, node.links...), true
			}
		}
	}
	if len(taken) > 0 {
		slices.SortFunc(u.attached, func(a, b *provenLink) int { return int(a.ID - b.ID) })
		u.attached = slices.Compact(u.attached)
	}
	return u
}

// spared returns the reason for which the settings keep a unit, if there is one.
func (u *unit) spared(cutLinks bool) Reason {
	switch {
	case u.hidden != nil:
		return ""
	case slices.ContainsFunc(u.members, func(n *provenNode) bool { return n.held }),
		slices.ContainsFunc(u.attached, func(l *provenLink) bool { return l.held }):
		return KeptAfterRestore
	case u.node != nil && !cutLinks && slices.ContainsFunc(u.attached, func(l *provenLink) bool { return l.KeepsDueNodes() }):
		return KeptByNewerData
	}
	return ""
}

// findFaults checks that the archive has every part of a unit, and both ends of every relationship. Content is compared
// later, under the lock.
func (d *dossier) findFaults(u *unit) {
	for _, node := range u.members {
		if stored := node.document; stored == nil || stored.Kind != format.KindDueNode || !stored.Time.Equal(node.Time.At) {
			u.faults = append(u.faults, element{id: node.ID})
		}
	}
	for _, link := range u.attached {
		start, end := d.nodes[link.Start.ID], d.nodes[link.End.ID]
		for _, node := range [...]*provenNode{start, end} {
			if !node.standsFor(u.rounds > 0) {
				u.faults = append(u.faults, element{id: node.ID})
			}
		}
		if stored := link.document; stored == nil || !start.is(stored.Start) || !end.is(stored.End) || !stored.Time.Equal(link.Time.At) {
			u.faults = append(u.faults, element{true, link.ID})
		}
	}
}

// standsFor reports whether the archived node is this one, and not one that had its id before. A far end may differ in
// content, since it stays; one without a key is known only by content, unless it was copied a moment ago.
func (n *provenNode) standsFor(justCopied bool) bool {
	switch {
	case n.document == nil:
		return false
	case justCopied || n.live.Kind == 0:
		return true
	}
	return n.live.Digest == n.document.Digest || (!n.live.Key.IsZero() && n.live.Key == n.document.Key)
}

func (n *provenNode) is(end format.End) bool {
	return n.document != nil && n.document.Entity == end.Entity
}
