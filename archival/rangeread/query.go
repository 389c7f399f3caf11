// Package rangeread reads a time range out of an archive: what it would hold, and then each of its entities once.
package rangeread

import (
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// OutOfRangeLabel marks a node that is there for a relationship's sake, although its own time is outside the range.
const OutOfRangeLabel = "_OutOfRange"

const maxNames = 1000

// A Query selects a part of the archive.
type Query struct {
	From      time.Time `json:"from,omitzero"`
	To        time.Time `json:"to,omitzero"`         // exclusive
	All       bool      `json:"all,omitempty"`       // in place of From and To
	Labels    []string  `json:"labels,omitempty"`    // only nodes with one of these, and their far ends
	Types     []string  `json:"types,omitempty"`     // only relationships of these
	Neighbors bool      `json:"neighbors,omitempty"` // also far ends whose time is outside the range
}

// Counts say how much a range holds. Nodes leaves out the context nodes.
type Counts struct {
	Nodes                int64 `json:"nodes"`
	ContextNodes         int64 `json:"context_nodes"`
	Relationships        int64 `json:"relationships"`
	RelationshipsLeftOut int64 `json:"links_left_out"`
}

// A Request is a Query as a person typed it.
type Request struct {
	From      string   `json:"from,omitempty"`
	To        string   `json:"to,omitempty"`
	All       bool     `json:"all,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	Types     []string `json:"types,omitempty"`
	Neighbors bool     `json:"neighbors,omitempty"`
}

// Parse reads dates without an offset in zone. Every error is a *usererror.Error whose Setting is a member of the
// request's JSON. Requests that mean the same give equal queries.
func (r Request) Parse(zone *time.Location) (q Query, err error) {
	q = Query{All: r.All, Neighbors: r.Neighbors && !r.All}
	switch dated := r.From != "" || r.To != ""; {
	case r.All && dated:
		return Query{}, usererror.Invalid("all", "it stands in place of the two dates",
			"give one or the other")
	case !r.All && !dated:
		return Query{}, usererror.Invalid("from", "the range is missing",
			"give its two dates, such as from 2024-01 to 2024-03, or ask for all")
	case dated:
		period, err := when.ParseRange(r.From, r.To, zone)
		if err != nil {
			return Query{}, err
		}
		q.From, q.To = period.Start, period.End
	}
	if q.Labels, err = parseNames("labels", r.Labels); err != nil {
		return Query{}, err
	}
	if q.Types, err = parseNames("types", r.Types); err != nil {
		return Query{}, err
	}
	return q, nil
}

func parseNames(field string, names []string) ([]string, error) {
	if len(names) > maxNames {
		return nil, usererror.Invalid(field, fmt.Sprintf("%d names are over the limit of %d", len(names), maxNames),
			"give none to take them all")
	}
	for _, name := range names {
		if name == "" || len(name) > archival.MaxSearchableLabel || !utf8.ValidString(name) {
			return nil, usererror.Invalid(field, fmt.Sprintf("%.40q is not a name", name),
				fmt.Sprintf("give 1 to %d bytes of text", archival.MaxSearchableLabel))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// Equal reports whether two parsed queries select the same.
func (q Query) Equal(other Query) bool {
	return q.From.Equal(other.From) && q.To.Equal(other.To) && q.All == other.All && q.Neighbors == other.Neighbors &&
		slices.Equal(q.Labels, other.Labels) && slices.Equal(q.Types, other.Types)
}

// Describe words the range for people: "1 Jan 2020 to 31 Mar 2020", or "the whole archive".
func (q Query) Describe(zone *time.Location) string {
	if q.All {
		return "the whole archive"
	}
	return when.Period{Start: q.From, End: q.To}.Describe(zone)
}

// covers reports whether a time is in the range. Only All covers the zero time of what is timeless.
func (q Query) covers(t time.Time) bool {
	return q.All || (!t.IsZero() && !t.Before(q.From) && t.Before(q.To))
}

// during selects what covers does, and what shares a millisecond with an edge.
func (q Query) during(field elastic.Field) elastic.Filter {
	if q.All {
		return elastic.And()
	}
	return elastic.During(field, q.From, q.To.Add(time.Millisecond-1))
}

// takesTimedLinks reports whether a relationship is selected by its own time. Labels alone ask for nodes.
func (q Query) takesTimedLinks() bool { return len(q.Labels) == 0 || len(q.Types) > 0 }
