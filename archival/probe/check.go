package probe

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
)

const (
	// checkTimeout bounds one round of checks. It is long, since the rule of a large label matters most.
	checkTimeout = time.Hour
	// rareExamples is how many values are kept of a property that the sample lacks.
	rareExamples = 100
)

// proposeAndCheck proposes rules, and reads every entity of each group that gets one. What that shows may change any
// proposal, so it goes on until no rule rests on a sample.
func (s *Survey) proposeAndCheck(
	ctx context.Context, db *neo4jdb.Database, zone *time.Location, meter *progress.Meter,
) error {
	check := func(ctx context.Context, group *Group) error { return group.check(ctx, db, zone) }
	tried := map[*Group]bool{}
	for {
		s.propose()
		unchecked := groupsWhere(s.sampledGroups(), func(g *Group) bool { return g.hasRule() && !tried[g] })
		if len(unchecked) == 0 {
			break
		}
		if err := runStep(ctx, checkTimeout, unchecked, meter, "Checking rules", check); err != nil {
			return err
		}
		for _, group := range unchecked {
			tried[group] = true
		}
	}
	for _, group := range groupsWhere(s.sampledGroups(), func(g *Group) bool { return !g.isChecked }) {
		group.doubt("there was no time to check the rule on all of it")
	}

	s.findDependents()
	owners := groupsWhere(s.Labels, func(label *Group) bool { return len(label.Dependents) > 0 })
	checkDependents := func(ctx context.Context, owner *Group) error { return s.checkDependents(ctx, db, owner) }
	err := runStep(ctx, checkTimeout, owners, meter, "Checking dependents", checkDependents)
	s.coverDependents()
	return err
}

// check replaces the profile of a group's sample with that of all its entities.
func (g *Group) check(ctx context.Context, db *neo4jdb.Database, zone *time.Location) (err error) {
	if g.isType() {
		if g.repetition, err = db.Repetition(ctx, g.Name); err != nil {
			return err
		}
	}
	if g.Sampled < g.Count {
		if err := g.findRareProperties(ctx, db); err != nil {
			return err
		}
		whole := newProfile(g.values, zone)
		properties := whole.properties()
		err := db.EachValues(ctx, g.population, properties, func(values []any) error {
			whole.add(func(property string) any { return values[slices.Index(properties, property)] })
			return nil
		})
		if err != nil {
			return err
		}
		g.profile = whole
	}
	g.isChecked = true
	return nil
}

// findRareProperties adds some values of each property that the sample lacks. A rare one may be the very time, status
// or secret that matters.
func (g *Group) findRareProperties(ctx context.Context, db *neo4jdb.Database) error {
	if g.knowsAllProperties {
		return nil
	}
	rare := map[string][]any{}
	err := db.EachOtherProperty(ctx, g.population, slices.Collect(maps.Keys(g.values)), func(key string, value any) {
		if len(rare[key]) < rareExamples {
			rare[key] = append(rare[key], shrink(value))
		}
	})
	maps.Copy(g.values, rare)
	g.knowsAllProperties = err == nil
	return err
}
