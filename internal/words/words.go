// Package words puts numbers into the sentences of reports and messages.
package words

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Counted gives a count with its noun, as in "1 node" or "1,200 entities".
func Counted(count int64, noun string) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), noun, "")
}
