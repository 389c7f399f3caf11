package format

import (
	"strconv"
	"time"
)

// LargeBytes is the content size above which a document states its size, so that readers can ask for fewer at once.
// It is part of the format, since the size is metadata and the _id holds a hash of that.
const LargeBytes = 2 << 10

// A Document is one version of an entity.
type Document struct {
	Header
	Content    Content
	Start, End End // for a relationship
}

// An End is a node that a relationship touches, with the time that it had then. Documents keep whole milliseconds.
type End struct {
	Entity Entity
	Time   time.Time
}

// ContentDigest computes what the header's digest must be.
func (d *Document) ContentDigest() Digest {
	if d.Kind == KindRelationship {
		return d.Content.DigestBetween(d.Start.Entity, d.End.Entity)
	}
	return d.Content.Digest()
}

// Encode returns the document's _id and _source.
func (d *Document) Encode() (id, source string) {
	id = string(d.AppendID(nil, d.AppendMetadata(nil)))
	return id, d.EncodeUnder(id)
}

// AppendMetadata appends a new document's text up to its content: the header, and the fields that queries use. The
// content and a closing brace complete a document that has not ended.
func (d *Document) AppendMetadata(b []byte) []byte { return d.appendMetadata(b, compact) }

func (d *Document) appendMetadata(b []byte, hashes spelling) []byte {
	b = append(b, `{"stamp":"`...)
	b = d.appendTo(b, hashes)
	b = append(b, '"')
	b = appendIntMember(b, "id", d.Source.ID)
	b = appendIntMember(b, "run", int64(d.Run))
	b = appendIntMember(b, "key", hashes.term(d.SearchKey()))
	if !d.Time.IsZero() {
		b = append(b, `,"time":`...)
		b = AppendSearchTime(b, d.Time)
	}
	if d.Revision > 1 {
		b = append(b, `,"revised":true`...)
	}
	if d.WasDue {
		b = append(b, `,"again":true`...)
	}
	if d.Context {
		b = append(b, `,"context":true`...)
	}
	if d.Excluded {
		b = append(b, `,"excluded":true`...)
	}
	if d.Entity.ID != d.Source.ID {
		b = appendIntMember(b, "origin", d.Entity.ID)
	}
	if len(d.Content) > LargeBytes {
		b = appendIntMember(b, "size", int64(len(d.Content)))
	}
	if d.Kind == KindRelationship {
		b = d.appendEnds(b)
	}
	return append(b, ',')
}

// appendEnds appends the members that only a relationship has.
func (d *Document) appendEnds(b []byte) []byte {
	b = append(b, `,"ends":[`...)
	b = strconv.AppendInt(b, d.Start.Entity.ID, 10)
	b = append(b, ',')
	b = strconv.AppendInt(b, d.End.Entity.ID, 10)

	b = append(b, `],"end_times":[`...)
	b = AppendSearchTime(b, d.Start.Time)
	b = append(b, ',')
	b = AppendSearchTime(b, d.End.Time)

	b = append(b, `],"start":"`...)
	b = d.Start.Entity.appendTo(b)
	b = append(b, `","end":"`...)
	b = d.End.Entity.appendTo(b)
	return append(b, '"')
}

func appendIntMember(b []byte, name string, value int64) []byte {
	b = append(b, `,"`...)
	b = append(b, name...)
	b = append(b, `":`...)
	return strconv.AppendInt(b, value, 10)
}

// AppendSearchTime appends a time as JSON that a date field takes, cut to the millisecond. Times before 1970 are
// text, because Elasticsearch 7 refuses negative milliseconds.
func AppendSearchTime(b []byte, t time.Time) []byte {
	switch {
	case t.IsZero():
		return append(b, "null"...)
	case t.Unix() < 0:
		return t.UTC().AppendFormat(b, `"2006-01-02T15:04:05.000Z"`)
	}
	return strconv.AppendInt(b, t.UnixMilli(), 10)
}

// AppendID appends a new document's _id: the Neo4j id, and a hash of the metadata. The metadata holds the digest of the
// content, so a change to any byte of a document shows, and writing the same version twice is harmless.
func (d *Document) AppendID(b, metadata []byte) []byte {
	return compact.appendID(b, d, hashOf(metadata))
}

// isIDOf reports whether an _id, of either spelling, follows from this metadata.
func (d *Document) isIDOf(id string, metadata []byte) bool {
	return id == string(spellingOf(id).appendID(make([]byte, 0, 64), d, hashOf(metadata)))
}

// FilingTime is the one time that stands for a document: that of the start, or else of the end, or else the entity's
// own. It is zero if there is none.
func (d *Document) FilingTime() time.Time {
	for _, t := range [...]time.Time{d.Start.Time, d.End.Time} {
		if !t.IsZero() {
			return t
		}
	}
	return d.Time
}

// Dependent returns the end of a relationship that the other owns, or the zero Entity.
func (d *Document) Dependent() Entity {
	switch d.Owner {
	case StartSide:
		return d.End.Entity
	case EndSide:
		return d.Start.Entity
	default:
		return Entity{}
	}
}
