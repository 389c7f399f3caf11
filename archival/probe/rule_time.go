package probe

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A timeRole says what the time of a rule dates.
type timeRole int

const (
	began   timeRole = iota // when the entity began
	ended                   // when it ended; one without it is still in force
	renewed                 // when a job that renews all live entities last saw it
)

const day = 24 * time.Hour

// chooseTime gives a group the time, the last_used and the unless of its rule. It reports whether there is any time.
func (g *Group) chooseTime(sync syncJob) bool {
	p := g.profile
	ranked := p.ranked()
	if len(ranked) == 0 {
		g.Times = nil
		return false
	}
	chosen, role := p.timeToGoBy(sync)
	g.timeRole = role
	g.Checked = p.entities
	g.Times = []TimeProperty{p.times[chosen]}
	g.LastUsed = nil
	g.WithProperties = nil
	for _, other := range ranked {
		if other == chosen {
			continue
		}
		g.Times = append(g.Times, p.times[other])
		if role == began && p.isCompletion(other) {
			g.WithProperties = append(g.WithProperties, p.times[other].Property)
		}
		if p.showsUse(chosen, other) {
			g.LastUsed = append(g.LastUsed, p.times[other].Property)
			// The rule's format is only tried first, so a time that needs none can lend it to another.
			g.Times[0].Format = cmp.Or(g.Times[0].Format, p.times[other].Format)
		}
	}

	g.chooseUnless()
	g.TimeReason = ""
	if role == renewed {
		g.TimeReason = fmt.Sprintf("a job renews it on every %s that still exists", g.Noun())
	} else if role == ended && g.ruleTime().Readable < p.entities {
		g.TimeReason = fmt.Sprintf("a %s without it has not ended, and stays", g.Noun())
	}
	return true
}

// ranked returns the positions of the times that some entity has, with the likeliest to date a beginning first.
func (p *profile) ranked() (positions []int) {
	for i, t := range p.times {
		if t.Readable > 0 {
			positions = append(positions, i)
		}
	}
	slices.SortStableFunc(positions, func(i, j int) int {
		a, b := p.times[i], p.times[j]
		return cmp.Or(
			falseFirst(p.isRare(a), p.isRare(b)), // One that most entities lack says little about the rest.
			cmp.Compare(a.meaning(), b.meaning()),
			cmp.Compare(b.Readable, a.Readable),
			cmp.Compare(p.orders[i][j].earlier, p.orders[i][j].later),
		)
	})
	return positions
}

// start returns the position of the time that says best when an entity began.
func (p *profile) start() int { return p.inBestForm(p.ranked()[0]) }

// inBestForm prefers a native time to the same time as a number, and that to text.
func (p *profile) inBestForm(position int) int {
	best := position
	for other, t := range p.times {
		isAsCommon := t.Readable >= p.times[position].Readable
		if p.areTwins(position, other) && isAsCommon && t.formRank() < p.times[best].formRank() {
			best = other
		}
	}
	return best
}

// timeToGoBy prefers a time that a job renews, then a sparse end, and then the start.
func (p *profile) timeToGoBy(sync syncJob) (position int, role timeRole) {
	start := p.start()
	var ends []int
	for _, other := range p.ranked() {
		if p.isRenewed(p.times[other]) || sync.renews(p, p.times[other]) {
			return p.inBestForm(other), renewed
		}
		if p.isSparseEnd(start, other) {
			ends = append(ends, other)
		}
	}
	switch {
	case len(ends) > 0:
		return p.inBestForm(p.finalEnd(ends)), ended
	case p.times[start].meaning() == endTime:
		return start, ended
	}
	return start, began
}

// finalEnd chooses among sparse ends. It prefers one that is named as an end, then one that no other follows, as
// closing follows assigning, and then the most common.
func (p *profile) finalEnd(ends []int) int {
	isFollowed := func(i int) bool {
		return slices.ContainsFunc(ends, func(j int) bool { return 2*p.orders[i][j].later > p.orders[i][j].both })
	}
	return slices.MinFunc(ends, func(i, j int) int {
		return cmp.Or(
			falseFirst(p.times[i].meaning() != endTime, p.times[j].meaning() != endTime),
			falseFirst(isFollowed(i), isFollowed(j)),
			cmp.Compare(p.times[j].Readable, p.times[i].Readable),
		)
	})
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// isSparseEnd reports whether a time follows the start, and some entities have not reached it.
func (p *profile) isSparseEnd(start, other int) bool {
	order := p.orders[start][other]
	follows := order.later > 0 && 20*order.earlier <= order.both && !p.areTwins(start, other)
	without := p.times[start].Readable - order.both
	switch p.times[other].meaning() {
	case endTime:
		return follows && without > 0
	case eventTime, unknownMeaning:
		return follows && 50*without > p.entities // Fewer are taken for gaps in the data.
	default:
		return false
	}
}

// isCompletion reports whether a time dates a step that most entities take, and without which one is not done with.
func (p *profile) isCompletion(position int) bool {
	t := p.times[position]
	return hasWord(t.Property, completionWords...) && !p.isRare(t) && p.inBestForm(position) == position
}

// showsUse reports whether a time belongs under the last_used of a rule that goes by the chosen one.
func (p *profile) showsUse(chosen, other int) bool {
	order := p.orders[chosen][other]
	switch meaning := p.times[other].meaning(); {
	case p.inBestForm(other) != other && p.times[p.inBestForm(other)].meaning() == meaning:
		return false // Its twin stands for it.
	case meaning == changeTime: // It may not have moved yet.
		return true
	case p.areTwins(chosen, other):
		return false
	case meaning == endTime || meaning == followUpTime:
		return order.earlier < order.both || order.both == 0
	}
	return order.later > 0
}

// hasClearEnd reports whether the rule goes by a time that is named as an end.
func (g *Group) hasClearEnd() bool { return g.timeRole == ended && g.ruleTime().meaning() == endTime }

// knowsItsEnd reports whether the rule leaves alone what is still in force, by a time that says when that is over.
func (g *Group) knowsItsEnd() bool {
	return g.timeRole != began || slices.ContainsFunc(g.Times, func(t TimeProperty) bool {
		return t.meaning() == endTime && slices.Contains(g.LastUsed, t.Property)
	})
}
