package format

import (
	"slices"
	"strconv"
	"time"
)

// A Draft is an entity as the source has it now. Its stamp lacks the entity and the revision until Identify has run.
type Draft struct {
	Document
	KeyDefinition *KeyDefinition // behind a node's key
	// StartDue and EndDue say which ends of a relationship are due themselves.
	StartDue, EndDue bool
}

// NewNodeDraft encodes a node, or says why it cannot be kept exactly. kind is DueNode or ContextNode.
func NewNodeDraft(place SourceID, kind Kind, at time.Time, node Node, keys Keys) (*Draft, error) {
	content, err := node.Content()
	if err != nil {
		return nil, err
	}
	d := &Draft{Document: Document{Header: Header{Source: place, Kind: kind, Time: at, Digest: content.Digest()}, Content: content}}
	d.Key, d.KeyDefinition = keys.Of(node)
	return d, nil
}

// NewRelationshipDraft encodes a relationship between the nodes with the Neo4j ids start and end. Attach completes it.
func NewRelationshipDraft(place SourceID, at time.Time, relationship Relationship, start, end int64) (*Draft, error) {
	content, err := relationship.Content()
	if err != nil {
		return nil, err
	}
	stamp := Header{Source: place, Kind: KindRelationship, Time: at, Key: RelationshipKey(relationship.Type, start, end)}
	return &Draft{Document: Document{Header: stamp, Content: content}}, nil
}

// Attach gives a relationship its ends, which must be archived already.
func (d *Draft) Attach(start, end End) {
	d.Start, d.End = start, end
	d.Digest = d.ContentDigest()
}

// Occupants keeps each entity's newest stamp, and puts the latest holder first. It reorders its argument.
func Occupants(stamps []Header) []Header {
	if len(stamps) < 2 {
		return stamps
	}
	slices.SortFunc(stamps, func(a, b Header) int { return b.Compare(a) })
	seen := make(map[Entity]bool, len(stamps))
	var holders []Header
	for _, stamp := range stamps {
		if !seen[stamp.Entity] {
			seen[stamp.Entity] = true
			holders = append(holders, stamp)
		}
	}
	return holders
}

// Evidence is what Identify needs in the rare cases that stamps cannot settle.
type Evidence struct {
	Documents map[Ref]Document // the intact ones
	Purged    map[Ref]bool
}

// A Match says how a draft relates to what the archive holds.
type Match int

// The verdicts.
const (
	Undecided Match = iota // ask again with evidence
	Unchanged              // the holder is this very content
	Edited                 // a new version of the holder
	Unseen                 // a new entity
)

// Identify decides which of the holders of the draft's place, if any, is the same entity. evidence may be nil at first.
func (d *Draft) Identify(holders []Header, evidence *Evidence) (Match, Header) {
	if len(holders) == 0 {
		return Unseen, Header{}
	}
	// An earlier holder that comes back gets a new version, so that the latest holder is always the one in the source.
	if d.isStoredAs(holders[0]) {
		return Unchanged, holders[0]
	}
	if i := slices.IndexFunc(holders, func(h Header) bool { return h.Digest == d.Digest }); i >= 0 {
		return Edited, holders[i]
	}
	if d.Kind == KindRelationship {
		return d.identifyLink(holders[0], evidence)
	}
	return d.identifyNode(holders, evidence)
}

func (d *Draft) isStoredAs(holder Header) bool {
	return holder.Digest == d.Digest && holder.Time.Equal(d.Time) && (d.Kind != KindDueNode || holder.Kind == KindDueNode)
}

func (d *Draft) identifyNode(holders []Header, evidence *Evidence) (Match, Header) {
	latest, keysDiffer := holders[0], false
	for i, holder := range holders {
		if d.Key.IsZero() {
			break
		}
		key := holder.Key
		if key.IsZero() || key.Definition != d.Key.Definition {
			if evidence == nil {
				return Undecided, Header{}
			}
			key = d.keyOf(holder, evidence)
		}
		if key == d.Key {
			return Edited, holder
		}
		keysDiffer = keysDiffer || (i == 0 && !key.IsZero())
	}
	switch {
	case keysDiffer || d.Time.IsZero() || !latest.Time.Equal(d.Time):
		return Unseen, Header{}
	case evidence == nil:
		return Undecided, Header{}
	case evidence.Purged[latest.Ref()]:
		return Unseen, Header{}
	}
	return Edited, latest
}

// keyOf applies the draft's key definition to a holder that was stored under another. A holder without the key's label
// was relabelled since, unless it was purged: then an Invoice with the number 1 has taken the id of Order 1.
func (d *Draft) keyOf(holder Header, evidence *Evidence) Key {
	node, err := evidence.Documents[holder.Ref()].Content.Node()
	if err != nil || (!d.KeyDefinition.Covers(node.Labels) && evidence.Purged[holder.Ref()]) {
		return Key{}
	}
	return d.KeyDefinition.Key(node.Properties)
}

// identifyLink lets a relationship follow a far end that became another entity, as a hub without a key does with each
// edit. Where a due end is another entity, the old node keeps its relationship and the new node gets its own.
func (d *Draft) identifyLink(latest Header, evidence *Evidence) (Match, Header) {
	if latest.Key != d.Key {
		return Unseen, Header{}
	}
	if evidence == nil {
		return Undecided, Header{}
	}
	old, intact := evidence.Documents[latest.Ref()]
	replaced := (d.StartDue && old.Start.Entity != d.Start.Entity) || (d.EndDue && old.End.Entity != d.End.Entity)
	if evidence.Purged[latest.Ref()] || (intact && replaced) {
		return Unseen, Header{}
	}
	return Edited, latest
}

// Supersede makes the draft the next version of the entity whose newest version is holder.
func (d *Draft) Supersede(holder Header, run RunID) {
	d.Entity, d.Run, d.Revision = holder.Entity, run, holder.Revision+1
	d.TimeChanged = holder.TimeChanged || !holder.Time.Equal(d.Time)
	d.WasDue = holder.WasDue || holder.Kind != KindContextNode
}

// Begin makes the draft the first version of an entity that is none of holders. The tag comes from the content, not
// from a count, so an entity that is copied again after the loss of its documents finds its relationships again.
func (d *Draft) Begin(holders []Header, run RunID) {
	seed := d.SearchKey()
	if d.Kind != KindRelationship && d.Key.IsZero() && !d.Time.IsZero() {
		seed = hashOf(strconv.AppendInt(make([]byte, 0, 20), d.Time.UnixMilli(), 10))
	}
	d.Entity = Entity{ID: d.Source.ID, Store: d.Source.Store, Tag: uint32(seed >> 48)}
	for slices.ContainsFunc(holders, func(h Header) bool { return h.Entity == d.Entity }) {
		d.Entity.Tag++
	}
	d.Run, d.Revision, d.TimeChanged, d.WasDue = run, 1, false, false
}

// Follow makes the draft the latest of the holders of its place, also where one run writes two of them.
func (d *Draft) Follow(holders []Header) {
	if len(holders) > 0 && holders[0].Run == d.Run {
		d.Revision = max(d.Revision, holders[0].Revision+1)
	}
}
