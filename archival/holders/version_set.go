package holders

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// A cohort is the versions with one revision that one run wrote. Within it, a Neo4j id names one version.
type cohort struct {
	Run      format.RunID `json:"run"`
	Revision int64        `json:"revision"`
}

// A versionSet holds versions of nodes, or of relationships, in a bit or a few bytes each.
type versionSet map[cohort]*idset.Set

func cohortOf(ref format.Ref) cohort { return cohort{Run: ref.Run, Revision: ref.Revision} }

func (s versionSet) add(ref format.Ref) {
	if s[cohortOf(ref)] == nil {
		s[cohortOf(ref)] = &idset.Set{}
	}
	s[cohortOf(ref)].Add(ref.ID)
}

func (s versionSet) has(ref format.Ref) bool {
	ids := s[cohortOf(ref)]
	return ids != nil && ids.Has(ref.ID)
}

func (s versionSet) remove(ref format.Ref) {
	if ids := s[cohortOf(ref)]; ids != nil {
		ids.Remove(ref.ID)
	}
}

func (s versionSet) removeAll(other versionSet) {
	for cohort, ids := range other {
		if s[cohort] != nil {
			s[cohort].RemoveAll(ids)
		}
	}
}

// countAfter counts the versions that later runs wrote.
func (s versionSet) countAfter(run format.RunID) (count int64) {
	for cohort, ids := range s {
		if cohort.Run > run {
			count += ids.Len()
		}
	}
	return count
}

func (s versionSet) clone() versionSet {
	clone := make(versionSet, len(s))
	for cohort, ids := range s {
		clone[cohort] = ids.Clone()
	}
	return clone
}

// under returns the versions under these ids. Their refs lack the entity.
func (s versionSet) under(wanted *idset.Set) (refs []format.Ref) {
	for cohort, ids := range s {
		for id := range ids.Intersection(wanted).All() {
			refs = append(refs, format.Ref{ID: id, Run: cohort.Run, Revision: cohort.Revision})
		}
	}
	return refs
}

// all yields every version. The refs lack the entity.
func (s versionSet) all() iter.Seq[format.Ref] {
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

func (s versionSet) cohorts() []cohort {
	return slices.SortedFunc(maps.Keys(s), func(a, b cohort) int {
		return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Revision, b.Revision))
	})
}

type storedCohort struct {
	cohort
	IDs *idset.Set `json:"ids"`
}

// MarshalJSON lists the cohorts that are not empty.
func (s versionSet) MarshalJSON() ([]byte, error) {
	stored := []storedCohort{}
	for _, cohort := range s.cohorts() {
		if s[cohort].Len() > 0 {
			stored = append(stored, storedCohort{cohort: cohort, IDs: s[cohort]})
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON adds what MarshalJSON wrote to a set that exists.
func (s versionSet) UnmarshalJSON(text []byte) error {
	var stored []storedCohort
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	for _, entry := range stored {
		s[entry.cohort] = cmp.Or(entry.IDs, &idset.Set{})
	}
	return nil
}

// perKind has one value for nodes and one for relationships.
type perKind[T any] struct {
	Nodes         T `json:"nodes"`
	Relationships T `json:"relationships"`
}

func (p *perKind[T]) of(kind format.Kind) *T {
	if kind == format.KindRelationship {
		return &p.Relationships
	}
	return &p.Nodes
}

func newVersionSets() perKind[versionSet] {
	return perKind[versionSet]{Nodes: versionSet{}, Relationships: versionSet{}}
}

var bothKinds = [...]format.Kind{format.KindNode, format.KindRelationship}
