package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// suggestKey returns the hint for a word that is no key of a section.
func suggestKey(word string, section reflect.Type) string {
	keys := keysOf(section)
	if slices.Contains(keys, word) {
		return fmt.Sprintf(`write it as "%s: value", with a space after the colon`, word)
	}
	if nearest, ok := Nearest(word, keys); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if sections := sectionsWithKey(word, reflect.TypeFor[Config](), ""); sections != nil {
		return "check its indentation: it belongs " + strings.Join(sections, " or ")
	}
	return "the keys here are " + strings.Join(keys, ", ")
}

// sectionsWithKey words each section, from this one down, that has a key of this name: "under archive".
func sectionsWithKey(name string, section reflect.Type, sectionKey string) []string {
	if section.Kind() == reflect.Slice {
		section = section.Elem()
	}
	if section.Kind() != reflect.Struct || isScalar(reflect.New(section).Elem()) {
		return nil
	}
	here := "under " + sectionKey
	if sectionKey == "" {
		here = "at the top level"
	}
	var sections []string
	for i, key := range keysOf(section) {
		if key == name {
			sections = append(sections, here)
		}
		below := sectionsWithKey(name, section.Field(i).Type, joinKey(sectionKey, key))
		sections = append(sections, below...)
	}
	return sections
}

// Nearest returns the candidate that word most likely misspells, if any is close. It ignores case, and allows one edit
// for every three letters: at least one, and at most three.
func Nearest(word string, candidates []string) (nearest string, found bool) {
	typed := []rune(strings.ToLower(word))
	allowedEdits := min(max(len(typed)/3, 1), 3)
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		lengthDifference := max(len(typed)-len(meant), len(meant)-len(typed))
		if lengthDifference > allowedEdits {
			continue
		}
		edits := editDistance(typed, meant)
		if edits <= allowedEdits && edits < len(typed) {
			nearest = candidate
			found = true
			allowedEdits = edits - 1 // a later candidate must be closer still
		}
	}
	return nearest, found
}

// editDistance counts the insertions, deletions, replacements and swaps of two adjacent letters that turn a into b.
// This is the optimal string alignment distance, computed with only the last three rows of its table.
func editDistance(a, b []rune) int {
	twoRowsUp := make([]int, len(b)+1)
	oneRowUp := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		twoRowsUp, oneRowUp, row = oneRowUp, row, twoRowsUp // the oldest row is reused
		row[0] = i + 1
		for j := range b {
			replace := oneRowUp[j]
			if a[i] != b[j] {
				replace++
			}
			remove := oneRowUp[j+1] + 1
			insert := row[j] + 1
			row[j+1] = min(replace, remove, insert)

			swapped := i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j]
			if swapped {
				row[j+1] = min(row[j+1], twoRowsUp[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
