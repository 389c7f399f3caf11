package rules

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// A Drafter encodes what the source has as a run would store it. What is due is stored whole, and all else less what
// the settings leave out.
type Drafter struct {
	Store    format.Store
	Keys     format.Keys
	LeaveOut config.LeaveOut
}

// Node drafts a node as due, as context, or as a mere neighbour. It fails if the node cannot be kept exactly.
func (d Drafter) Node(live *neo4jdb.Node) (*format.Draft, error) {
	kind, content := format.KindNode, live.Node
	isStub := false
	if live.Time.State != neo4jdb.Due {
		kind = format.KindContextNode
		isStub = d.LeaveOut.HasAny(live.Labels...)
		content.Properties = without(live.Properties, d.LeaveOut.PropertiesOf(live.Labels...))
	}
	if isStub {
		content.Properties = d.keyProperties(content)
	}

	draft, err := format.NewNodeDraft(format.SourceID{Store: d.Store, ID: live.ID}, kind, live.Time.At, content, d.Keys)
	if err != nil {
		return nil, err
	}
	isTimeless := live.Time.State == neo4jdb.Timeless
	draft.WallOffset = live.Time.WallOffset
	draft.Context = isTimeless && !isStub
	draft.Excluded = !isTimeless && live.Time.At.IsZero()
	draft.Partial = len(content.Properties) < len(live.Properties)
	return draft, nil
}

// Relationship drafts a relationship that is due, or else as context. It must have been read WithEndTimes. It also
// returns the properties that the draft holds.
func (d Drafter) Relationship(live *neo4jdb.Relationship) (*format.Draft, format.Properties, error) {
	content := live.Relationship
	if !live.Due() {
		content.Properties = without(live.Properties, d.LeaveOut.PropertiesOf(live.Type))
	}

	id := format.SourceID{Store: d.Store, ID: live.ID}
	draft, err := format.NewRelationshipDraft(id, live.Time.At, content, live.Start.ID, live.End.ID)
	if err != nil {
		return nil, nil, err
	}
	draft.WallOffset = live.Time.WallOffset
	draft.Context = !live.Due()
	draft.Owner = live.Owner()
	draft.Partial = len(content.Properties) < len(live.Properties)
	draft.StartDue = live.Start.Time.State == neo4jdb.Due
	draft.EndDue = live.End.Time.State == neo4jdb.Due
	return draft, content.Properties, nil
}

func (d Drafter) keyProperties(node format.Node) format.Properties {
	_, key := d.Keys.Of(node)
	return slices.DeleteFunc(slices.Clone(node.Properties), func(property format.Property) bool {
		return key == nil || !slices.Contains(key.Properties, property.Key)
	})
}

func without(properties format.Properties, keys []string) format.Properties {
	if len(keys) == 0 {
		return properties
	}
	return properties.Without(keys)
}
