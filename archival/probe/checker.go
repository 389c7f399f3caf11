package probe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// trialSize is the number of entities on which a setting is tried.
const trialSize = 200

// A MissingName is a label, a type or a property that the settings name and the graph does not have.
type MissingName struct {
	Setting    string // the key of the rule that holds it, such as "time"
	Name       string
	Suggestion string // a similar name that the graph has, if there is one
}

// A RuleTrial is what a rule makes of the first few entities that it matches.
type RuleTrial struct {
	// Matched is the number of entities that were read. If it is zero because of a wrong name, that is in Missing.
	Matched         int64
	Time            TimeProperty
	UnreadableValue string        // an example, if there is one
	Better          *TimeProperty // a way to read more of the values, if there is one
	// UnreadableUse has those under last_used of which some value is no time, with an example.
	UnreadableUse map[string]string
	Missing       []MissingName
}

// A Checker tries settings out on a graph. Give its calls a deadline: to find that a property exists only under other
// labels takes a scan.
type Checker struct {
	Labels, Types []string

	db           *neo4jdb.Database
	propertyKeys []string
}

// NewChecker reads the names that the graph uses.
func NewChecker(ctx context.Context, db *neo4jdb.Database) (*Checker, error) {
	labels, types, err := db.NamesInUse(ctx)
	if err != nil {
		return nil, err
	}
	propertyKeys, err := db.PropertyKeys(ctx)
	return &Checker{Labels: labels, Types: types, db: db, propertyKeys: propertyKeys}, err
}

// TryRule looks for each name that a rule uses, and reads the times of its first matches.
func (c *Checker) TryRule(ctx context.Context, rule config.Rule, zone *time.Location) (RuleTrial, error) {
	if missing := c.missingLabelsOrType(rule); len(missing) > 0 {
		return RuleTrial{Missing: missing}, nil
	}
	population := populationOf(rule)
	required := append([]string{rule.Time}, rule.WithProperties...)
	matches, err := c.firstWith(ctx, population, required, trialSize)
	if err != nil {
		return RuleTrial{}, err
	}
	if len(matches) == 0 {
		missing, err := c.missingRequiredProperties(ctx, population, rule)
		return RuleTrial{Missing: missing}, err
	}

	trial := readTimes(rule, matches, zone)
	trial.UnreadableUse = findUnreadableUse(rule, matches, zone)
	sparing := slices.Concat(rule.LastUsed, slices.Sorted(maps.Keys(rule.Unless)))
	trial.Missing, err = c.missingProperties(ctx, population, "property", sparing)
	trial.Missing = append(trial.Missing, missingNames("without_labels", rule.WithoutLabels, c.Labels)...)
	for _, hop := range rule.TakeAlong {
		trial.Missing = append(trial.Missing, missingNames("take_along", []string{hop.Type}, c.Types)...)
	}
	return trial, err
}

// TryKey looks for the label and the properties of a key.
func (c *Checker) TryKey(ctx context.Context, label string, properties []string) ([]MissingName, error) {
	if label == config.AnyLabel {
		return c.missingProperties(ctx, neo4jdb.Population{}, "property", properties)
	}
	if missing := missingNames("label", []string{label}, c.Labels); len(missing) > 0 {
		return missing, nil
	}
	return c.missingProperties(ctx, nodesOf(label), "property", properties)
}

// populationOf returns the entities that have a rule's labels or its type.
func populationOf(rule config.Rule) neo4jdb.Population {
	population := neo4jdb.Population{Labels: rule.WithLabels, Type: rule.Type, AnyType: rule.Type == config.AnyLabel}
	if rule.Type == "" && rule.Label != config.AnyLabel {
		population.Labels = append([]string{rule.Label}, rule.WithLabels...)
	}
	return population
}

