package probe

import (
	"context"
	"slices"
	"strings"
	"time"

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
	db   *neo4jdb.Database
	zone *time.Location
	// endProperties are read from both ends of each relationship.
	endProperties []string
}

// sampleAll samples the largest groups, which must come first.
func (s sampler) sampleAll(ctx context.Context, groups []*Group, meter *progress.Meter, phase string) error {
	largest := groups[:min(len(groups), maxSampledGroups)]
	return runStep(ctx, stepTimeout, largest, meter, phase, s.sample)
}

// sample reads a group's sample and finds the times in it.
func (s sampler) sample(ctx context.Context, group *Group) error {
	var sample []neo4jdb.SampledEntity
	keep := func(specimen neo4jdb.SampledEntity) {
		for i, property := range specimen.Properties {
			specimen.Properties[i].Value = shrink(property.Value)
		}
		sample = append(sample, specimen)
	}
	err := s.db.Sample(ctx, group.population, group.Count, sampleSize, s.endProperties, keep)
	if err == nil && len(sample) > 0 {
		group.takeSample(sample, s.zone)
	}
	return err
}

func (g *Group) takeSample(sample []neo4jdb.SampledEntity, zone *time.Location) {
	g.sample = sample
	g.Sampled = int64(len(sample))
	g.knowsAllProperties = g.Sampled >= g.Count
	g.values = map[string][]any{}
	for _, specimen := range sample {
		for _, property := range specimen.Properties {
			g.values[property.Key] = append(g.values[property.Key], property.Value)
		}
	}
	g.profile = newProfile(g.values, zone)
	for _, specimen := range sample {
		g.profile.add(specimen.Properties.Get)
	}
	g.chooseTime(syncJob{})
}

// These stand in for values that can be neither a time nor a key.
type (
	longText   string   // its beginning
	largeValue struct{} // a list, or bytes
)

// shrink saves the memory of a large value.
func shrink(value any) any {
	switch v := value.(type) {
	case string:
		if len(v) > maxTextBytes {
			return longText(strings.Clone(v[:maxTextBytes]))
		}
	case []any, []byte:
		return largeValue{}
	}
	return value
}

// startProperties lists the properties that say when the nodes of the labels began, each once.
func startProperties(labels []*Group) []string {
	var properties []string
	for _, label := range groupsWhere(labels, (*Group).hasTime) {
		if property := label.startTime().Property; !slices.Contains(properties, property) {
			properties = append(properties, property)
		}
	}
	return properties
}
