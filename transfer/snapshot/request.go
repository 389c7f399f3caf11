package snapshot

import (
	"fmt"
	"regexp"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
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
	Context   string   `json:"context"` // empty for the whole context
	// Subjects holds keys, which are personal data. So a Request must be neither stored nor logged.
	Subjects []string `json:"subject"`
	Along    []string `json:"along"`

	// Reply asks for the outcome to be sent through the broker.
	Reply bool `json:"-"`
}

// DefaultRetain is how long a snapshot lives unless its request says otherwise.
const DefaultRetain = "7d"

// Query parses the part of the request that selects data, and leaves its subjects unresolved. Its error is ErrInvalid.
func (r Request) Query(zone *time.Location) (rangeread.Query, error) {
	query, err := r.selection().Parse(zone)
	if err != nil {
		return query, asInvalid(err)
	}
	return query, nil
}

// SelectionFaults returns every error that Query might, and none if Query succeeds.
func (r Request) SelectionFaults(zone *time.Location) []error {
	faults := r.selection().Faults(zone)
	for i, fault := range faults {
		faults[i] = asInvalid(fault)
	}
	return faults
}

func (r Request) selection() rangeread.Request {
	return rangeread.Request{
		From:      r.From,
		To:        r.To,
		All:       r.All,
		Labels:    r.Labels,
		Types:     r.Types,
		Neighbors: r.Neighbors,
		Context:   r.Context,
		Subjects:  r.Subjects,
		Along:     r.Along,
	}
}

func checkName(name string) error {
	if IsValidName(name) {
		return nil
	}
	const hint = "use 1 to 63 letters, digits, _ or -"
	if name == "" {
		return invalid("name", "the name is missing", hint)
	}
	return invalid("name", fmt.Sprintf("%.70q cannot name a snapshot", name), hint)
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,63}$`)

// IsValidName reports whether a snapshot may have this name, which becomes part of a container's and a folder's name.
func IsValidName(name string) bool { return namePattern.MatchString(name) }

func (s *Service) parseRetain(text string) (when.Age, error) {
	limit := s.Settings.MaxRetain
	if text == "" {
		return defaultRetain(limit), nil
	}
	age, err := when.ParseAge(text)
	switch {
	case err != nil:
		return age, asInvalid(usererror.InSetting("retain", err))
	case age.Duration() <= 0:
		return age, invalid("retain", "the snapshot would expire at once", "write an age such as "+DefaultRetain)
	case age.Duration() > limit.Duration():
		hint := "ask for less"
		if s.Caller.Via == audit.ViaCLI { // Anyone else is unlikely to have the settings at hand.
			hint += ", or raise snapshots.max_retain"
		}
		return age, invalid("retain", fmt.Sprintf("%s is longer than the limit of %s", age, limit), hint)
	}
	return age, nil
}

func defaultRetain(limit when.Age) when.Age {
	age := when.MustAge(DefaultRetain)
	if age.Duration() > limit.Duration() {
		return limit
	}
	return age
}
