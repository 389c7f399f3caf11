package format

import (
	"cmp"
	"strconv"
)

// A Store identifies one Neo4j store. A Neo4j id has a meaning only within its store.
type Store uint32

// StoreOf shortens the id that Neo4j gives a store.
func StoreOf(id string) Store { return Store(hashOf([]byte(id)) >> 32) }

// A SourceID is a Neo4j id together with its store. Neo4j reuses ids, so many entities can have had the same one.
type SourceID struct {
	Store Store
	ID    int64
}

// appendTo appends "store-id", with the store in hexadecimal.
func (s SourceID) appendTo(b []byte) []byte {
	b = strconv.AppendUint(b, uint64(s.Store), 16)
	b = append(b, '-')
	return strconv.AppendInt(b, s.ID, 10)
}

// An Entity identifies a node or a relationship through all of its versions. It consists of the source id under which
// the entity was first seen, and a tag that tells it from others first seen under that id. A node and a relationship
// can have the same Entity, since Neo4j numbers them separately.
type Entity struct {
	ID    int64
	Store Store
	Tag   uint32
}

// Compare orders entities by id first.
func (e Entity) Compare(other Entity) int {
	return cmp.Or(cmp.Compare(e.ID, other.ID), cmp.Compare(e.Store, other.Store), cmp.Compare(e.Tag, other.Tag))
}

// Origin is the source id under which the entity was first seen.
func (e Entity) Origin() SourceID { return SourceID{Store: e.Store, ID: e.ID} }

// WithoutID returns the part of the name that all entities share which one run saw first in one store.
func (e Entity) WithoutID() Entity { return Entity{Store: e.Store, Tag: e.Tag} }

// appendTo appends "store-id-tag", with the store and the tag in hexadecimal.
func (e Entity) appendTo(b []byte) []byte {
	b = e.Origin().appendTo(b)
	b = append(b, '-')
	return strconv.AppendUint(b, uint64(e.Tag), 16)
}

func (e Entity) String() string { return string(e.appendTo(nil)) }

// MarshalText gives the form that documents use.
func (e Entity) MarshalText() ([]byte, error) { return e.appendTo(nil), nil }

// UnmarshalText reads what MarshalText wrote.
func (e *Entity) UnmarshalText(text []byte) error {
	fields := fieldReader{rest: string(text)}
	*e = fields.entity(' ')
	return fields.finish("entity", string(text))
}
