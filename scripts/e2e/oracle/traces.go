package oracle

import (
	"maps"
	"regexp"
	"slices"
)

// uniqueValue matches what Model.unique hands out.
var uniqueValue = regexp.MustCompile(`[a-z][a-z-]*-[0-9]+`)

// RemovedValues returns, sorted, the unique values that the application has used and that the archive must not have:
// no run saw them, or an erasure or an expiry has taken every version that had them.
func (m *Model) RemovedValues() []string {
	removed := maps.Clone(m.uniques)
	for _, run := range m.runs {
		for _, s := range run.saw {
			for _, value := range s.properties {
				if text, isText := value.(string); isText && !s.expired {
					delete(removed, text)
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(removed))
}

// ValuesIn returns all that looks like a unique value in a text.
func ValuesIn(text string) []string { return uniqueValue.FindAllString(text, -1) }

// StoryOf says what happened to the first entity that had a unique value.
func (m *Model) StoryOf(value string) string {
	for _, e := range m.entities {
		for _, c := range e.contents {
			if slices.Contains(ValuesIn(c.String()), value) {
				return e.story()
			}
		}
	}
	return "no entity"
}
