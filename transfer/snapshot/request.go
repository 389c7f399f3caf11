package snapshot

import (
	"fmt"
	"regexp"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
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

// Query checks the part of the request that selects data. Its error is ErrInvalid.
func (r Request) Query(zone *time.Location) (rangeread.Query, error) {
	query, err := rangeread.Request{From: r.From, To: r.To, All: r.All, Labels: r.Labels, Types: r.Types, Neighbors: r.Neighbors}.Parse(zone)
	if err != nil {
		return query, asInvalid(err)
	}
	return query, nil
}

func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return invalid("name", fmt.Sprintf("%.70q cannot name a snapshot", name),
			"use 1 to 63 letters, digits, _ or -")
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
		return age, asInvalid(usererror.InSetting("retain", err))
	case age.Duration() <= 0:
		return age, invalid("retain", "the snapshot would expire at once", "write an age such as "+DefaultRetain)
	case age.Duration() > limit.Duration():
		return age, invalid("retain", fmt.Sprintf("%s is longer than the limit of %s", age, limit),
			"ask for less, or raise snapshots.max_retain")
	}
	return age, nil
}
