package format

import (
	"slices"
	"strconv"
	"time"
)

// A Draft is an entity as the source has it now. Its header lacks the entity and the revision until Identify has run.
type Draft struct {
	Document
	KeyDefinition *KeyDefinition // behind a node's key
	// StartDue and EndDue say which ends of a relationship are due themselves.
	StartDue, EndDue bool
}

// NewNodeDraft encodes a node, or says why it cannot be kept exactly. kind is KindDueNode or KindContextNode.
func NewNodeDraft(source SourceID, kind Kind, at time.Time, node Node, keys Keys) (*Draft, error) {
	content, err := node.Content()
	if err != nil {
		return nil, err
	}
	header := Header{Source: source, Kind: kind, Time: at, Digest: content.Digest()}
	d := &Draft{Document: Document{Header: header, Content: content}}
	d.Key, d.KeyDefinition = keys.Of(node)
	return d, nil
}

// NewRelationshipDraft encodes a relationship between the nodes with the Neo4j ids start and end. Attach completes it.
func NewRelationshipDraft(source SourceID, at time.Time, relationship Relationship, start, end int64) (*Draft, error) {
	content, err := relationship.Content()
	if err != nil {
		return nil, err
	}
	key := RelationshipKey(relationship.Type, start, end)
	header := Header{Source: source, Kind: KindRelationship, Time: at, Key: key}
	return &Draft{Document: Document{Header: header, Content: content}}, nil
}

// Attach gives a relationship its ends, which must be archived already.
func (d *Draft) Attach(start, end End) {
	d.Start, d.End = start, end
	d.Digest = d.ContentDigest()
}

// Occupants reduces the headers of one source id to the entities that have had that id. It keeps each entity's newest
// header, and puts the latest occupant first. It reorders its argument.
func Occupants(headers []Header) []Header {
	if len(headers) < 2 {
		return headers
	}
	slices.SortFunc(headers, func(a, b Header) int { return b.Compare(a) })
	seen := make(map[Entity]bool, len(headers))
	var occupants []Header
	for _, header := range headers {
		if !seen[header.Entity] {
			seen[header.Entity] = true
			occupants = append(occupants, header)
		}
	}
	return occupants
}

// Evidence is what Identify needs in the rare cases that headers cannot decide.
type Evidence struct {
	Documents map[Ref]Document // the intact ones
	Purged    map[Ref]bool
}

// A Match says how a draft relates to what the archive holds.
type Match int

// The outcomes of Identify.
const (
	Undecided Match = iota // ask again with evidence
	Unchanged              // the occupant is this very content
	Edited                 // a new version of the occupant
	NewEntity              // a new entity
)

// Identify decides which of the occupants of the draft's source id, if any, is the same entity. evidence may be
// nil at first.
func (d *Draft) Identify(occupants []Header, evidence *Evidence) (Match, Header) {
	if len(occupants) == 0 {
		return NewEntity, Header{}
	}
	// An earlier occupant that comes back gets a new version, so that the latest occupant is always the one in the
	// source.
	if d.isStoredAs(occupants[0]) {
		return Unchanged, occupants[0]
	}
	if i := slices.IndexFunc(occupants, func(h Header) bool { return h.Digest == d.Digest }); i >= 0 {
		return Edited, occupants[i]
	}
	if d.Kind == KindRelationship {
		return d.identifyRelationship(occupants[0], evidence)
	}
	return d.identifyNode(occupants, evidence)
}

func (d *Draft) isStoredAs(occupant Header) bool {
	return occupant.Digest == d.Digest && occupant.Time.Equal(d.Time) &&
		(d.Kind != KindNode || occupant.Kind == KindNode)
}

func (d *Draft) identifyNode(occupants []Header, evidence *Evidence) (Match, Header) {
	latest := occupants[0]
	keysDiffer := false
	for i, occupant := range occupants {
		if d.Key.IsZero() {
			break
		}
		key := occupant.Key
		if key.IsZero() || key.Definition != d.Key.Definition {
			if evidence == nil {
				return Undecided, Header{}
			}
			key = d.keyOf(occupant, evidence)
		}
		if key == d.Key {
			return Edited, occupant
		}
		keysDiffer = keysDiffer || (i == 0 && !key.IsZero())
	}
	switch {
	case keysDiffer || d.Time.IsZero() || !latest.Time.Equal(d.Time):
		return NewEntity, Header{}
	case evidence == nil:
		return Undecided, Header{}
	case evidence.Purged[latest.Ref()]:
		return NewEntity, Header{}
	}
	return Edited, latest
}

// keyOf applies the draft's key definition to an occupant that was stored under another. An occupant without the key's
// label was relabelled since, unless it was purged: then an Invoice with the number 1 has taken the id of Order 1.
func (d *Draft) keyOf(occupant Header, evidence *Evidence) Key {
	node, err := evidence.Documents[occupant.Ref()].Content.Node()
	if err != nil || (!d.KeyDefinition.Covers(node.Labels) && evidence.Purged[occupant.Ref()]) {
		return Key{}
	}
	return d.KeyDefinition.Key(node.Properties)
}

// identifyRelationship lets a relationship follow a neighbour that became another entity, as a dense node without a key
// does with each edit. Where a due end is another entity, the old node keeps its relationship and the new node gets
// its own.
func (d *Draft) identifyRelationship(latest Header, evidence *Evidence) (Match, Header) {
	if latest.Key != d.Key {
		return NewEntity, Header{}
	}
	if evidence == nil {
		return Undecided, Header{}
	}
	old, intact := evidence.Documents[latest.Ref()]
	replaced := (d.StartDue && old.Start.Entity != d.Start.Entity) || (d.EndDue && old.End.Entity != d.End.Entity)
	if evidence.Purged[latest.Ref()] || (intact && replaced) {
		return NewEntity, Header{}
	}
	return Edited, latest
}

// Supersede makes the draft the next version of the entity whose newest version is occupant.
func (d *Draft) Supersede(occupant Header, run RunID) {
	d.Entity, d.Run, d.Revision = occupant.Entity, run, occupant.Revision+1
	d.TimeChanged = occupant.TimeChanged || !occupant.Time.Equal(d.Time)
	d.WasDue = occupant.WasDue || occupant.Kind != KindContextNode
}

// Begin makes the draft the first version of an entity that is none of occupants. The tag comes from the content, not
// from a count, so an entity that is copied again after the loss of its documents finds its relationships again.
func (d *Draft) Begin(occupants []Header, run RunID) {
	seed := d.SearchKey()
	if d.Kind != KindRelationship && d.Key.IsZero() && !d.Time.IsZero() {
		seed = hashOf(strconv.AppendInt(make([]byte, 0, 20), d.Time.UnixMilli(), 10))
	}
	d.Entity = Entity{ID: d.Source.ID, Store: d.Source.Store, Tag: uint32(seed >> 48)}
	for slices.ContainsFunc(occupants, func(h Header) bool { return h.Entity == d.Entity }) {
		d.Entity.Tag++
	}
	d.Run, d.Revision, d.TimeChanged, d.WasDue = run, 1, false, false
}

// Follow makes the draft the latest of the occupants of its source id, also where one run writes two of them.
func (d *Draft) Follow(occupants []Header) {
	if len(occupants) > 0 && occupants[0].Run == d.Run {
		d.Revision = max(d.Revision, occupants[0].Revision+1)
	}
}
