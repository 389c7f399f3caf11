package probe

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/words"
)

// weakness says why a group's times are not good enough for a rule. It is empty if they are.
func (g *Group) weakness() string {
	if g.Name == config.AnyLabel || slices.Contains(g.LastUsed, "") || g.ruleTime().Property == "" {
		return "a rule cannot name it, and this one would match something else"
	}
	return cmp.Or(g.weaknessOfMeaning(), g.weaknessOfForm(), g.unreadableChange())
}

// weaknessOfMeaning says why an entity may be in use though the rule's time is old.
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

// dateDigits matches a text with as many digits as a date has.
var dateDigits = regexp.MustCompile(`(\d\D*){6}`)

// unreadableChange names a property that seems to date edits, in a form that no rule would read.
func (g *Group) unreadableChange() string {
	looksLikeTime := func(value any) bool {
		switch v := value.(type) {
		case int64:
			return v >= 10_000
		case float64:
			return v >= 10_000
		case string:
			return dateDigits.MatchString(v)
		}
		return false
	}
	for _, property := range slices.Sorted(maps.Keys(g.values)) {
		lastWord := lastWordOf(property)
		endsInVerb := lastWord != "last" && meaningOf(lastWord) == changeTime
		isNamedAsTime := endsInVerb || slices.Contains(timeWords, lastWord)
		values := g.values[property]
		if meaningOf(property) != changeTime || !isNamedAsTime || !slices.ContainsFunc(values, looksLikeTime) {
			continue
		}
		if !bestReading(property, values, g.ruleTime().reader.Zone).isPlausible() {
			return property + " seems to say when it was last used, but cannot be read as a time"
		}
	}
	return ""
}
