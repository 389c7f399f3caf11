package archival

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/batches"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// A cohort is the versions with one revision that one run wrote. Within it, a Neo4j id names one version.
type cohort struct {
	Run      format.RunID `json:"run"`
	Revision int64        `json:"revision"`
}

// A VersionSet holds versions of nodes, or of relationships, in a bit or a few bytes each.
type VersionSet map[cohort]*idset.Set

func cohortOf(ref format.Ref) cohort { return cohort{Run: ref.Run, Revision: ref.Revision} }

// Add puts a version into the set.
func (s VersionSet) Add(ref format.Ref) {
	if s[cohortOf(ref)] == nil {
		s[cohortOf(ref)] = &idset.Set{}
	}
	s[cohortOf(ref)].Add(ref.ID)
}

// Has reports whether the set holds a version.
func (s VersionSet) Has(ref format.Ref) bool {
	ids := s[cohortOf(ref)]
	return ids != nil && ids.Has(ref.ID)
}

// Remove takes a version out of the set.
func (s VersionSet) Remove(ref format.Ref) {
	if ids := s[cohortOf(ref)]; ids != nil {
		ids.Remove(ref.ID)
	}
}

// RemoveAll takes out every version of another set.
func (s VersionSet) RemoveAll(other VersionSet) {
	for cohort, ids := range other {
		if s[cohort] != nil {
			s[cohort].RemoveAll(ids)
		}
	}
}

// CountAfter counts the versions that later runs wrote.
func (s VersionSet) CountAfter(run format.RunID) (count int64) {
	for cohort, ids := range s {
		if cohort.Run > run {
			count += ids.Len()
		}
	}
	return count
}

// Clone returns a copy that changes on its own.
func (s VersionSet) Clone() VersionSet {
	clone := make(VersionSet, len(s))
	for cohort, ids := range s {
		clone[cohort] = ids.Clone()
	}
	return clone
}

// Under returns the versions under these ids. Their refs lack the entity.
func (s VersionSet) Under(wanted *idset.Set) (refs []format.Ref) {
	for cohort, ids := range s {
		for id := range ids.Intersection(wanted).All() {
			refs = append(refs, format.Ref{ID: id, Run: cohort.Run, Revision: cohort.Revision})
		}
	}
	return refs
}

// All yields every version. The refs lack the entity.
func (s VersionSet) All() iter.Seq[format.Ref] {
	return func(yield func(format.Ref) bool) {
		for _, cohort := range s.cohorts() {
			for id := range s[cohort].All() {
				if !yield(format.Ref{ID: id, Run: cohort.Run, Revision: cohort.Revision}) {
					return
				}
			}
		}
	}
}

// Len counts the versions.
func (s VersionSet) Len() int64 { return s.CountAfter(-1) }

// Batches yields the versions, oldest run first, in lists of at most size. The refs lack the entity.
func (s VersionSet) Batches(size int) iter.Seq[[]format.Ref] { return batches.Of(s.All(), size) }

// IDs returns the Neo4j ids under which the versions were read.
func (s VersionSet) IDs() *idset.Set {
	all := &idset.Set{}
	for _, ids := range s {
		all.AddAll(ids)
	}
	return all
}

func (s VersionSet) cohorts() []cohort {
	return slices.SortedFunc(maps.Keys(s), func(a, b cohort) int {
		return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Revision, b.Revision))
	})
}

type storedCohort struct {
	cohort
	IDs *idset.Set `json:"ids"`
}

// MarshalJSON lists the cohorts that are not empty.
func (s VersionSet) MarshalJSON() ([]byte, error) {
	stored := []storedCohort{}
	for _, cohort := range s.cohorts() {
		if s[cohort].Len() > 0 {
			stored = append(stored, storedCohort{cohort: cohort, IDs: s[cohort]})
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON adds what MarshalJSON wrote to a set that exists.
func (s VersionSet) UnmarshalJSON(text []byte) error {
	var stored []storedCohort
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	for _, entry := range stored {
		s[entry.cohort] = cmp.Or(entry.IDs, &idset.Set{})
	}
	return nil
}

// PerKind has one value for nodes and one for relationships.
type PerKind[T any] struct {
	Nodes         T `json:"nodes"`
	Relationships T `json:"relationships"`
}

// Of returns the value for a kind. Both kinds of node have the same.
func (p *PerKind[T]) Of(kind format.Kind) *T {
	if kind == format.KindRelationship {
		return &p.Relationships
	}
	return &p.Nodes
}

// NewVersionSets returns two empty sets.
func NewVersionSets() PerKind[VersionSet] {
	return PerKind[VersionSet]{Nodes: VersionSet{}, Relationships: VersionSet{}}
}
