// Package probe takes a first look at a graph, in bounded time and without writing: it proposes rules and keys for a
// graph that has none, and tries out those that are configured.
package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
)

const (
	sampleSize = 1000
	maxGroups  = 200 // labels, and as many types
	stepLimit  = time.Minute
	workers    = 3
)

var errOutOfTime = errors.New("it took too long")

// A Proposal says what becomes of a label or a type.
type Proposal string

// The verdicts.
const (
	Archive    Proposal = "archive"  // it gets a rule
	Doubtful   Proposal = "doubtful" // it has a time, but its rule should stay off until a person has looked
	Timeless   Proposal = "timeless"
	Covered    Proposal = "covered" // another rule takes it
	NotSampled Proposal = "unseen"  // there was no time to look at it
)

// A Group is what was learnt about one label or one relationship type.
type Group struct {
	Name     string   `json:"name"`
	Count    int64    `json:"count"`
	Sampled  int64    `json:"sampled"`
	Proposal Proposal `json:"verdict"`
	Reason   string   `json:"reason,omitempty"` // for any verdict but Archive
	// Times are the properties that hold a time, the likeliest to say when an entity came to be first.
	Times      []TimeProperty `json:"times,omitempty"`
	Key        []string       `json:"key,omitempty"`
	KeyReason  string         `json:"key_reason,omitempty"` // why the key can be trusted, or why there is none
	Dependents []Dependents   `json:"dependents,omitempty"`

	sample []neo4jdb.Specimen
}

// Dependents are timeless nodes that each belong to one node of a label.
type Dependents struct {
	Label string     `json:"label"`
	Hop   config.Hop `json:"hop"`
}

// A Survey is a graph's labels and types, the largest first. Of two rules that overlap, the narrower comes first.
type Survey struct {
	// Insights is set when the default rule fits. The label DATA then stands for that rule.
	Insights bool     `json:"insights"`
	Labels   []*Group `json:"labels"`
	Types    []*Group `json:"types"`
}

// SurveyGraph surveys a graph. Each of its four steps has a minute, and what a step did not reach is marked so.
func SurveyGraph(ctx context.Context, db *neo4jdb.Database, zone *time.Location, meter *progress.Meter) (*Survey, error) {
	s, err := census(ctx, db)
	if err != nil {
		return nil, err
	}
	if err := sampleEach(ctx, db, s.Labels, nodesOf, nil, zone, meter, "Sampling nodes"); err != nil {
		return nil, err
	}
	if err := sampleEach(ctx, db, s.Types, relationshipsOf, timeProperties(s.Labels), zone, meter, "Sampling relationships"); err != nil {
		return nil, err
	}
	s.judge()
	return s, s.findKeys(ctx, db, meter)
}

func nodesOf(label string) neo4jdb.Population { return neo4jdb.Population{Labels: []string{label}} }

func relationshipsOf(kind string) neo4jdb.Population { return neo4jdb.Population{Type: kind} }

func census(ctx context.Context, db *neo4jdb.Database) (*Survey, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stepLimit, errOutOfTime)
	defer cancel()
	labels, types, err := db.NamesInUse(ctx)
	if err != nil {
		return nil, err
	}
	s := &Survey{}
	if s.Labels, err = groupsOf(ctx, db, labels, nodesOf); err == nil {
		s.Types, err = groupsOf(ctx, db, types, relationshipsOf)
	}
	return s, err
}

func groupsOf(ctx context.Context, db *neo4jdb.Database, names []string, population func(string) neo4jdb.Population) ([]*Group, error) {
	populations := make([]neo4jdb.Population, len(names))
	for i, name := range names {
		populations[i] = population(name)
	}
	sizes, err := db.Sizes(ctx, populations)
	groups := []*Group{}
	for i, size := range sizes {
		if size > 0 {
			groups = append(groups, &Group{Name: names[i], Count: size, Proposal: NotSampled, Reason: "not looked at"})
		}
	}
	slices.SortStableFunc(groups, func(a, b *Group) int { return cmp.Compare(b.Count, a.Count) })
	return groups, err
}

// step works on each group until the time is up, which is no error.
func step(ctx context.Context, groups []*Group, meter *progress.Meter, phase string, work func(context.Context, *Group) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stepLimit, errOutOfTime)
	defer cancel()
	meter.Begin(phase, 0, int64(len(groups)))
	crew, ctx := errgroup.WithContext(ctx)
	crew.SetLimit(workers)
	for _, group := range groups {
		crew.Go(func() error {
			defer meter.Advance(1, 0)
			if err := work(ctx, group); !errors.Is(err, errOutOfTime) && !neo4jdb.Failed(err, neo4jdb.TooBig) {
				return err
			}
			return nil
		})
	}
	return crew.Wait()
}

func sampleEach(ctx context.Context, db *neo4jdb.Database, groups []*Group, population func(string) neo4jdb.Population,
	endProperties []string, zone *time.Location, meter *progress.Meter, phase string,
) error {
	return step(ctx, groups[:min(len(groups), maxGroups)], meter, phase, func(ctx context.Context, g *Group) error {
		var sample []neo4jdb.Specimen
		err := db.Sample(ctx, population(g.Name), g.Count, sampleSize, endProperties, func(specimen neo4jdb.Specimen) {
			for i, property := range specimen.Properties {
				if !couldBeTimeOrKey(property.Value) {
					specimen.Properties[i].Value = false // present, and no longer large
				}
			}
			sample = append(sample, specimen)
		})
		if err == nil && len(sample) > 0 {
			g.sample, g.Sampled, g.Times = sample, int64(len(sample)), findTimes(sample, zone)
			g.Proposal, g.Reason = Timeless, "no property holds a time"
		}
		return err
	})
}

func couldBeTimeOrKey(value any) bool {
	switch v := value.(type) {
	case string:
		return len(v) <= 256
	case []any, []byte:
		return false
	}
	return true
}

func timeProperties(groups []*Group) (properties []string) {
	for _, g := range groups {
		if len(g.Times) > 0 && !slices.Contains(properties, g.Times[0].Property) {
			properties = append(properties, g.Times[0].Property)
		}
	}
	return properties
}
