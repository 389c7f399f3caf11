package format

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// A Header says which version of which entity a document is. It is stored as one line of text in the field "stamp", so
// that Elasticsearch indexes one field and not ten, and returns it without opening the document:
//
//	entity source run.revision seconds+nanoseconds digest definition.hash kind
//
// A dash stands for a source that is the entity's origin, for no time, and for no key. The kind is one letter, followed
// by "m" for TimeChanged and then "a" for WasDue.
type Header struct {
	Entity   Entity
	Source   SourceID  // where this version was read
	Run      RunID     // the run that wrote it
	Revision int64     // counts up from 1, and may skip
	Time     time.Time // zero for a timeless node, and for a relationship without a time of its own
	Digest   Digest
	Key      Key
	Kind     Kind
	// TimeChanged is set when an earlier version had another time, or none. A search by Time then misses the
	// relationships that were archived with that version.
	TimeChanged bool
	// WasDue is set when an earlier version was archived as due, so that sums over documents count an entity once.
	WasDue bool
}

// Compare orders the versions of an entity, and the entities that have had one source id, from oldest to newest.
func (h Header) Compare(other Header) int {
	return cmp.Or(
		cmp.Compare(h.Run, other.Run),
		cmp.Compare(h.Revision, other.Revision),
		bytes.Compare(h.Digest[:], other.Digest[:]),
	)
}

// SearchKey is what finds this document when its id is of no help: a node's key, or else the digest.
func (h Header) SearchKey() Hash {
	if h.Kind == KindRelationship || h.Key.IsZero() {
		return h.Digest.Short()
	}
	return h.Key.Hash
}

// String gives the stored form.
func (h Header) String() string { return string(h.appendTo(nil)) }

func (h Header) appendTo(b []byte) []byte {
	const omitted = '-'
	b = h.Entity.appendTo(b)

	b = append(b, ' ')
	if h.Source == h.Entity.Origin() {
		b = append(b, omitted)
	} else {
		b = h.Source.appendTo(b)
	}

	b = append(b, ' ')
	b = appendRunAndRevision(b, h.Run, h.Revision)

	b = append(b, ' ')
	if h.Time.IsZero() {
		b = append(b, omitted)
	} else {
		b = strconv.AppendInt(b, h.Time.Unix(), 10)
		b = append(b, '+')
		b = strconv.AppendInt(b, int64(h.Time.Nanosecond()), 10)
	}

	b = append(b, ' ')
	b = hex.AppendEncode(b, h.Digest[:])

	b = append(b, ' ')
	if h.Key.IsZero() {
		b = append(b, omitted)
	} else {
		b = strconv.AppendUint(b, uint64(h.Key.Definition), 16)
		b = append(b, '.')
		b = strconv.AppendUint(b, uint64(h.Key.Hash), 16)
	}

	b = append(b, ' ', byte(h.Kind))
	if h.TimeChanged {
		b = append(b, 'm')
	}
	if h.WasDue {
		b = append(b, 'a')
	}
	return b
}

func appendRunAndRevision(b []byte, run RunID, revision int64) []byte {
	b = strconv.AppendInt(b, int64(run), 10)
	b = append(b, '.')
	return strconv.AppendInt(b, revision, 10)
}

// ParseHeader reads what String wrote.
func ParseHeader(text string) (Header, error) {
	fields := fieldReader{rest: text}
	var header Header
	header.Entity = fields.entity(' ')
	if fields.skipOmitted() {
		header.Source = header.Entity.Origin()
	} else {
		header.Source = fields.sourceID(' ')
	}
	header.Run = RunID(fields.decimal('.'))
	header.Revision = fields.decimal(' ')
	if !fields.skipOmitted() {
		seconds := fields.decimal('+')
		nanoseconds := fields.decimal(' ')
		header.Time = time.Unix(seconds, nanoseconds).UTC()
	}
	header.Digest = fields.digest(' ')
	if !fields.skipOmitted() {
		header.Key.Definition = uint16(fields.hexadecimal('.', 16))
		header.Key.Hash = Hash(fields.hexadecimal(' ', 64))
	}
	kind := fields.next(' ')
	kind, header.WasDue = strings.CutSuffix(kind, "a")
	kind, header.TimeChanged = strings.CutSuffix(kind, "m")
	switch kind {
	case string(KindNode), string(KindContextNode), string(KindRelationship):
		header.Kind = Kind(kind[0])
	default:
		fields.malformed = true
	}
	return header, fields.finish("stamp", text)
}
