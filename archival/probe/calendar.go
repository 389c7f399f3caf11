package probe

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// maxPeriodNames is the most values of a property that merely describes a period, such as the name of its month.
const maxPeriodNames = 12

// findCalendars takes the rule from labels whose nodes stand for periods. Such a node is as old as its period for
// good, and the nodes that it dates would lose it.
func (s *Survey) findCalendars() {
	for _, label := range groupsWhere(s.Labels, (*Group).hasTime) {
		period := label.period()
		if period > 0 && len(s.bundles[label]) > 0 && (label.onlyDescribesPeriods() || s.datesOthers(label, period)) {
			label.setProposal(Calendar, "it is a calendar, which dates other nodes")
		}
	}
}

// period returns the shortest step between the nodes' times. It is zero unless each has a whole hour or day of its own.
func (g *Group) period() time.Duration {
	start := g.startTime()
	var instants []time.Time
	for _, node := range g.sample {
		at, readable := start.readFrom(node.Properties)
		if !readable {
			continue
		}
		local := at.In(start.reader.Zone)
		if (at.Minute() != 0 && local.Minute() != 0) || at.Second() != 0 || at.Nanosecond() != 0 {
			return 0
		}
		instants = append(instants, at)
	}
	slices.SortFunc(instants, time.Time.Compare)
	var steps []time.Duration
	for i := 1; i < len(instants); i++ {
		steps = append(steps, instants[i].Sub(instants[i-1]))
	}
	if len(steps) == 0 {
		return 0
	}
	return slices.Min(steps)
}

// onlyDescribesPeriods reports whether the nodes hold nothing but their time, in parts or in other spellings.
func (g *Group) onlyDescribesPeriods() bool {
	start := g.startTime()
	if start.meaning() == creationTime {
		return false
	}
	for property, values := range g.values {
		isSpelling := g.allSampled(func(node neo4jdb.SampledEntity) bool {
			at, _ := start.readFrom(node.Properties)
			value := node.Properties.Get(property)
			return value == nil || spellsPeriod(value, at.In(start.reader.Zone))
		})
		isName := countDistinctNames(values) <= maxPeriodNames && len(values) > 2*maxPeriodNames
		if !isSpelling && !g.isTime(property) && !isName {
			return false
		}
	}
	return true
}

// spellsPeriod reports whether a value is a part of a time, such as its month, or has its year or a name in it.
func spellsPeriod(value any, at time.Time) bool {
	switch v := value.(type) {
	case int64:
		_, week := at.ISOWeek()
		weekday := int(at.Weekday())
		parts := []int{at.Year(), (int(at.Month()) + 2) / 3, int(at.Month()), week, at.YearDay(), at.Day(), at.Hour(),
			weekday, weekday + 1, (weekday + 6) % 7, (weekday+6)%7 + 1}
		return slices.Contains(parts, int(v))
	case string:
		names := []string{strconv.Itoa(at.Year()), at.Format("Jan"), at.Format("Mon")}
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(v, name) })
	}
	return false
}

// countDistinctNames counts a value that is neither text nor a boolean as different from all others.
func countDistinctNames(values []any) (count int) {
	seen := map[any]bool{}
	for _, value := range values {
		switch value.(type) {
		case string, bool:
			seen[value] = true
		default:
			count++
		}
	}
	return count + len(seen)
}

// datesOthers reports whether the times of the neighbours of one label lie within each node's period. Either a node has
// several of those, or there is a node for every day.
func (s *Survey) datesOthers(label *Group, period time.Duration) bool {
	start := label.startTime()
	days := int64(start.Newest.Sub(start.Oldest)/day) + 1
	hasEveryDay := start.wholeDays == start.Readable && 10*label.Count >= 9*days && start.meaning() != creationTime
	return slices.ContainsFunc(s.bundles[label], func(b *bundle) bool {
		if !b.other.hasTime() || b.perOther() >= several || (b.perNode() < several && !hasEveryDay) {
			return false
		}
		otherStart := b.other.startTime()
		within := 0
		for _, link := range b.links {
			from, _ := start.readFrom(link.node.Properties)
			at, _ := otherStart.readFrom(link.other.Properties)
			if lead := at.Sub(from); lead > -day && lead < period+day { // A day allows for the zone.
				within++
			}
		}
		return 10*within >= 9*len(b.links)
	})
}
