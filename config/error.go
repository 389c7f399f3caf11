package config

import (
	"fmt"
	"strings"
	"unicode"
)

// Error is a setting that cannot be used. Its message is one line, and never holds a secret.
type Error struct {
	File     string // where the setting was read, as far as that is known
	Line     int
	Variable string
	Key      string // such as "archive.rules[0].time"
	Cause    string
	Mend     string // empty where Cause ends with it
}

func (e *Error) Error() string {
	var parts []string
	switch {
	case e.Variable != "":
		parts = append(parts, e.Variable)
	case e.Line > 0:
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s line %d", e.File, e.Line)))
	case e.File != "":
		parts = append(parts, e.File)
	}
	if e.Key != "" && e.Variable == "" {
		parts = append(parts, e.Key)
	}
	message := strings.Join(append(parts, e.Cause), ": ")
	if e.Mend != "" {
		message += "; " + e.Mend
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, message)
}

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
