package format

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Store stands for one Neo4j store, within which ids mean something.
type Store uint32

// StoreOf shortens the id that Neo4j gives a store.
func StoreOf(id string) Store { return Store(hashOf([]byte(id)) >> 32) }

// A SourceID is where an entity lives in the source. Neo4j reuses ids, so many entities can have had one place.
type SourceID struct {
	Store Store
	ID    int64
}

// An Entity is a node or a relationship through all of its versions: the place where it was first seen, and a tag that
// tells it from others first seen there. Nodes and relationships are numbered apart.
type Entity struct {
	ID    int64
	Store Store
	Tag   uint32
}

// Compare orders entities by id first.
func (e Entity) Compare(other Entity) int {
	return cmp.Or(cmp.Compare(e.ID, other.ID), cmp.Compare(e.Store, other.Store), cmp.Compare(e.Tag, other.Tag))
}

// Origin is the place where the entity was first seen.
func (e Entity) Origin() SourceID { return SourceID{e.Store, e.ID} }

func (p SourceID) append(b []byte) []byte {
	return strconv.AppendInt(append(strconv.AppendUint(b, uint64(p.Store), 16), '-'), p.ID, 10)
}

func (e Entity) append(b []byte) []byte {
	return strconv.AppendUint(append(e.Origin().append(b), '-'), uint64(e.Tag), 16)
}

func (e Entity) String() string { return string(e.append(nil)) }

// MarshalText gives the form that documents use.
func (e Entity) MarshalText() ([]byte, error) { return e.append(nil), nil }

// UnmarshalText reads what MarshalText wrote.
func (e *Entity) UnmarshalText(text []byte) error {
	f := fields{rest: string(text)}
	*e = f.entity(' ')
	return f.finish("entity", string(text))
}

// A RunID names a run by the second in which it began. Later runs have greater ids, even if a clock was set back.
type RunID int64

const runLayout = "20060102T150405Z"

// NextRun returns the id of a run that begins now, after the run last.
func NextRun(last RunID, now time.Time) RunID { return max(last+1, RunID(now.Unix())) }

// ParseRunID reads what String wrote.
func ParseRunID(text string) (RunID, error) {
	at, err := time.Parse(runLayout, strings.ToUpper(text))
	if err != nil {
		return 0, fmt.Errorf("%q is not a run; runs look like 20240331T020000Z, and `coldgraph status` lists them", text)
	}
	return RunID(at.Unix()), nil
}

func (r RunID) String() string { return time.Unix(int64(r), 0).UTC().Format(runLayout) }

// MarshalText gives the form that people see, and nothing for no run.
func (r RunID) MarshalText() ([]byte, error) {
	if r == 0 {
		return nil, nil
	}
	return []byte(r.String()), nil
}

// UnmarshalText reads what MarshalText wrote.
func (r *RunID) UnmarshalText(text []byte) (err error) {
	if *r = 0; len(text) > 0 {
		*r, err = ParseRunID(string(text))
	}
	return err
}

// fields reads separated numbers, and remembers whether any was malformed.
type fields struct {
	rest string
	bad  bool
}

func (f *fields) next(separator byte) (field string) {
	end := strings.IndexByte(f.rest, separator)
	if end < 0 {
		field, f.rest = f.rest, ""
		return field
	}
	field, f.rest = f.rest[:end], f.rest[end+1:]
	return field
}

// absent consumes the dash that stands for no value, if that comes next.
func (f *fields) absent() (yes bool) {
	f.rest, yes = strings.CutPrefix(f.rest, "- ")
	return yes
}

func (f *fields) decimal(separator byte) int64 {
	n, err := strconv.ParseInt(f.next(separator), 10, 64)
	f.bad = f.bad || err != nil
	return n
}

func (f *fields) hex(separator byte, bits int) uint64 {
	n, err := strconv.ParseUint(f.next(separator), 16, bits)
	f.bad = f.bad || err != nil
	return n
}

func (f *fields) place(separator byte) SourceID {
	return SourceID{Store: Store(f.hex('-', 32)), ID: f.decimal(separator)}
}

func (f *fields) entity(separator byte) Entity {
	origin := f.place('-')
	return Entity{ID: origin.ID, Store: origin.Store, Tag: uint32(f.hex(separator, 32))}
}

func (f *fields) finish(what, text string) error {
	if f.bad || f.rest != "" {
		return fmt.Errorf("the %s %.120q is malformed", what, text)
	}
	return nil
}
