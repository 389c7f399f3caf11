package format

import (
	"hash/maphash"
	"strconv"
)

// A Ref names one stored version of an entity. A Receipt lists these.
type Ref struct {
	Entity   Entity
	ID       int64 // its Neo4j id at the time
	Run      RunID
	Revision int64
}

// Ref names this version.
func (h Header) Ref() Ref {
	return Ref{Entity: h.Entity, ID: h.Source.ID, Run: h.Run, Revision: h.Revision}
}

// IDsOf lists the Neo4j ids of these versions.
func IDsOf(refs []Ref) []int64 {
	ids := make([]int64, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	return ids
}

// EntitiesOf lists the entities that these are versions of.
func EntitiesOf(refs []Ref) []Entity {
	entities := make([]Entity, len(refs))
	for i, ref := range refs {
		entities[i] = ref.Entity
	}
	return entities
}

var refSeed = maphash.MakeSeed()

// Hash is a short stand-in for the version. It differs from process to process, so it must not be stored. It needs the
// kind, since a node and a relationship can have the same Ref.
func (r Ref) Hash(kind Kind) uint64 {
	hash := maphash.Comparable(refSeed, r)
	if kind == KindRelationship {
		return ^hash
	}
	return hash
}

// MarshalText gives the form that receipts use: "entity id run.revision".
func (r Ref) MarshalText() ([]byte, error) {
	b := make([]byte, 0, 64)
	b = r.Entity.appendTo(b)
	b = append(b, ' ')
	b = strconv.AppendInt(b, r.ID, 10)
	b = append(b, ' ')
	return appendRunAndRevision(b, r.Run, r.Revision), nil
}

// UnmarshalText reads what MarshalText wrote.
func (r *Ref) UnmarshalText(text []byte) error {
	fields := fieldReader{rest: string(text)}
	r.Entity = fields.entity(' ')
	r.ID = fields.decimal(' ')
	r.Run = RunID(fields.decimal('.'))
	r.Revision = fields.decimal(' ')
	return fields.finish("reference", string(text))
}
