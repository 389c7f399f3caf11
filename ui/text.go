package ui

import (
	"fmt"
	"html/template"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// describeDuration rounds a duration to the largest unit of which it has at least two, as in "3 hours".
func describeDuration(d time.Duration) string {
	const roundsToTwoDays = 47*time.Hour + 30*time.Minute // Anything longer would read "48 hours".
	switch {
	case d >= roundsToTwoDays:
		return countOf(d.Hours()/24, "day")
	case d >= 2*time.Hour:
		return countOf(d.Hours(), "hour")
	case d >= 2*time.Minute:
		return countOf(d.Minutes(), "minute")
	case d >= time.Second:
		return countOf(d.Seconds(), "second")
	default:
		return "under a second"
	}
}

func countOf(amount float64, unit string) string {
	rounded := int(math.Round(amount))
	if rounded != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", rounded, unit)
}

// capitalizable are the words with which messages begin. Any other first word may be a name, which keeps its case.
var capitalizable = []string{
	"a", "an", "cannot", "count", "estimate", "hidden", "it", "its", "list", "neither", "no", "nothing", "read",
	"some", "step", "subject", "that", "the", "there", "this",
}

var quotedCode = regexp.MustCompile("`(coldgraph [^`]*|[a-z_]+)`")

// sentence typesets a message that was written for a terminal: it gets a capital and a full stop, and its commands and
// settings are marked as code. The message is escaped.
func sentence(message string) template.HTML {
	firstWord, _, _ := strings.Cut(message, " ")
	if slices.Contains(capitalizable, firstWord) {
		message = capitalized(message)
	}
	if !strings.HasSuffix(message, "?") && !strings.HasSuffix(message, ".") {
		message += "."
	}
	escaped := template.HTMLEscapeString(message)
	return template.HTML(quotedCode.ReplaceAllString(escaped, "<code>$1</code>"))
}

// capitalized takes a text that begins with an ASCII letter or a digit.
func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// ageAsTyped writes an age as it is typed into a field for days, where "7d" is a bare 7.
func ageAsTyped(age string) string { return strings.TrimSuffix(age, "d") }
