// Package probe takes a first look at a graph, in bounded time and without writing. SurveyGraph proposes rules and keys
// for a graph that has none, and a Checker tries out those that are configured.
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
}

// SurveyGraph counts the labels and types, samples the nodes, samples the relationships, and looks for keys. Each of
// these four steps has a minute. A group that the sampling did not reach is NotSampled.
func SurveyGraph(
	ctx context.Context, db *neo4jdb.Database, zone *time.Location, meter *progress.Meter,
) (*Survey, error) {
	survey, err := countGroups(ctx, db)
	if err != nil {
		return nil, err
	}
	nodes := sampler{db: db, zone: zone, population: nodesOf}
	if err := nodes.sampleAll(ctx, survey.Labels, meter, "Sampling nodes"); err != nil {
		return nil, err
	}
	relationships := sampler{
		db:            db,
		zone:          zone,
		population:    relationshipsOf,
		endProperties: bestTimeProperties(survey.Labels),
	}
	if err := relationships.sampleAll(ctx, survey.Types, meter, "Sampling relationships"); err != nil {
		return nil, err
	}
	survey.propose()
	err = survey.findKeys(ctx, db, meter)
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
			groups = append(groups, &Group{Name: names[i], Count: size, Proposal: NotSampled, Reason: "not looked at"})
		}
	}
	slices.SortStableFunc(groups, func(a, b *Group) int { return cmp.Compare(b.Count, a.Count) })
	return groups, nil
}

// runStep works on several groups at once, until stepTimeout has passed. It is no error if the time, or the server's
// memory, does not suffice for a group.
func runStep(
	ctx context.Context, groups []*Group, meter *progress.Meter, phase string, work func(context.Context, *Group) error,
) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errOutOfTime)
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
