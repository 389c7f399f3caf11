package config

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// AnyLabel stands for every label, in a rule and in Archive.Keys.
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
	LastUsed       []string            `yaml:"last_used"` // read like Time
	Unit           string              `yaml:"unit"`
	Earliest       string              `yaml:"earliest"` // a date, as written
	Format         string              `yaml:"format"`
	TakeAlong      []Hop               `yaml:"take_along"`
	OlderThan      when.Age            `yaml:"older_than"`
	Before         string              `yaml:"before"` // a date, as written
}

// Reader returns what reads the rule's time property. A month or a year is not due before its last day is.
func (r Rule) Reader(zone *time.Location) when.Reader {
	// Validate has refused a malformed date. An empty one leaves the reader its default.
	earliest, _ := when.ParseDate(r.Earliest, zone)
	return when.Reader{Unit: r.Unit, Earliest: earliest.Start, Format: r.Format, Zone: zone, LastDay: true}
}

// Hop is one relationship from a due node, the owner, to the dependents that go with it. It is
// written "-TYPE->" or "<-TYPE-".
type Hop struct {
	Type     string
	Outgoing bool // the relationship starts at the owner
}

// hopPattern captures the left arrowhead, the type in Cypher's spelling ("-[:TYPE]->"), the type in the short spelling,
// and the right arrowhead.
var hopPattern = regexp.MustCompile(`^(<?)-(?:\[:(.+)\]|([^\[].*))-(>?)$`)

// The patterns of a type that is really several hops in a row, in the short spelling and in Cypher's.
var (
	severalShortHops  = regexp.MustCompile(`->|<-|--`)
	severalCypherHops = regexp.MustCompile(`\]-.*-\[:`)
)

func (h Hop) String() string {
	name := h.Type
	if severalShortHops.MatchString(name) {
		name = "[:" + name + "]"
	}
	if h.Outgoing {
		return "-" + name + "->"
	}
	return "<-" + name + "-"
}

// MarshalText writes what String returns.
func (h Hop) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads what String returns.
func (h *Hop) UnmarshalText(text []byte) error {
	match := hopPattern.FindStringSubmatch(string(text))
	if match == nil {
		return notAHop(text)
	}
	if severalCypherHops.MatchString(match[2]) || severalShortHops.MatchString(match[3]) {
		cause := fmt.Sprintf("%.60q is several relationships in a row", text)
		return usererror.New(cause, `a dependent is one step from its owner; write a type with arrows as "-[:TYPE]->"`)
	}
	incoming := match[1] == "<"
	outgoing := match[4] == ">"
	if incoming == outgoing {
		return notAHop(text)
	}
	*h = Hop{Type: cmp.Or(match[2], match[3]), Outgoing: outgoing}
	return nil
}

func notAHop(text []byte) error {
	cause := fmt.Sprintf("%.60q is not a relationship with one direction", text)
	return usererror.New(cause, `write "-HAS_LINE->" or "<-REPLIES_TO-"`)
}
