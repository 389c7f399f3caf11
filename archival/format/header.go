package format

import (
	"bytes"
	"cmp"
	"strconv"
	"time"
)

// A Header says which version of which entity a document is. It is stored as one line of text in the field "stamp", so
// that Elasticsearch indexes one field and not ten, and returns it without opening the document:
//
//	entity source run.revision seconds+nanoseconds@offset digest definition.hash kind indistinct
//
// A dash stands for a source that is the entity's origin, for no time, and for no key. The offset and the last field
// are left out where they are zero. The kind is one letter, followed by one for each flag that is set.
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

	WallOffset WallOffset
	// Context is set for a version that belongs to the context: a timeless node, or a timeless relationship between
	// two.
	Context bool
	// Excluded is set for a version without a Time that is neither due nor context: a node whose time cannot be read,
	// or a relationship that has left the context and still exists.
	Excluded bool
	// Partial is set if the settings or a redaction have left some of the entity's properties out.
	Partial bool
	// Owner is set for a relationship that ties a dependent to its owner, and says which end the owner is.
	Owner Side
	// Indistinct has the properties of a node that did not tell it from the others of its label when it was stored.
	Indistinct PropertyMask

	// Ending is stored beside the stamp.
	Ending Ending
}

// A Side is one of a relationship's two ends, or neither. Its value is the letter that a Header stores.
type Side byte

// The sides.
const (
	NeitherSide Side = 0
	StartSide   Side = 's'
	EndSide     Side = 'e'
)

// A PropertyMask picks among the first 64 properties of a content, by their positions.
type PropertyMask uint64

// With adds the property at a position. It ignores one that is past the last that a mask can hold.
func (m PropertyMask) With(position int) PropertyMask { return m | 1<<position }

// Has reports whether the mask has the property at a position.
func (m PropertyMask) Has(position int) bool { return m&(1<<position) != 0 }

// IsZero reports whether the header stands for no version.
func (h Header) IsZero() bool { return h.Kind == 0 }

// IsDue reports whether the version was archived for its own sake, or as a relationship of such a node.
func (h Header) IsDue() bool {
	return h.Kind == KindNode || (h.Kind == KindRelationship && !h.Context && !h.Excluded)
}

// IsOrWasDue reports whether this version or an earlier one was archived as due.
func (h Header) IsOrWasDue() bool { return h.IsDue() || h.WasDue }

// IsTimeless reports whether no rule gave the version a time, not even an unreadable one.
func (h Header) IsTimeless() bool { return h.Time.IsZero() && !h.Excluded }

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
func (h Header) String() string { return string(h.appendTo(nil, compact)) }

func (h *Header) appendTo(b []byte, hashes spelling) []byte {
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
	if h.WallOffset.IsSet {
		b = append(b, '@')
		b = strconv.AppendInt(b, int64(h.WallOffset.Seconds), 10)
	}

	b = append(b, ' ')
	b = hashes.appendDigest(b, h.Digest)

	b = append(b, ' ')
	if h.Key.IsZero() {
		b = append(b, omitted)
	} else {
		b = strconv.AppendUint(b, uint64(h.Key.Definition), 16)
		b = append(b, '.')
		b = hashes.appendHash(b, h.Key.Hash)
	}

	b = append(b, ' ', byte(h.Kind))
	for _, flag := range h.flags() {
		if *flag.isSet {
			b = append(b, flag.letter)
		}
	}
	if h.Owner != NeitherSide {
		b = append(b, byte(h.Owner))
	}

	if h.Indistinct != 0 {
		b = append(b, ' ')
		b = strconv.AppendUint(b, uint64(h.Indistinct), 16)
	}
	return b
}

type headerFlag struct {
	letter byte
	isSet  *bool
}

// flags lists the flags in their stored order.
func (h *Header) flags() [5]headerFlag {
	return [...]headerFlag{
		{'m', &h.TimeChanged}, {'a', &h.WasDue}, {'w', &h.Context}, {'x', &h.Excluded}, {'p', &h.Partial},
	}
}

func appendRunAndRevision(b []byte, run RunID, revision int64) []byte {
	b = strconv.AppendInt(b, int64(run), 10)
	b = append(b, '.')
	return strconv.AppendInt(b, revision, 10)
}

// ParseHeader reads a stored header, in either spelling.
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
		header.Time, header.WallOffset = fields.time(' ')
	}
	var hashes spelling
	header.Digest, hashes = fields.digest(' ')
	if !fields.skipOmitted() {
		header.Key.Definition = uint16(fields.hexadecimal('.', 16))
		header.Key.Hash = fields.hash(' ', hashes)
	}
	if !header.parseKind(fields.next(' ')) {
		fields.malformed = true
	}
	if fields.rest != "" {
		header.Indistinct = PropertyMask(fields.hexadecimal(' ', 64))
	}
	return header, fields.finish("stamp", text)
}

// parseKind reads the kind with the letters that follow it, and reports whether they are well formed.
func (h *Header) parseKind(letters string) bool {
	if letters == "" {
		return false
	}
	kind, rest := Kind(letters[0]), letters[1:]
	for _, flag := range h.flags() {
		if rest != "" && rest[0] == flag.letter {
			*flag.isSet = true
			rest = rest[1:]
		}
	}
	if rest == string(StartSide) || rest == string(EndSide) {
		h.Owner = Side(rest[0])
		rest = ""
	}
	if rest != "" || (kind != KindNode && kind != KindContextNode && kind != KindRelationship) {
		return false
	}
	h.Kind = kind
	return true
}
