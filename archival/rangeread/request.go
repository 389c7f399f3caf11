package rangeread

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// maxNames is the most labels, and the most types, that a request may list.
const maxNames = 1000

// A Request is a Query as a person typed it.
type Request struct {
	From      string   `json:"from,omitempty"`
	To        string   `json:"to,omitempty"`
	All       bool     `json:"all,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	Types     []string `json:"types,omitempty"`
	Neighbors bool     `json:"neighbors,omitempty"`
	Context   string   `json:"context,omitempty"`
	// Subjects holds keys, which are personal data. So a Request must be neither stored nor logged.
	Subjects []string `json:"subject,omitempty"`
	Along    []string `json:"along,omitempty"`
}

// Parse reads dates without an offset in zone. Every error is a *usererror.Error whose Setting is a member of the
// request's JSON. Requests that mean the same give equal queries, once [Query.Resolve] has found their subjects.
func (r Request) Parse(zone *time.Location) (Query, error) {
	query, faults := r.parse(zone)
	if len(faults) > 0 {
		return Query{}, faults[0]
	}
	return query, nil
}

// Faults returns all that Parse would refuse, for a form that shows each error beside its field. It may repeat one.
func (r Request) Faults(zone *time.Location) []error {
	_, faults := r.parse(zone)
	// Parse stops at the first of two fields that belong together.
	if _, err := when.ParseDate(r.To, zone); err != nil && r.From+r.To != "" {
		faults = append(faults, usererror.InSetting("to", err))
	}
	if _, err := subject.ParsePaths(r.Along); err != nil {
		faults = append(faults, err)
	}
	return faults
}

// parse returns a query that is of use only if there are no faults.
func (r Request) parse(zone *time.Location) (_ Query, faults []error) {
	note := func(err error) {
		if err != nil {
			faults = append(faults, err)
		}
	}
	subjects, err := subject.ParseRequest(r.Subjects, r.Along)
	note(err)
	period, err := r.parsePeriod(zone)
	note(err)
	labels, err := parseNames("labels", r.Labels)
	note(err)
	types, err := parseNames("types", r.Types)
	note(err)
	context := cmp.Or(ContextChoice(r.Context), Whole)
	if context != Whole && context != Linked {
		note(usererror.Invalid("context", fmt.Sprintf("%.40q is not known", r.Context), "give whole or linked"))
	}

	query := Query{
		From:      period.Start,
		To:        period.End,
		All:       r.All,
		Labels:    labels,
		Types:     types,
		Neighbors: r.Neighbors,
		Context:   context,
		Zone:      zone,
	}
	if len(subjects.Keys) > 0 {
		query.unresolved = &subjects
		query.All = false // See spellOutAllYears.
	}
	return query, faults
}

// parsePeriod returns the zero period for All, and for subjects without dates.
func (r Request) parsePeriod(zone *time.Location) (when.Period, error) {
	hasDate := r.From != "" || r.To != ""
	switch {
	case r.All && hasDate:
		return when.Period{}, usererror.Invalid("all", "it stands in place of the two dates", "give one or the other")
	case r.All || (!hasDate && len(r.Subjects) > 0):
		return when.Period{}, nil
	case !hasDate:
		const hint = "give its two dates, such as from 2024-01 to 2024-03, or ask for all"
		return when.Period{}, usererror.Invalid("from", "the range is missing", hint)
	}
	return when.ParseRange(r.From, r.To, zone)
}

// parseNames checks labels or types, and returns them sorted and without repeats.
func parseNames(field string, names []string) ([]string, error) {
	if len(names) > maxNames {
		cause := fmt.Sprintf("%d names are over the limit of %d", len(names), maxNames)
		return nil, usererror.Invalid(field, cause, "give none to take them all")
	}
	for _, name := range names {
		if name == "" || len(name) > archival.MaxSearchableLabel || !utf8.ValidString(name) {
			cause := fmt.Sprintf("%.40q is not a name", name)
			hint := fmt.Sprintf("give 1 to %d bytes of text", archival.MaxSearchableLabel)
			return nil, usererror.Invalid(field, cause, hint)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}
