package transfer

import (
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/slice"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Request asks for a snapshot, with its values as they were typed.
type Request struct {
	Name      string   `json:"name"`
	From      string   `json:"from"`
	To        string   `json:"to"`
	All       bool     `json:"all"`
	Retain    string   `json:"retain"` // empty for DefaultRetain, or snapshots.max_retain if that is shorter
	Labels    []string `json:"labels"`
	Types     []string `json:"types"`
	Neighbors bool     `json:"neighbors"`

	// Reply makes the outcome a Reply that is owed.
	Reply bool `json:"-"`
}

// DefaultRetain is how long a snapshot lives unless its request says otherwise.
const DefaultRetain = "7d"

// A record is read on every pass of every agent, so what a request puts in it is bounded.
const (
	maxFilters      = 1000
	maxFilterLength = 1000
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,63}$`)

// Query checks the part of the request that selects data. Its error is a *RequestError.
func (r Request) Query(zone *time.Location) (query slice.Query, err error) {
	query = slice.Query{All: r.All, Neighbors: r.Neighbors}
	if query.Labels, err = filterNames("labels", r.Labels); err != nil {
		return query, err
	}
	if query.Types, err = filterNames("types", r.Types); err != nil {
		return query, err
	}
	switch {
	case r.All && (r.From != "" || r.To != ""):
		return query, invalid("all", "this takes the place of both dates; leave out either it or them")
	case r.All:
		return query, nil
	case r.From == "":
		return query, invalid("from", "the first date is missing; write one such as 2024-01-01, 2024-Q1 or 2024, or ask for all")
	case r.To == "":
		return query, invalid("to", "the last date is missing; write one such as 2024-03-31, 2024-Q1 or 2024, or ask for all")
	}
	period, err := when.ParseRange(r.From, r.To, zone)
	if fault, ok := errors.AsType[*when.FieldError](err); ok {
		return query, invalid(fault.Field, "%v", fault.Err)
	}
	query.From, query.To = period.Start, period.End
	return query, err
}

// filterNames sorts labels or types, so that the same ones in another order are the same request.
func filterNames(field string, names []string) ([]string, error) {
	if len(names) > maxFilters {
		return nil, invalid(field, "%d are too many; name at most %d, or none for all of them", len(names), maxFilters)
	}
	for _, name := range names {
		if name == "" || len(name) > maxFilterLength {
			return nil, invalid(field, "%.40q is not a name; write 1 to %d bytes", name, maxFilterLength)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

func sameQuery(a, b slice.Query) bool {
	return a.All == b.All && a.From.Equal(b.From) && a.To.Equal(b.To) && a.Neighbors == b.Neighbors &&
		slices.Equal(a.Labels, b.Labels) && slices.Equal(a.Types, b.Types)
}

func checkName(name string) error {
	if !namePattern.MatchString(name) {
		return invalid("name", "%.70q cannot name a snapshot; use 1 to 63 letters, digits, _ or -", name)
	}
	return nil
}

func parseRetain(text string, limit when.Age) (when.Age, error) {
	if text == "" {
		if usual := when.MustAge(DefaultRetain); usual.Duration() <= limit.Duration() {
			return usual, nil
		}
		return limit, nil
	}
	age, err := when.ParseAge(text)
	switch {
	case err != nil:
		return age, invalid("retain", "%v", err)
	case age.Duration() <= 0:
		return age, invalid("retain", "the snapshot would expire at once; write an age such as %s", DefaultRetain)
	case age.Duration() > limit.Duration():
		return age, invalid("retain", "%s is longer than the limit of %s; ask for less, or raise snapshots.max_retain", age, limit)
	}
	return age, nil
}
