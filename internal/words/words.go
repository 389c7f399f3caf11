// Package words puts numbers and lists into the sentences of reports and messages.
package words

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Counted gives a count with its noun, as in "1 node" or "1,200 entities".
func Counted(count int64, noun string) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), noun, "")
}

// ShortList lists the first few names, and counts the rest.
func ShortList(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// ByName lists the largest few counts, as in "BY 1,200, NEXT 3 and 2 more".
func ByName(counts map[string]int64) string {
	var items []string
	for _, name := range slices.SortedFunc(maps.Keys(counts), LargestFirst(counts)) {
		items = append(items, name+" "+humanize.Comma(counts[name]))
	}
	return ShortList(items)
}

// LargestFirst orders names by their counts, and equal ones by name.
func LargestFirst(counts map[string]int64) func(a, b string) int {
	return func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) }
}
