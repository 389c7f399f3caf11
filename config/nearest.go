package config

import (
	"strings"
)

// Nearest returns the candidate that word most likely misspells, if any is close. It ignores case,
// and counts a swap of two neighbouring letters as one slip.
func Nearest(word string, candidates []string) (string, bool) {
	typed := []rune(strings.ToLower(word))
	nearest, found := "", false
	allowed := min(max(len(typed)/3, 1), 3)
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) > allowed {
			continue
		}
		if slips := editDistance(typed, meant); slips <= allowed && slips < len(typed) {
			nearest, found, allowed = candidate, true, slips-1
		}
	}
	return nearest, found
}

func editDistance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
