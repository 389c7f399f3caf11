package probe

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

const trialSize = 200

// A MissingName is a name in the settings that the graph does not have.
type MissingName struct {
	Setting    string // the key of the rule that holds it, such as "time"
	Name       string
	Suggestion string // what it may misspell
}

// A RuleTrial is what a rule makes of the graph.
type RuleTrial struct {
	// Matched is how many of the first few matches were read. If there are none, Misses says why, where one name is at fault.
	Matched         int64
	Time            TimeProperty
	UnreadableValue string        // a value that is unreadable
	Better          *TimeProperty // a way to read more of the values
	Missing         []MissingName
}

// A Checker tries settings out on a graph. A property that only other labels have takes a scan, so give its calls a deadline.
type Checker struct {
	Labels, Types []string

	db   *neo4jdb.Database
	keys []string
}

// NewChecker reads the names that the graph uses.
func NewChecker(ctx context.Context, db *neo4jdb.Database) (*Checker, error) {
	labels, types, err := db.NamesInUse(ctx)
	if err != nil {
		return nil, err
	}
	keys, err := db.PropertyKeys(ctx)
	return &Checker{labels, types, db, keys}, err
}

// firstWith spares a large graph the scan for a misspelt property.
func (b *Checker) firstWith(ctx context.Context, of neo4jdb.Population, properties []string, limit int) ([]format.Properties, error) {
	if slices.ContainsFunc(properties, func(key string) bool { return !slices.Contains(b.keys, key) }) {
		return nil, nil
	}
	return b.db.FirstWith(ctx, of, properties, limit)
}

// TryRule looks for each name that a rule uses, and reads the times of its first matches.
func (b *Checker) TryRule(ctx context.Context, rule config.Rule, zone *time.Location) (trial RuleTrial, err error) {
	population := neo4jdb.Population{Labels: rule.WithLabels, Type: rule.Type, AnyType: rule.Type == config.AnyLabel}
	if rule.Type != "" && !population.AnyType {
		trial.Missing = unknown("type", []string{rule.Type}, b.Types)
	} else if rule.Type == "" && rule.Label != config.AnyLabel {
		population.Labels = append([]string{rule.Label}, rule.WithLabels...)
		trial.Missing = unknown("label", []string{rule.Label}, b.Labels)
	}
	if trial.Missing = append(trial.Missing, unknown("with_labels", rule.WithLabels, b.Labels)...); len(trial.Missing) > 0 {
		return trial, nil
	}
	matches, err := b.firstWith(ctx, population, append([]string{rule.Time}, rule.WithProperties...), trialSize)
	if err != nil {
		return trial, err
	}
	if len(matches) == 0 {
		if trial.Missing, err = b.absent(ctx, population, "time", []string{rule.Time}); len(trial.Missing) == 0 && err == nil {
			trial.Missing, err = b.absent(ctx, population, "with_properties", rule.WithProperties)
		}
		return trial, err
	}
	trial.readTimes(rule, matches, zone)
	trial.Missing, err = b.absent(ctx, population, "unless", slices.Sorted(maps.Keys(rule.Unless)))
	trial.Missing = append(trial.Missing, unknown("without_labels", rule.WithoutLabels, b.Labels)...)
	for _, hop := range rule.TakeAlong {
		trial.Missing = append(trial.Missing, unknown("take_along", []string{hop.Type}, b.Types)...)
	}
	return trial, err
}

func (trial *RuleTrial) readTimes(rule config.Rule, matches []format.Properties, zone *time.Location) {
	values := make([]any, len(matches))
	for i, properties := range matches {
		values[i] = properties.Get(rule.Time)
	}
	trial.Matched, trial.Time = int64(len(matches)), read(rule, values, zone)
	if trial.Time.Unreadable == 0 {
		return
	}
	shown, _ := format.AppendValue(nil, trial.Time.misfit)
	trial.UnreadableValue = string(shown)
	if best := bestReading(rule.Time, values, zone); best.Readable > trial.Time.Readable {
		trial.Better = &best
	}
}

// TryKey looks for the label and the properties of a key.
func (b *Checker) TryKey(ctx context.Context, label string, properties []string) ([]MissingName, error) {
	if label == config.AnyLabel {
		return b.absent(ctx, neo4jdb.Population{}, "property", properties)
	}
	if misses := unknown("label", []string{label}, b.Labels); len(misses) > 0 {
		return misses, nil
	}
	return b.absent(ctx, nodesOf(label), "property", properties)
}

func unknown(setting string, names, known []string) (misses []MissingName) {
	for _, name := range names {
		if !slices.Contains(known, name) {
			near, _ := config.Nearest(name, known)
			misses = append(misses, MissingName{setting, name, near})
		}
	}
	return misses
}

// absent returns the properties that no member of a population has.
func (b *Checker) absent(ctx context.Context, population neo4jdb.Population, setting string, properties []string) (misses []MissingName, err error) {
	if len(properties) == 0 {
		return nil, nil
	}
	sample, err := b.firstWith(ctx, population, nil, trialSize)
	if err != nil || len(sample) == 0 {
		return nil, err
	}
	seen := format.Schema{}
	for _, properties := range sample {
		seen.Observe(properties)
	}
	for _, miss := range unknown(setting, properties, slices.Sorted(maps.Keys(seen))) {
		holders, err := b.firstWith(ctx, population, []string{miss.Name}, 1)
		if err != nil {
			return nil, err
		}
		if len(holders) == 0 {
			misses = append(misses, miss)
		}
	}
	return misses, nil
}
