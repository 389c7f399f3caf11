package probe

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
)

const workersPerStep = 3

// stepTimeout is the time that each step of a survey has. Only tests change it.
var stepTimeout = time.Minute

var errOutOfTime = errors.New("it took too long")

// A Survey is a graph's labels and types, the largest first. Of two rules that overlap, the narrower comes first.
type Survey struct {
	// Insights is set when the default rule fits. The label DATA then stands for that rule.
	Insights bool     `json:"insights"`
	Labels   []*Group `json:"labels"`
	Types    []*Group `json:"types"`

	// These are made anew by each call of propose.
	sync    syncJob
	starts  map[*Group]TimeProperty // of each group that has a time
	bundles map[*Group][]*bundle    // by label
}

// sampledGroups returns the labels and types that have a sample.
func (s *Survey) sampledGroups() []*Group {
	return groupsWhere(slices.Concat(s.Labels, s.Types), func(g *Group) bool { return g.Sampled > 0 })
}

// TimeProperties lists the likeliest time of each label and type, as in "Order.orderDate".
func (s *Survey) TimeProperties() (names []string) {
	for _, group := range groupsWhere(s.sampledGroups(), (*Group).hasTime) {
		names = append(names, group.Name+"."+group.ruleTime().Property)
	}
	return names
}

// IsWhole reports whether every label and type was looked at.
func (s *Survey) IsWhole() bool { return len(s.sampledGroups()) == len(s.Labels)+len(s.Types) }

// SurveyGraph proposes rules and keys. Each step has a minute, but for the checks of the rules that it proposes. A
// group that the sampling did not reach is NotSampled.
func SurveyGraph(
	ctx context.Context, db *neo4jdb.Database, zone *time.Location, meter *progress.Meter,
) (*Survey, error) {
	survey, err := SampleGraph(ctx, db, zone, meter)
	if err != nil {
		return nil, err
	}
	findRare := func(ctx context.Context, group *Group) error { return group.findRareProperties(ctx, db) }
	err = runStep(ctx, stepTimeout, survey.sampledGroups(), meter, "Looking for rare properties", findRare)
	if err != nil {
		return nil, err
	}
	if err := survey.proposeAndCheck(ctx, db, zone, meter); err != nil {
		return nil, err
	}
	err = survey.findKeys(ctx, db, meter)
	return survey, err
}

// SampleGraph is the first step of SurveyGraph. It finds the times of each group, and proposes nothing.
func SampleGraph(
	ctx context.Context, db *neo4jdb.Database, zone *time.Location, meter *progress.Meter,
) (*Survey, error) {
	survey, err := countGroups(ctx, db)
	if err != nil {
		return nil, err
	}
	nodes := sampler{db: db, zone: zone}
	if err := nodes.sampleAll(ctx, survey.Labels, meter, "Sampling nodes"); err != nil {
		return nil, err
	}
	relationships := sampler{db: db, zone: zone, endProperties: startProperties(survey.Labels)}
	err = relationships.sampleAll(ctx, survey.Types, meter, "Sampling relationships")
	return survey, err
}

func nodesOf(label string) neo4jdb.Population {
	return neo4jdb.Population{Labels: []string{label}}
}

func relationshipsOf(relationshipType string) neo4jdb.Population {
	return neo4jdb.Population{Type: relationshipType}
}

// countGroups returns a survey that knows only the names and the sizes of the groups.
func countGroups(ctx context.Context, db *neo4jdb.Database) (*Survey, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errOutOfTime)
	defer cancel()
	labelNames, typeNames, err := db.NamesInUse(ctx)
	if err != nil {
		return nil, err
	}
	labels, err := groupsBySize(ctx, db, labelNames, nodesOf)
	if err != nil {
		return nil, err
	}
	types, err := groupsBySize(ctx, db, typeNames, relationshipsOf)
	if err != nil {
		return nil, err
	}
	return &Survey{Labels: labels, Types: types}, nil
}

// groupsBySize returns a group for each name that has members, the largest first.
func groupsBySize(
	ctx context.Context, db *neo4jdb.Database, names []string, population func(name string) neo4jdb.Population,
) ([]*Group, error) {
	populations := make([]neo4jdb.Population, len(names))
	for i, name := range names {
		populations[i] = population(name)
	}
	sizes, err := db.Sizes(ctx, populations)
	if err != nil {
		return nil, err
	}
	groups := []*Group{} // not nil, so that JSON has a list
	for i, size := range sizes {
		if size > 0 {
			group := &Group{Name: names[i], Count: size, population: populations[i]}
			group.setProposal(NotSampled, "there was no time to look at it")
			groups = append(groups, group)
		}
	}
	slices.SortFunc(groups, largestFirst)
	return groups, nil
}

// runStep works on several groups at once, until the timeout has passed. It is no error if the time, or the server's
// memory, does not suffice for a group.
func runStep(
	ctx context.Context, timeout time.Duration, groups []*Group, meter *progress.Meter, phase string,
	work func(context.Context, *Group) error,
) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errOutOfTime)
	defer cancel()
	meter.Begin(phase, 0, int64(len(groups)))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(workersPerStep)
	for _, group := range groups {
		workers.Go(func() error {
			defer meter.Advance(1, 0)
			err := work(ctx, group)
			if errors.Is(err, errOutOfTime) || neo4jdb.Failed(err, neo4jdb.TooBig) {
				return nil
			}
			return err
		})
	}
	return workers.Wait()
}
