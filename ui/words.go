package ui

import (
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"time"
)

// span words a length of time in its largest fitting unit.
func span(d time.Duration) string {
	count, unit := max(0, d.Seconds()), "second"
	switch {
	case d >= 47*time.Hour+30*time.Minute:
		count, unit = d.Hours()/24, "day"
	case d >= 2*time.Hour:
		count, unit = d.Hours(), "hour"
	case d >= 2*time.Minute:
		count, unit = d.Minutes(), "minute"
	case d < time.Second:
		return "under a second"
	}
	if int(count+0.5) != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", int(count+0.5), unit)
}

// openers are the words with which messages begin. Any other may be a name, which must keep its case.
var openers = strings.Fields("a an cannot count estimate hidden it its list no nothing read some that the there this")

var command = regexp.MustCompile("`(coldgraph [^`]*)`")

// sentence sets a message, which is worded for a terminal, as a sentence with its `commands` marked.
func sentence(message string) template.HTML {
	if first, _, _ := strings.Cut(message, " "); slices.Contains(openers, first) {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	if !strings.HasSuffix(message, "?") && !strings.HasSuffix(message, ".") {
		message += "."
	}
	return template.HTML(command.ReplaceAllString(template.HTMLEscapeString(message), "<code>$1</code>"))
}
