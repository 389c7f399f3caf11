package lifecycle

import (
	"iter"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/batches"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// batchSize is how many entities or versions one request names.
const batchSize = 4000

// An entitySet holds nodes, or relationships, at the cost of an idset.Set. Its keys are entities without their ids,
// since all that one run saw first have the same store and tag.
type entitySet map[format.Entity]*idset.Set

func setOf(entities []format.Entity) entitySet {
	set := entitySet{}
	for _, entity := range entities {
		set.add(entity)
	}
	return set
}

// add reports whether the entity is new to the set.
func (s entitySet) add(entity format.Entity) (isNew bool) {
	if s.has(entity) {
		return false
	}
	key := entity.WithoutID()
	if s[key] == nil {
		s[key] = &idset.Set{}
	}
	s[key].Add(entity.ID)
	return true
}

func (s entitySet) has(entity format.Entity) bool {
	ids := s[entity.WithoutID()]
	return ids != nil && ids.Has(entity.ID)
}

// hasEnd reports whether a relationship ends on a node of the set.
func (s entitySet) hasEnd(relationship *format.Document) bool {
	return s.has(relationship.Start.Entity) || s.has(relationship.End.Entity)
}

// addEnds adds both ends of a relationship.
func (s entitySet) addEnds(relationship *format.Document) {
	s.add(relationship.Start.Entity)
	s.add(relationship.End.Entity)
}

func (s entitySet) len() (count int64) {
	for _, ids := range s {
		count += ids.Len()
	}
	return count
}

// batches yields the entities in lists of at most batchSize. The set must not change meanwhile.
func (s entitySet) batches() iter.Seq[[]format.Entity] { return batches.Of(s.all, batchSize) }

func (s entitySet) all(yield func(format.Entity) bool) {
	for entity, ids := range s {
		for entity.ID = range ids.All() {
			if !yield(entity) {
				return
			}
		}
	}
}
