// Package render turns results into text for people: reports, plans, tables, counts and progress.
//
// It reads from no server and knows no flags. Each result has a function of its name, such as Plan or Restore, that
// writes to an io.Writer. Write errors are ignored, since callers collect the text in memory.
//
// Labels and property values may hold control characters that a terminal would obey. So all text from the data must
// pass through Line, a Table or Escape.
package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Escape replaces each character that a terminal would obey or hide by its Go escape, such as \x1b.
func Escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

// Line writes one line. Every argument is turned into text first, so the only verb to use is %s: an int64 is a count
// and gets thousands separators, and any other value is escaped.
func Line(w io.Writer, format string, args ...any) {
	texts := make([]any, len(args))
	for i, arg := range args {
		texts[i] = textOf(arg)
	}
	_, _ = fmt.Fprintf(w, format+"\n", texts...)
}

// BlankLine writes an empty line.
func BlankLine(w io.Writer) {
	_, _ = fmt.Fprintln(w)
}

// textOf formats an argument of Line or a cell of a Table.
func textOf(value any) string {
	if count, isCount := value.(int64); isCount {
		return humanize.Comma(count)
	}
	return Escape(fmt.Sprint(value))
}

// partialList gives "a, b, and 3 more" for the first items of a list that has total items.
func partialList[T any](first []T, total int) string {
	names := make([]string, len(first))
	for i, item := range first {
		names[i] = fmt.Sprint(item)
	}
	if total > len(first) {
		names = append(names, fmt.Sprintf("and %d more", total-len(first)))
	}
	return strings.Join(names, ", ")
}

func sortedKeys[K ~string, V any](values map[K]V) []K {
	return slices.Sorted(maps.Keys(values))
}
