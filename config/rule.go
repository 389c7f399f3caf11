package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// AnyLabel stands for every label, in a rule and in Archive.Settings.
const AnyLabel = "*"

// Rule gives a time to the nodes, or the relationships, that it matches. The first that matches applies.
// Exactly one of Label and Type is set.
type Rule struct {
	Label          string              `yaml:"label"`
	Type           string              `yaml:"type"`
	WithLabels     []string            `yaml:"with_labels"`
	WithProperties []string            `yaml:"with_properties"`
	WithoutLabels  []string            `yaml:"without_labels"`
	Unless         map[string][]string `yaml:"unless"` // by property, the values as they were written
	Time           string              `yaml:"time"`
	Unit           string              `yaml:"unit"`
	Earliest       string              `yaml:"earliest"` // a date, as written
	Format         string              `yaml:"format"`
	TakeAlong      []Hop               `yaml:"take_along"`
	OlderThan      when.Age            `yaml:"older_than"`
	Before         string              `yaml:"before"` // a date, as written
}

func (r *Rule) fillDefaults() {
	if r.Type == "" {
		r.Label = cmp.Or(r.Label, AnyLabel)
	}
	r.Time = cmp.Or(r.Time, "inSightsTime")
	r.Unit = cmp.Or(r.Unit, when.UnitAuto)
	r.Earliest = cmp.Or(r.Earliest, "1990")
}

// Reader returns what reads the rule's time property. A month or a year is not due before its last day is.
func (r Rule) Reader(zone *time.Location) when.Reader {
	earliest, _ := when.ParseDate(r.Earliest, zone) // Validate refuses a bad date; none leaves the reader's default
	return when.Reader{Unit: r.Unit, Earliest: earliest.Start, Format: r.Format, Zone: zone, LastDay: true}
}

// Hop is one relationship from an owner to its dependents, written "-TYPE->" or "<-TYPE-".
type Hop struct {
	Type     string
	Outgoing bool // the relationship starts at the owner
}

// hopPattern also takes Cypher's spelling, "-[:TYPE]->".
var hopPattern = regexp.MustCompile(`^(<?)-(?:\[:(.+)\]|([^\[].*))-(>?)$`)

func (h Hop) String() string {
	if h.Outgoing {
		return "-" + h.Type + "->"
	}
	return "<-" + h.Type + "-"
}

// MarshalText writes what String returns.
func (h Hop) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads what String returns.
func (h *Hop) UnmarshalText(text []byte) error {
	match := hopPattern.FindStringSubmatch(string(text))
	if match == nil || (match[1] == "") == (match[4] == "") {
		return fmt.Errorf(`%.60q is not a relationship with one direction; write "-HAS_LINE->" or "<-REPLIES_TO-"`, text)
	}
	*h = Hop{Type: match[2] + match[3], Outgoing: match[4] != ""}
	return nil
}

// ErrNoCutoff says that neither a rule nor the archive has a cutoff. It is a *usererror.Error.
var ErrNoCutoff error = &usererror.Error{
	Invalid: true,
	Cause:   "no cutoff is set",
	Hint:    "set archive.older_than (such as 2y) or archive.before (such as 2023-01-01), or pass --older-than or --before",
}

// Cutoff returns the instant, in UTC, before which what r matches is due: the rule's own cutoff, else the archive's.
func (a Archive) Cutoff(r Rule, now time.Time, zone *time.Location) (time.Time, error) {
	before, olderThan := r.Before, r.OlderThan
	if before == "" && olderThan.IsZero() {
		before, olderThan = a.Before, a.OlderThan
	}
	if err := checkCutoff(before, olderThan, zone); err != nil {
		return time.Time{}, &usererror.Error{Invalid: true, Setting: "before", Cause: err.Error()}
	}
	switch {
	case before != "":
		period, err := when.ParseDate(before, zone)
		return period.Start, err
	case !olderThan.IsZero():
		return olderThan.Before(now.In(zone)).UTC(), nil
	}
	return time.Time{}, ErrNoCutoff
}

// SetCutoff replaces every configured cutoff, as the flags do. Given neither, it changes nothing.
func (a *Archive) SetCutoff(before string, olderThan when.Age) {
	if before == "" && olderThan.IsZero() {
		return
	}
	a.Before, a.OlderThan = before, olderThan
	a.Rules = slices.Clone(a.Rules) // a copy of the Archive keeps its own cutoffs
	for i := range a.Rules {
		a.Rules[i].Before, a.Rules[i].OlderThan = "", when.Age{}
	}
}
