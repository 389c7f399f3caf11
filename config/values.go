package config

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Secret is text that stays out of logs, messages and JSON. string(s) gives the text itself.
type Secret string

// String returns a placeholder, or "" for an empty secret.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return "[redacted]"
}

// GoString redacts the secret under %#v.
func (s Secret) GoString() string { return strconv.Quote(s.String()) }

// LogValue redacts the secret in logs.
func (s Secret) LogValue() slog.Value { return slog.StringValue(s.String()) }

// MarshalText redacts the secret in JSON and YAML.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Bytes is an amount of memory, written as Docker does: 2g is 2 GiB.
type Bytes int64

func (b Bytes) String() string { return humanize.IBytes(uint64(b)) }

var sizePattern = regexp.MustCompile(`^([\d.]+) ?(?:([kmgt])i?)?b?$`)

// UnmarshalText reads a size such as 512m, 2g or 1.5GiB.
func (b *Bytes) UnmarshalText(text []byte) error {
	if match := sizePattern.FindStringSubmatch(strings.ToLower(string(text))); match != nil {
		binaryUnit := strings.TrimPrefix(match[2]+"ib", "i") // the library would read g as 10^9
		if size, err := humanize.ParseBytes(match[1] + binaryUnit); err == nil && size <= math.MaxInt64 {
			*b = Bytes(size)
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a size; write it as 2g or 1536m", text)
}

// PortPair is the two host ports of one snapshot.
type PortPair struct{ HTTP, Bolt int }

// Ports is one pair for each snapshot that can run at a time.
type Ports []PortPair

const (
	highestPort   = 65535
	portsExamples = "write a range such as 7575-7584, or HTTP, Bolt pairs such as [[7575, 7001], [7576, 7002]]"
)

// UnmarshalText reads ports and ranges separated by commas, and pairs them in order.
func (p *Ports) UnmarshalText(text []byte) error {
	var ports []int
	for item := range strings.SplitSeq(string(text), ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
		last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
		if firstErr != nil || lastErr != nil || last < first {
			return fmt.Errorf("%.40q is not a port or a rising range of ports; %s", item, portsExamples)
		}
		for port := int(first); port <= int(last); port++ {
			ports = append(ports, port)
		}
		if len(ports) > highestPort {
			return errors.New("the ranges overlap; name each port once")
		}
	}
	if len(ports)%2 != 0 {
		return fmt.Errorf("a snapshot takes two ports, and %d is an odd number of them; %s", len(ports), portsExamples)
	}
	*p = nil
	for i := 0; i < len(ports); i += 2 {
		*p = append(*p, PortPair{HTTP: ports[i], Bolt: ports[i+1]})
	}
	return nil
}
