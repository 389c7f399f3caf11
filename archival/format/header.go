package format

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"hash/maphash"
	"strconv"
	"strings"
	"time"
)

// A Kind says what a document holds.
type Kind byte

// The kinds of document.
const (
	KindDueNode      Kind = 'n' // a node archived in its own right
	KindContextNode  Kind = 'c' // a node archived as the far end of a relationship
	KindRelationship Kind = 'r' // a relationship
)

// A Header is all that decides a document's identity. It is stored as one line of text, so that Elasticsearch indexes
// one field and not ten, and returns it without opening the document.
type Header struct {
	Entity   Entity
	Source   SourceID  // where this version was read
	Run      RunID     // the run that wrote it
	Revision int64     // counts up from 1, and may skip
	Time     time.Time // zero for a timeless node, and for a relationship without a time of its own
	Digest   Digest
	Key      Key
	Kind     Kind
	// TimeChanged is set when an earlier version had another time, or none. Older relationships are then not found by Time.
	TimeChanged bool
	// WasDue is set when an earlier version was archived as due, so that sums over documents count an entity once.
	WasDue bool
}

// Compare orders the versions of an entity, and the entities that have held a place, from oldest to newest.
func (s Header) Compare(other Header) int {
	return cmp.Or(cmp.Compare(s.Run, other.Run), cmp.Compare(s.Revision, other.Revision), bytes.Compare(s.Digest[:], other.Digest[:]))
}

func (s Header) append(b []byte) []byte {
	b = append(s.Entity.append(b), ' ')
	if s.Source == s.Entity.Origin() {
		b = append(b, '-')
	} else {
		b = s.Source.append(b)
	}
	b = strconv.AppendInt(append(b, ' '), int64(s.Run), 10)
	b = append(strconv.AppendInt(append(b, '.'), s.Revision, 10), ' ')
	if s.Time.IsZero() {
		b = append(b, '-')
	} else {
		b = strconv.AppendInt(append(strconv.AppendInt(b, s.Time.Unix(), 10), '+'), int64(s.Time.Nanosecond()), 10)
	}
	b = append(hex.AppendEncode(append(b, ' '), s.Digest[:]), ' ')
	if s.Key.IsZero() {
		b = append(b, '-')
	} else {
		b = strconv.AppendUint(append(strconv.AppendUint(b, uint64(s.Key.Definition), 16), '.'), uint64(s.Key.Hash), 16)
	}
	b = append(b, ' ', byte(s.Kind))
	if s.TimeChanged {
		b = append(b, 'm')
	}
	if s.WasDue {
		b = append(b, 'a')
	}
	return b
}

func (s Header) String() string { return string(s.append(nil)) }

// ParseHeader reads what String wrote.
func ParseHeader(text string) (Header, error) {
	f := fields{rest: text}
	s := Header{Entity: f.entity(' ')}
	if s.Source = s.Entity.Origin(); !f.absent() {
		s.Source = f.place(' ')
	}
	s.Run, s.Revision = RunID(f.decimal('.')), f.decimal(' ')
	if !f.absent() {
		s.Time = time.Unix(f.decimal('+'), f.decimal(' ')).UTC()
	}
	digest, err := hex.AppendDecode(s.Digest[:0], []byte(f.next(' ')))
	f.bad = f.bad || err != nil || len(digest) != len(s.Digest)
	if !f.absent() {
		s.Key = Key{Definition: uint16(f.hex('.', 16)), Hash: Hash(f.hex(' ', 64))}
	}
	kind := f.next(' ')
	kind, s.WasDue = strings.CutSuffix(kind, "a")
	kind, s.TimeChanged = strings.CutSuffix(kind, "m")
	switch kind {
	case "n", "c", "r":
		s.Kind = Kind(kind[0])
	default:
		f.bad = true
	}
	return s, f.finish("stamp", text)
}

// A Ref names one stored version, in a receipt.
type Ref struct {
	Entity   Entity
	ID       int64 // its Neo4j id at the time
	Run      RunID
	Revision int64
}

// Ref names this version.
func (s Header) Ref() Ref { return Ref{s.Entity, s.Source.ID, s.Run, s.Revision} }

// IDsOf lists the Neo4j ids of these versions.
func IDsOf(refs []Ref) []int64 {
	ids := make([]int64, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	return ids
}

var refSeed = maphash.MakeSeed()

// Hash stands for the version in this process. It needs the kind, since nodes and relationships are numbered apart.
func (r Ref) Hash(kind Kind) uint64 {
	if kind == KindRelationship {
		return ^maphash.Comparable(refSeed, r)
	}
	return maphash.Comparable(refSeed, r)
}

// MarshalText gives the form that receipts use.
func (r Ref) MarshalText() ([]byte, error) {
	b := strconv.AppendInt(append(r.Entity.append(make([]byte, 0, 64)), ' '), r.ID, 10)
	b = strconv.AppendInt(append(b, ' '), int64(r.Run), 10)
	return strconv.AppendInt(append(b, '.'), r.Revision, 10), nil
}

// UnmarshalText reads what MarshalText wrote.
func (r *Ref) UnmarshalText(text []byte) error {
	f := fields{rest: string(text)}
	*r = Ref{Entity: f.entity(' '), ID: f.decimal(' '), Run: RunID(f.decimal('.')), Revision: f.decimal(' ')}
	return f.finish("reference", string(text))
}
