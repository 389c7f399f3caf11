package probe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/words"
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

// weakness says why a group's times are not good enough for a rule. It is empty if they are.
func (g *Group) weakness() string {
	if g.Name == config.AnyLabel || slices.Contains(g.LastUsed, "") || g.ruleTime().Property == "" {
		return "a rule cannot name it, and this one would match something else"
	}
	return cmp.Or(g.weaknessOfMeaning(), g.weaknessOfForm(), g.unreadableChange())
}

func (g *Group) weaknessOfMeaning() string {
	chosen, start := g.ruleTime(), g.startTime()
	switch {
	case g.timeRole == renewed && !isRecent(chosen.Newest):
		return fmt.Sprintf("a job seems to renew %s, but has not done so lately", chosen.Property)
	case g.timeRole == renewed || g.hasClearEnd():
		return ""
	case g.profile.isRare(start):
		return "most have no " + start.Property
	case start.meaning() == startOfLongLife:
		return start.Property + " is when it began, and it may still be in use"
	case start.meaning() == changeTime:
		return start.Property + " dates a change, and what has not changed may still be in use"
	case start.numbers > 0 && start.meaning() == unknownMeaning && !start.reachesToday():
		return start.Property + " reads as a time, but may be another number"
	}
	return ""
}

// weaknessOfForm says how the rule could misread its time, or one under last_used.
func (g *Group) weaknessOfForm() string {
	chosen := g.ruleTime()
	rule := config.Rule{Format: chosen.Format, Unit: chosen.Unit, Earliest: chosen.Earliest}
	for i, t := range g.Times {
		if i > 0 && !slices.Contains(g.LastUsed, t.Property) {
			continue
		}
		values := g.values[t.Property]
		switch {
		case t.OtherFormat != "":
			return fmt.Sprintf("the format of %s could be %s or %s; check which is right",
				t.Property, t.Format, t.OtherFormat)
		case t.Format != "" && t.Format != chosen.Format,
			readValues(rule, values, t.reader.Zone).Readable < t.emptied().after(values).Readable:
			return fmt.Sprintf("%s and %s are stored in forms that one rule cannot both read",
				chosen.Property, t.Property)
		case t.faulty() > 0 && (t.Format != "" || !t.isPlausible()):
			return fmt.Sprintf("%s is in another form on %s, such as %s",
				t.Property, words.Counted(t.faulty(), g.Noun()), t.unreadableExample())
		}
	}
	if chosen.inJanuary1970 > 0 {
		return fmt.Sprintf("%s is in January 1970 on %s, which usually stands for a missing or misread time",
			chosen.Property, words.Counted(chosen.inJanuary1970, g.Noun()))
	}
	return ""
}

// unreadableChange names a property that seems to date edits, in a form that no rule would read.
func (g *Group) unreadableChange() string {
	looksLikeTime := func(value any) bool {
		switch v := value.(type) {
		case int64:
			return v >= 10_000
		case float64:
			return v >= 10_000
		case string:
			return len(v)-len(strings.Map(dropDigit, v)) >= 6
		}
		return false
	}
	for _, property := range slices.Sorted(maps.Keys(g.values)) {
		lastWord := lastWordOf(property)
		endsInVerb := lastWord != "last" && meaningOf(lastWord) == changeTime
		isNamedAsTime := endsInVerb || slices.Contains(timeWords, lastWord)
		if meaningOf(property) == changeTime && isNamedAsTime && !g.isTime(property) &&
			slices.ContainsFunc(g.values[property], looksLikeTime) {
			return property + " seems to say when it was last used, but cannot be read as a time"
		}
	}
	return ""
}

func dropDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}

// hasClearEnd reports whether the rule goes by a time that is named as an end.
func (g *Group) hasClearEnd() bool { return g.timeRole == ended && g.ruleTime().meaning() == endTime }

// knowsItsEnd reports whether the rule leaves alone what is still in force, by a time that says when that is over.
func (g *Group) knowsItsEnd() bool {
	return g.timeRole != began || slices.ContainsFunc(g.Times, func(t TimeProperty) bool {
		return t.meaning() == endTime && slices.Contains(g.LastUsed, t.Property)
	})
}
