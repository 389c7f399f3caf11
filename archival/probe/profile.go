package probe

import (
	"maps"
	"slices"
	"time"
)

// sameTimeTolerance is how far two spellings of one time may lie apart, if one lacks the time of day or the zone.
const sameTimeTolerance = 38 * time.Hour

// A profile sums up the times and the statuses of a sample, or of a whole group, in constant memory.
type profile struct {
	entities int64
	times    []TimeProperty
	// orders[i][j] compares times[j] with times[i].
	orders [][]order
	// statuses has each property that may be a status.
	statuses map[string]statusCounts

	instants []time.Time // of the entity at hand; zero where it has none
}

// An order compares one time with another, on the entities that have both.
type order struct{ both, later, earlier, same int64 }

// newProfile returns an empty profile of the times and the statuses that some values show.
func newProfile(values map[string][]any, zone *time.Location) *profile {
	p := &profile{statuses: map[string]statusCounts{}}
	for _, property := range slices.Sorted(maps.Keys(values)) {
		if reading := bestReading(property, values[property], zone); reading.isPlausible() {
			p.times = append(p.times, reading.emptied())
		} else if mayBeStatus(property, values[property]) {
			p.statuses[property] = statusCounts{}
		}
	}
	for range p.times {
		p.orders = append(p.orders, make([]order, len(p.times)))
	}
	p.instants = make([]time.Time, len(p.times))
	return p
}

// properties lists those whose values add needs.
func (p *profile) properties() []string {
	var properties []string
	for _, t := range p.times {
		properties = append(properties, t.Property)
	}
	return append(properties, slices.Sorted(maps.Keys(p.statuses))...)
}

// add takes in one entity, whose properties valueOf gives.
func (p *profile) add(valueOf func(property string) any) {
	p.entities++
	for i := range p.times {
		p.instants[i] = p.times[i].observe(valueOf(p.times[i].Property))
	}
	for i, first := range p.instants {
		for j, second := range p.instants {
			if i != j && !first.IsZero() && !second.IsZero() {
				p.orders[i][j].add(second.Sub(first))
			}
		}
	}
	for property, counts := range p.statuses {
		counts.add(valueOf(property))
	}
}

func (o *order) add(lead time.Duration) {
	o.both++
	if lead > 0 {
		o.later++
	}
	if lead < 0 {
		o.earlier++
	}
	if lead.Abs() <= sameTimeTolerance {
		o.same++
	}
}

// isRare reports whether fewer than half of the entities have a time.
func (p *profile) isRare(t TimeProperty) bool { return 2*t.Readable < p.entities }

// areTwins reports whether two properties hold the same time in different forms.
func (p *profile) areTwins(i, j int) bool {
	order := p.orders[i][j]
	return order.both > 0 && order.same == order.both && p.times[i].formRank() != p.times[j].formRank()
}
