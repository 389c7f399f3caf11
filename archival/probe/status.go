package probe

import (
	"fmt"
	"slices"
	"strings"
)

// maxStatuses is the most different values that a status has.
const maxStatuses = 30

var (
	statusWords = strings.Fields(`status state stage phase outcome resolution`)
	// openWords and closedWords are found in the values of a status.
	openWords = strings.Fields(`open reopened new draft todo pending queued scheduled waiting awaiting active running
		processing progress investigation hold disputed unresolved unpaid overdue`)
	closedWords = strings.Fields(`closed resolved done complete completed finished settled`)
	// A flag with one of openFlags in its name says by true that an entity is in use, and one with closedWords by
	// false.
	openFlags = strings.Fields(`open active current pinned`)
)

// mayBeStatus reports whether a property could say that an entity is still open, if not on any with these values.
func mayBeStatus(property string, values []any) bool {
	var distinct []any
	for _, value := range values {
		distinct = withStatus(distinct, value)
	}
	if len(distinct) == 0 || len(distinct) > maxStatuses {
		return false
	}
	if _, isFlag := distinct[0].(bool); isFlag {
		return hasWord(property, slices.Concat(openFlags, closedWords)...)
	}
	return hasWord(property, statusWords...) || slices.ContainsFunc(distinct, func(value any) bool {
		text, _ := value.(string)
		return len(wordsOf(text)) == 1 && hasWord(text, closedWords...)
	})
}

// withStatus adds a text or a boolean to the different values, unless there are too many for a status already.
func withStatus(known []any, value any) []any {
	switch value.(type) {
	case string, bool:
		if len(known) <= maxStatuses && !slices.Contains(known, value) {
			return append(known, value)
		}
	}
	return known
}

// openStatuses returns a rule's unless: by property, the values that say that an entity is still open.
func (p *profile) openStatuses() map[string][]string {
	unless := map[string][]string{}
	for property, values := range p.statuses {
		open := slices.DeleteFunc(slices.Clone(values), func(value any) bool { return !saysOpen(property, value) })
		if len(open) > 0 && property != "" {
			unless[property] = settingTexts(open)
		}
	}
	return unless
}

func saysOpen(property string, value any) bool {
	switch v := value.(type) {
	case bool:
		return v == hasWord(property, openFlags...)
	case string:
		return hasWord(v, openWords...) && !hasWord(v, closedWords...)
	}
	return false
}

// settingTexts spells values as the settings do, in order.
func settingTexts(values []any) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}
