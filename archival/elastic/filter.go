package elastic

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A queryFilter is a clause of the query DSL that selects documents.
type queryFilter map[string]any

// maxTerms is the server's default limit for one terms query.
const maxTerms = 65536

// terms selects documents in which the field has one of the values; none if there is no value.
func terms[T int64 | ~string](field fieldName, values ...T) queryFilter {
	if len(values) <= maxTerms {
		// The copy is never nil, which would be sent as null.
		return queryFilter{"terms": map[fieldName]any{field: append([]T{}, values...)}}
	}
	var filters []queryFilter
	for batch := range slices.Chunk(values, maxTerms) {
		filters = append(filters, terms(field, batch...))
	}
	return or(filters...)
}

// has selects documents that have the field. A flag is stored only when it is true.
func has(field fieldName) queryFilter {
	isFlag := field == fieldRevised || field == fieldWasDue || field == fieldContext || field == fieldExcluded
	if isFlag {
		return queryFilter{"term": map[fieldName]any{field: true}}
	}
	return queryFilter{"exists": object{"field": field}}
}

// between selects documents with a number in [from, to).
func between(field fieldName, from, to int64) queryFilter {
	return queryFilter{"range": map[fieldName]any{field: object{"gte": from, "lt": to}}}
}

// during selects documents with a time in [from, to); a zero bound is open. Both bounds are cut to the millisecond,
// as the indexed times are. So periods that meet never overlap, and a finer bound needs a check of the header.
func during(field fieldName, from, to time.Time) queryFilter {
	bounds := object{}
	if !from.IsZero() {
		bounds["gte"] = json.RawMessage(format.AppendSearchTime(nil, from))
	}
	if !to.IsZero() {
		bounds["lt"] = json.RawMessage(format.AppendSearchTime(nil, to))
	}
	if len(bounds) == 0 {
		return has(field)
	}
	return queryFilter{"range": map[fieldName]any{field: bounds}}
}

// and selects what all of the filters do; everything if there is none.
func and(filters ...queryFilter) queryFilter {
	return queryFilter{"bool": object{"filter": append([]queryFilter{}, filters...)}}
}

// or selects what any of the filters does. There must be one at least.
func or(filters ...queryFilter) queryFilter {
	return queryFilter{"bool": object{"should": filters, "minimum_should_match": 1}}
}

// not selects what the filter does not.
func not(filter queryFilter) queryFilter { return queryFilter{"bool": object{"must_not": filter}} }

// readUnder selects the documents that were read under these Neo4j ids. Where the ids lie close together it selects
// those between them too, since a range costs the server far less than a list.
func readUnder(ids []int64) queryFilter {
	if len(ids) == 0 {
		return terms(fieldID, ids...)
	}
	low, high := slices.Min(ids), slices.Max(ids)
	if closeTogether(low, high, len(ids)) {
		return between(fieldID, low, high+1)
	}
	return terms(fieldID, ids...)
}

// closeTogether reports whether so many ids are at least half of all the ids from low to high.
func closeTogether(low, high int64, count int) bool { return high-low < 2*int64(count) }

// versionsOfOrigins selects every version of the entities first seen under these Neo4j ids, and some others besides.
func versionsOfOrigins(origins ...int64) queryFilter {
	return or(terms(fieldID, origins...), terms(fieldOrigin, origins...))
}

// versionsOf selects every version of these entities, and some others besides.
func versionsOf(entities []format.Entity) queryFilter {
	return versionsOfOrigins(originsOf(entities)...)
}

// endingOn selects the relationships that end on these nodes, and some others besides.
func endingOn(nodes []format.Entity) queryFilter { return terms(fieldEnds, originsOf(nodes)...) }

// originsOf lists the Neo4j ids under which these entities were first seen.
func originsOf(entities []format.Entity) []int64 {
	origins := make([]int64, len(entities))
	for i, entity := range entities {
		origins[i] = entity.ID
	}
	return origins
}

// withSearchKeys selects the documents that have one of these search keys, and a few others besides.
func withSearchKeys(keys []format.Hash) queryFilter {
	var values []int64
	for _, key := range keys {
		values = append(values, key.Terms()...)
	}
	return terms(fieldKey, values...)
}

// writtenBy selects the documents, or the receipts, of these runs.
func writtenBy(runs ...format.RunID) queryFilter {
	numbers := make([]int64, len(runs))
	for i, run := range runs {
		numbers[i] = int64(run)
	}
	return terms(fieldRun, numbers...)
}

// writtenSince selects the documents, or the receipts, of this run and of later ones.
func writtenSince(run format.RunID) queryFilter { return between(fieldRun, int64(run), math.MaxInt64) }

// writtenBetween selects the documents, or the receipts, of the runs after one and through another.
func writtenBetween(after, through format.RunID) queryFilter {
	return between(fieldRun, int64(after)+1, int64(through)+1)
}

// versionsNamed selects these versions, and perhaps some others that their runs wrote.
func versionsNamed(refs []format.Ref) queryFilter {
	// Each clause takes as few runs as the server's limit on clauses allows, since it also selects what one of its
	// runs wrote under the ids of another.
	const maxClauses = 250

	idsByRun := map[format.RunID][]int64{}
	for _, ref := range refs {
		idsByRun[ref.Run] = append(idsByRun[ref.Run], ref.ID)
	}
	if len(idsByRun) == 0 {
		return not(and())
	}
	var clauses []queryFilter
	for runs := range slices.Chunk(slices.Sorted(maps.Keys(idsByRun)), (len(idsByRun)-1)/maxClauses+1) {
		var ids []int64
		for _, run := range runs {
			ids = append(ids, idsByRun[run]...)
		}
		clauses = append(clauses, and(writtenBy(runs...), readUnder(ids)))
	}
	return or(clauses...)
}

// notEnded selects the versions without an ending.
func notEnded() queryFilter { return not(has(fieldUntil)) }

// endedBy selects the versions whose ending has one of these causes.
func endedBy(causes ...format.Cause) queryFilter { return terms(fieldEnding, causes...) }

// endedAfter selects the versions that a later run has ended.
func endedAfter(run format.RunID) queryFilter {
	return between(fieldUntil, int64(run)+1, math.MaxInt64)
}

// due selects the versions that were archived as due.
func (a *Archive) due() queryFilter {
	return not(or(a.inContextIndex(), has(fieldContext), has(fieldExcluded)))
}