// readTimes reads the times of a rule's matches. If some are unreadable, it looks for a better way.
func readTimes(rule config.Rule, matches []format.Properties, zone *time.Location) RuleTrial {
	var values []any
	for _, properties := range matches {
		// A placeholder that the rule lists under unless is no fault.
		if value := properties.Get(rule.Time); !slices.Contains(rule.Unless[rule.Time], fmt.Sprint(value)) {
			values = append(values, value)
		}
	}
	trial := RuleTrial{Matched: int64(len(matches)), Time: readValues(rule, values, zone)}
	if trial.Time.Unreadable == 0 {
		return trial
	}
	trial.UnreadableValue = trial.Time.unreadableExample()
	if best := bestReading(rule.Time, values, zone); best.Readable > trial.Time.Readable {
		trial.Better = &best
	}
	return trial
}

func findUnreadableUse(rule config.Rule, matches []format.Properties, zone *time.Location) map[string]string {
	examples := map[string]string{}
	for _, property := range rule.LastUsed {
		var values []any
		for _, properties := range matches {
			if value := properties.Get(property); !when.MeansNever(neo4jdb.TimeValue(value)) {
				values = append(values, value)
			}
		}
		if reading := readValues(rule, values, zone); reading.Unreadable > 0 {
			examples[property] = reading.unreadableExample()
		}
	}
	return examples
}

// firstWith is Database.FirstWith, but spares a large graph the scan for a property that it has never had.
func (c *Checker) firstWith(
	ctx context.Context, population neo4jdb.Population, properties []string, limit int,
) ([]format.Properties, error) {
	for _, property := range properties {
		if !slices.Contains(c.propertyKeys, property) {
			return nil, nil
		}
	}
	return c.db.FirstWith(ctx, population, properties, limit)
}

// missingLabelsOrType returns those of the labels, or the type, that a rule requires and the graph does not have.
func (c *Checker) missingLabelsOrType(rule config.Rule) []MissingName {
	var missing []MissingName
	switch {
	case rule.Type != "" && rule.Type != config.AnyLabel:
		missing = missingNames("type", []string{rule.Type}, c.Types)
	case rule.Type == "" && rule.Label != config.AnyLabel:
		missing = missingNames("label", []string{rule.Label}, c.Labels)
	}
	return append(missing, missingNames("with_labels", rule.WithLabels, c.Labels)...)
}

// missingRequiredProperties explains why a rule matches nothing: no entity has its time, or else its with_properties.
func (c *Checker) missingRequiredProperties(
	ctx context.Context, population neo4jdb.Population, rule config.Rule,
) ([]MissingName, error) {
	missing, err := c.missingProperties(ctx, population, "time", []string{rule.Time})
	if err != nil || len(missing) > 0 {
		return missing, err
	}
	return c.missingProperties(ctx, population, "with_properties", rule.WithProperties)
}

// missingProperties returns the properties that no member of a population has. It searches the whole population only
// for those that its first few members lack.
func (c *Checker) missingProperties(
	ctx context.Context, population neo4jdb.Population, setting string, properties []string,
) ([]MissingName, error) {
	if len(properties) == 0 {
		return nil, nil
	}
	sample, err := c.firstWith(ctx, population, nil, trialSize)
	if err != nil || len(sample) == 0 {
		return nil, err
	}
	seen := format.Schema{}
	for _, member := range sample {
		seen.Observe(member)
	}
	var missing []MissingName
	for _, candidate := range missingNames(setting, properties, slices.Sorted(maps.Keys(seen))) {
		found, err := c.firstWith(ctx, population, []string{candidate.Name}, 1)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			missing = append(missing, candidate)
		}
	}
	return missing, nil
}

// missingNames returns those of a setting's names that are not among the known.
func missingNames(setting string, names, known []string) []MissingName {
	var missing []MissingName
	for _, name := range names {
		if !slices.Contains(known, name) {
			suggestion, _ := config.Nearest(name, known)
			missing = append(missing, MissingName{Setting: setting, Name: name, Suggestion: suggestion})
		}
	}
	return missing
}
