package config

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// Bytes is an amount of memory, written as Docker does: 2g is 2 GiB.
type Bytes int64

func (b Bytes) String() string { return humanize.IBytes(uint64(b)) }

// UnmarshalText reads a size such as 512m, 2g or 1.5GiB.
func (b *Bytes) UnmarshalText(text []byte) error {
	size, ok := parseSize(string(text))
	if !ok {
		return usererror.New(fmt.Sprintf("%.40q is not a size", text), "write it as 2g or 1536m")
	}
	*b = size
	return nil
}

// sizePattern captures the number, and the first letter of the unit if that is more than a byte.
var sizePattern = regexp.MustCompile(`^([\d.]+) ?(?:([kmgt])i?)?b?$`)

func parseSize(text string) (Bytes, bool) {
	match := sizePattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, false
	}
	number := match[1]
	unit := match[2]
	if unit != "" {
		unit += "ib" // the library reads g as 10^9, and gib as 2^30
	}
	size, err := humanize.ParseBytes(number + unit)
	if err != nil || size > math.MaxInt64 {
		return 0, false
	}
	return Bytes(size), true
}
