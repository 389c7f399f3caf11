package elastic

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Filter selects documents.
type Filter map[string]any

// maxTerms is the server's default limit for one terms query.
const maxTerms = 65536

// Terms selects documents in which the field has one of the values.
func Terms[T int64 | string](field Field, values ...T) Filter {
	if len(values) <= maxTerms {
		return Filter{"terms": map[Field]any{field: append([]T{}, values...)}}
	}
	var parts []Filter
	for part := range slices.Chunk(values, maxTerms) {
		parts = append(parts, Terms(field, part...))
	}
	return Or(parts...)
}

// Has selects documents that have the field.
func Has(field Field) Filter {
	if field == Revised || field == WasDue {
		return Filter{"term": map[Field]any{field: true}}
	}
	return Filter{"exists": object{"field": field}}
}

// Span selects documents with a number in [from, to).
func Span(field Field, from, to int64) Filter {
	return Filter{"range": map[Field]any{field: object{"gte": from, "lt": to}}}
}

// During selects documents with a time in [from, to); a zero bound is open. Both bounds are cut to the millisecond,
// as the indexed times are, so windows that meet never overlap, and a finer bound needs a check of the stamp.
func During(field Field, from, to time.Time) Filter {
	bounds := object{}
	for name, bound := range map[string]time.Time{"gte": from, "lt": to} {
		if !bound.IsZero() {
			bounds[name] = json.RawMessage(format.AppendSearchTime(nil, bound))
		}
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

// VersionsOf selects every version of the entities first seen under these Neo4j ids, and some others besides.
func VersionsOf(origins ...int64) Filter { return Or(Terms(ID, origins...), Terms(Origin, origins...)) }

// writtenBy selects the documents, or the receipts, of these runs.
func writtenBy(runs ...format.RunID) Filter {
	numbers := make([]int64, len(runs))
	for i, run := range runs {
		numbers[i] = int64(run)
	}
	return Terms(Run, numbers...)
}
