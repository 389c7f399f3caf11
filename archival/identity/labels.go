package identity

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// KnowsAfterAnEdit reports whether most nodes with these labels have a true key or a distinctive property. An edit to
// one that has neither makes it another entity. leftOut names the properties that the archive does not get.
func (j *Judge) KnowsAfterAnEdit(ctx context.Context, labels, leftOut []string) (bool, error) {
	for _, label := range CommonLabels(labels, labels) {
		sample, err := j.census.sample(ctx, label)
		if err != nil {
			return false, err
		}
		size, err := j.census.size(ctx, label)
		if err != nil {
			return false, err
		}
		isOfNoUse := func(property string) bool {
			return slices.Contains(leftOut, property) || 2*sample.counts[property].Nodes < min(size, sampleSize)
		}

		isUsable := func(key *format.KeyDefinition) bool {
			return key.Covers([]string{label}) && !slices.ContainsFunc(key.Properties, isOfNoUse)
		}
		keyed, err := j.anyTrueKey(ctx, []string{label}, isUsable)
		if err != nil || keyed {
			return keyed, err
		}
		for _, property := range slices.Sorted(maps.Keys(sample.counts)) {
			if isOfNoUse(property) || sample.rulesOut(property) {
				continue
			}
			distinctive, err := j.census.inAnyLabel(ctx, []string{label}, []string{property}, spread.isDistinctive)
			if err != nil || distinctive {
				return distinctive, err
			}
		}
	}
	return false, nil
}

// anyTrueKey reports whether a key that is really unique among the nodes with some labels passes the test.
func (j *Judge) anyTrueKey(ctx context.Context, labels []string, test func(*format.KeyDefinition) bool) (bool, error) {
	// The constraints come first, since they need no scan.
	for _, key := range slices.Concat(j.constraints, j.keys) {
		if !test(key) {
			continue
		}
		if isTrue, err := j.isTrueKey(ctx, key, labels); err != nil || isTrue {
			return isTrue, err
		}
	}
	return false, nil
}

// isTrueKey reports whether a key that covers some labels is really unique.
func (j *Judge) isTrueKey(ctx context.Context, key *format.KeyDefinition, labels []string) (bool, error) {
	if slices.Contains(j.constraints, key) {
		return true, nil
	}
	if key.Label != format.AnyLabel {
		labels = []string{key.Label}
	}
	return j.census.inAnyLabel(ctx, labels, key.Properties, spread.isUnique)
}
