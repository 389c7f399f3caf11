package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// result prints a command's outcome: value under --json, and otherwise what describe writes.
func (a *app) result(value any, describe func(io.Writer)) error {
	if a.json {
		return a.printJSON(value)
	}
	var text strings.Builder
	describe(&text)
	_, err := io.WriteString(a.out, text.String())
	return err
}

func (a *app) printJSON(value any) error {
	a.printed = true
	encoder := json.NewEncoder(a.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// plain spells out what a terminal would obey or hide. All text from the data passes through it.
func plain(text string) string {
	var spelled strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			spelled.WriteRune(r)
		} else {
			spelled.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return spelled.String()
}

// say prints one line. Strings among args are made plain, and int64s get thousands separators, so both take %s.
func say(w io.Writer, format string, args ...any) {
	shown := make([]any, len(args))
	for i, arg := range args {
		shown[i] = cell(arg)
	}
	_, _ = fmt.Fprintf(w, format+"\n", shown...)
}

func cell(value any) string {
	if n, isCount := value.(int64); isCount {
		return humanize.Comma(n)
	}
	return plain(fmt.Sprint(value))
}

// table prints aligned columns, of which the first row is the heading. Columns of int64s are aligned right.
func table(w io.Writer, rows [][]any) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, value := range row {
			if _, isCount := value.(int64); isCount {
				widths[i] = max(widths[i], len(cell(value)), len(cell(rows[0][i])))
			}
		}
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, value := range row {
			_, _ = fmt.Fprintf(columns, "%*s\t", widths[i], cell(value))
		}
		_, _ = fmt.Fprintln(columns)
	}
	_ = columns.Flush()
	for line := range strings.Lines(text.String()) {
		_, _ = fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// counted gives "1 node" or "1,200 nodes".
func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(n) + " " + noun + "s"
}

// firstOf lists items, and says how many of total are left out.
func firstOf[T any](items []T, total int) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = fmt.Sprint(item)
	}
	if total > len(items) {
		names = append(names, fmt.Sprintf("and %d more", total-len(items)))
	}
	return strings.Join(names, ", ")
}

func day(at time.Time, zone *time.Location) string {
	if at.IsZero() {
		return ""
	}
	return at.In(zone).Format(time.DateOnly)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
