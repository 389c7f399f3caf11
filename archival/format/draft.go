package format

import (
	"slices"
	"strconv"
	"time"
)

// A Draft is an entity as the source has it now. Its header lacks the entity and the revision until Begin or Supersede
// has run.
type Draft struct {
	Document
	// Labels and PropertyKeys are those of a node's content.
	Labels, PropertyKeys []string
	// StartDue and EndDue say which ends of a relationship are due themselves.
	StartDue, EndDue bool
}

// NewNodeDraft encodes a node, or says why it cannot be kept exactly. kind is KindNode or KindContextNode.
func NewNodeDraft(source SourceID, kind Kind, at time.Time, node Node, keys Keys) (*Draft, error) {
	content, err := node.Content()
	if err != nil {
		return nil, err
	}
	header := Header{Source: source, Kind: kind, Time: at, Digest: content.Digest()}
	header.Key, _ = keys.Of(node)
	document := Document{Header: header, Content: content}
	return &Draft{Document: document, Labels: node.Labels, PropertyKeys: node.Properties.Keys()}, nil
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

// NewestDue returns the newest of an entity's versions that was archived as due, or the zero Header.
func NewestDue(versions []Header) (newest Header) {
	for _, version := range versions {
		if version.IsDue() && version.Compare(newest) > 0 {
			newest = version
		}
	}
	return newest
}

// IsStoredAs reports whether a version of the draft's entity serves as it is. A due node's version also serves for a
// neighbour, but not the other way round.
func (d *Draft) IsStoredAs(version Header) bool {
	if version.Digest != d.Digest || !version.Time.Equal(d.Time) || version.Context != d.Context {
		return false
	}
	if d.IsDue() {
		return version.IsDue() && version.Owner == d.Owner
	}
	return version.IsDue() || version.Excluded == d.Excluded
}

// Supersede makes the draft the next version of the entity whose newest version this is.
func (d *Draft) Supersede(newest Header, run RunID) {
	d.Entity = newest.Entity
	d.Run = run
	d.Revision = newest.Revision + 1
	d.TimeChanged = newest.TimeChanged || !newest.Time.Equal(d.Time)
	d.WasDue = newest.IsOrWasDue()
	d.Ending = Ending{}
}

// Begin makes the draft the first version of a new entity. lastRevision is the highest that this run has written under
// the draft's source id, or zero; the new version follows that one.
func (d *Draft) Begin(run RunID, lastRevision int64) {
	d.Entity = Entity{ID: d.Source.ID, Store: d.Source.Store, Tag: newTag(run, lastRevision)}
	d.Run = run
	d.Revision = lastRevision + 1
	d.TimeChanged = false
	d.WasDue = false
}

// newTag is the run, for the first entity that the run begins under an id. It owes nothing to the content, so a name
// betrays nothing of an entity that was erased.
func newTag(run RunID, lastRevision int64) uint32 {
	if lastRevision == 0 {
		return uint32(run)
	}
	// These lie above the tags of format 1, and below every run.
	const lowest, count = 1 << 20, 1 << 30
	seed := strconv.AppendInt([]byte(run.String()), lastRevision, 10)
	return lowest + uint32(hashOf(seed)%count)
}
