package locate

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A Presence is what the source has under a version's id.
type Presence int

// The answers.
const (
	Absent    Presence = iota // nothing, or another entity
	Doubtful                  // a node with its label and without a key, which is either much edited or a stranger
	Edited                    // the same entity, with other content
	Unchanged                 // that very version
)

func compareNode(version archival.Version, live *neo4jdb.Node, keys format.Keys) Presence {
	// Dependents are often equal, and then only their owners' times tell them apart.
	otherOwner := live.Time.Dependent && version.Kind == format.KindNode && !live.Time.At.Equal(version.Time)
	if content, _ := live.Content(); content == version.Content && !otherOwner {
		return Unchanged
	}
	stored, err := version.Content.Node()
	if err != nil {
		return Absent
	}
	return compareEdited(stored, live.Node, keys)
}

// compareEdited tells an edited node from a stranger that has taken its id. An edit has a label in common, and the same
// key. Without a key, no more of the stored properties have changed than have stayed.
func compareEdited(stored, live format.Node, keys format.Keys) Presence {
	sharesLabel := slices.ContainsFunc(stored.Labels, func(label string) bool {
		return slices.Contains(live.Labels, label)
	})
	if !sharesLabel && len(stored.Labels) > 0 {
		return Absent
	}
	if key, definition := keys.Of(stored); definition != nil && !definition.Key(live.Properties).IsZero() {
		if key == definition.Key(live.Properties) {
			return Edited
		}
		return Absent
	}
	stayed := 0
	for _, property := range stored.Properties {
		was, _ := format.AppendValue(nil, property.Value)
		now, _ := format.AppendValue(nil, live.Properties.Get(property.Key))
		if slices.Equal(was, now) {
			stayed++
		}
	}
	if 2*stayed >= len(stored.Properties) {
		return Edited
	}
	return Doubtful
}

// compareRelationship needs the ends, because ids that were freed together are used again together: a stranger may have
// a relationship's id, type and end ids.
func compareRelationship(
	version archival.Version, live *neo4jdb.Relationship, liveEnds map[format.Entity]int64,
) Presence {
	start, hasStart := liveEnds[version.Start.Entity]
	end, hasEnd := liveEnds[version.End.Entity]
	sameEnds := hasStart && hasEnd && start == live.Start.ID && end == live.End.ID
	if !sameEnds || version.Key != format.RelationshipKey(live.Type, start, end) {
		return Absent
	}
	if content, _ := live.Content(); content == version.Content {
		return Unchanged
	}
	return Edited
}
