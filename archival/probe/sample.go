package probe

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
)

const (
	sampleSize       = 1000
	maxSampledGroups = 200 // labels, and as many types
	maxTextBytes     = 256 // of a text that could be a time or a key
)

// A sampler takes the samples of labels, or those of types.
type sampler struct {
	db         *neo4jdb.Database
	zone       *time.Location
	population func(name string) neo4jdb.Population
	// endProperties are read from both ends of each relationship.
	endProperties []string
}

// sampleAll samples the largest groups, which must come first.
func (s sampler) sampleAll(ctx context.Context, groups []*Group, meter *progress.Meter, phase string) error {
	largest := groups[:min(len(groups), maxSampledGroups)]
	return runStep(ctx, largest, meter, phase, s.sample)
}

// sample reads a group's sample and finds the times in it. The group is then Timeless until Survey.propose has run.
func (s sampler) sample(ctx context.Context, group *Group) error {
	var sample []neo4jdb.SampledEntity
	keep := func(specimen neo4jdb.SampledEntity) {
		dropLargeValues(specimen.Properties)
		sample = append(sample, specimen)
	}
	err := s.db.Sample(ctx, s.population(group.Name), group.Count, sampleSize, s.endProperties, keep)
	if err != nil || len(sample) == 0 {
		return err
	}
	group.sample = sample
	group.Sampled = int64(len(sample))
	group.Times = findTimes(sample, s.zone)
	group.setProposal(Timeless, "no property holds a time")
	return nil
}

// dropLargeValues saves memory. It puts false in place of such a value, so that the property still counts as present.
func dropLargeValues(properties format.Properties) {
	for i, property := range properties {
		if !couldBeTimeOrKey(property.Value) {
			properties[i].Value = false
		}
	}
}

func couldBeTimeOrKey(value any) bool {
	switch v := value.(type) {
	case string:
		return len(v) <= maxTextBytes
	case []any, []byte:
		return false
	}
	return true
}

// bestTimeProperties lists the properties that the groups' rules would use, each once.
func bestTimeProperties(groups []*Group) []string {
	var properties []string
	for _, group := range groupsWhere(groups, (*Group).hasTime) {
		if property := group.bestTime().Property; !slices.Contains(properties, property) {
			properties = append(properties, property)
		}
	}
	return properties
}
