package elastic

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Filter is a clause of the query DSL that selects documents.
type Filter map[string]any

// maxTerms is the server's default limit for one terms query.
const maxTerms = 65536

// Terms selects documents in which the field has one of the values; none if there is no value.
func Terms[T int64 | string](field Field, values ...T) Filter {
	if len(values) <= maxTerms {
		// The copy is never nil, which would be sent as null.
		return Filter{"terms": map[Field]any{field: append([]T{}, values...)}}
	}
	var filters []Filter
	for batch := range slices.Chunk(values, maxTerms) {
		filters = append(filters, Terms(field, batch...))
	}
	return Or(filters...)
}

// Has selects documents that have the field. A flag is stored only when it is true.
func Has(field Field) Filter {
	isFlag := field == Revised || field == WasDue
	if isFlag {
		return Filter{"term": map[Field]any{field: true}}
	}
	return Filter{"exists": object{"field": field}}
}

// Span selects documents with a number in [from, to).
func Span(field Field, from, to int64) Filter {
	return Filter{"range": map[Field]any{field: object{"gte": from, "lt": to}}}
}

// During selects documents with a time in [from, to); a zero bound is open. Both bounds are cut to the millisecond,
// as the indexed times are. So periods that meet never overlap, and a finer bound needs a check of the header.
func During(field Field, from, to time.Time) Filter {
	bounds := object{}
	if !from.IsZero() {
		bounds["gte"] = json.RawMessage(format.AppendSearchTime(nil, from))
	}
	if !to.IsZero() {
		bounds["lt"] = json.RawMessage(format.AppendSearchTime(nil, to))
	}
	if len(bounds) == 0 {
		return Has(field)
	}
	return Filter{"range": map[Field]any{field: bounds}}
}

// And selects what all of the filters do; everything if there is none.
func And(filters ...Filter) Filter {
	return Filter{"bool": object{"filter": append([]Filter{}, filters...)}}
}

// Or selects what any of the filters does. There must be one at least.
func Or(filters ...Filter) Filter {
	return Filter{"bool": object{"should": filters, "minimum_should_match": 1}}
}

// Not selects what the filter does not.
func Not(filter Filter) Filter { return Filter{"bool": object{"must_not": filter}} }

// Among selects the documents that were read under these Neo4j ids. Where the ids lie close together it selects those
// between them too, since a range costs the server far less than a list.
func Among(ids []int64) Filter {
	if len(ids) == 0 {
		return Terms(ID, ids...)
	}
	low, high := slices.Min(ids), slices.Max(ids)
	if closeTogether(low, high, len(ids)) {
		return Span(ID, low, high+1)
	}
	return Terms(ID, ids...)
}

// closeTogether reports whether so many ids are at least half of all the ids from low to high.
func closeTogether(low, high int64, count int) bool { return high-low < 2*int64(count) }

// VersionsOf selects every version of the entities first seen under these Neo4j ids, and some others besides.
func VersionsOf(origins ...int64) Filter { return Or(Terms(ID, origins...), Terms(Origin, origins...)) }

// AnyVersionOf selects every version of these entities, and some others besides.
func AnyVersionOf(entities []format.Entity) Filter { return VersionsOf(originsOf(entities)...) }

// originsOf lists the Neo4j ids under which these entities were first seen.
func originsOf(entities []format.Entity) []int64 {
	origins := make([]int64, len(entities))
	for i, entity := range entities {
		origins[i] = entity.ID
	}
	return origins
}

// withSearchKeys selects the documents that have one of these search keys.
func withSearchKeys(keys []format.Hash) Filter {
	values := make([]int64, len(keys))
	for i, key := range keys {
		values[i] = key.Term()
	}
	return Terms(Key, values...)
}

// writtenBy selects the documents, or the receipts, of these runs.
func writtenBy(runs ...format.RunID) Filter {
	numbers := make([]int64, len(runs))
	for i, run := range runs {
		numbers[i] = int64(run)
	}
	return Terms(Run, numbers...)
}

// Since selects the documents, or the receipts, of this run and of later ones.
func Since(run format.RunID) Filter { return Span(Run, int64(run), math.MaxInt64) }
