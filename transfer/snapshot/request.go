package snapshot

import (
	"errors"
	"regexp"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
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

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,63}$`)

// Query checks the part of the request that selects data. Its error is a *RequestError.
func (r Request) Query(zone *time.Location) (rangeread.Query, error) {
	query, err := rangeread.Request{From: r.From, To: r.To, All: r.All, Labels: r.Labels, Types: r.Types, Neighbors: r.Neighbors}.Parse(zone)
	if fault, ok := errors.AsType[*when.FieldError](err); ok {
		return query, invalid(fault.Field, "%v", fault.Err)
	}
	return query, err
}

func CheckName(name string) error {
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
