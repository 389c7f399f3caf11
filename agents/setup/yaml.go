package setup

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/agents/cli/render"
)

// maxYAMLKey is a little below YAML's limit for the length of a key.
const maxYAMLKey = 1000

// commentColumn is the width to which a line is padded before the comment at its end.
const commentColumn = 32

// A yamlWriter builds YAML line by line. An encoder would not do, since it cannot write a rule as a comment.
type yamlWriter struct {
	text strings.Builder
}

// line writes one line as it is. Values in it must come from yamlText or yamlList.
func (y *yamlWriter) line(text string) {
	y.text.WriteString(text + "\n")
}

// commentedLine writes a line with a comment at its end, unless that is empty.
func (y *yamlWriter) commentedLine(text, comment string) {
	if comment != "" {
		text = fmt.Sprintf("%-*s # %s", commentColumn, text, render.Escape(comment))
	}
	y.line(text)
}

// comment writes a line that is only a comment. It is escaped, so that a line break in a label cannot end it.
func (y *yamlWriter) comment(indent, format string, args ...any) {
	y.line(indent + "# " + render.Escape(fmt.Sprintf(format, args...)))
}

// blankLine writes an empty line, unless the last line is one.
func (y *yamlWriter) blankLine() {
	if !strings.HasSuffix(y.text.String(), "\n\n") {
		y.line("")
	}
}

// needsNoQuotes matches words, paths and URLs, and the empty text.
var needsNoQuotes = regexp.MustCompile(`^(\w([\w./:-]*\w)?)?$`)

// yamlText quotes all but the plainest text. YAML knows each of Go's escapes.
func yamlText(text string) string {
	if needsNoQuotes.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func yamlTexts(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = cmp.Or(yamlText(text), `""`)
	}
	return quoted
}

// yamlList gives a list on one line.
func yamlList(items []string) string { return "[" + strings.Join(yamlTexts(items), ", ") + "]" }

// yamlMap gives a map of lists on one line.
func yamlMap(lists map[string][]string) string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		entries = append(entries, yamlText(key)+": "+yamlList(lists[key]))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
