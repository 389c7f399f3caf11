package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	highestPort = 65535
	portsHint   = "write a range such as 7575-7584, HTTP, Bolt pairs such as [[7575, 7001], [7576, 7002]], or none"
)

// PortPair is the two host ports of one snapshot.
type PortPair struct{ HTTP, Bolt int }

// IsPublished is false for the zero pair, which is that of a snapshot that only the gateway reaches.
func (p PortPair) IsPublished() bool { return p != PortPair{} }

// Ports is one pair for each snapshot that can run at a time. It is empty if snapshots publish no ports.
type Ports []PortPair

// UnmarshalText reads ports and ranges separated by commas, and pairs them in order. It also takes "none".
func (p *Ports) UnmarshalText(text []byte) error {
	if strings.EqualFold(strings.TrimSpace(string(text)), "none") {
		*p = nil
		return nil
	}
	var ports []int
	for item := range strings.SplitSeq(string(text), ",") {
		first, last, ok := parsePortRange(item)
		if !ok {
			return usererror.New(fmt.Sprintf("%.40q is not a port or a rising range of ports", item), portsHint)
		}
		for port := first; port <= last; port++ {
			ports = append(ports, port)
		}
		if len(ports) > highestPort {
			return usererror.New("the ranges overlap", "name each port once")
		}
	}
	if len(ports)%2 != 0 {
		cause := fmt.Sprintf("a snapshot takes two ports, and %d is an odd number of them", len(ports))
		return usererror.New(cause, portsHint)
	}
	*p = nil
	for pair := range slices.Chunk(ports, 2) {
		*p = append(*p, PortPair{HTTP: pair[0], Bolt: pair[1]})
	}
	return nil
}

// parsePortRange reads "7575-7584", or "7575" as a range of one port.
func parsePortRange(text string) (first, last int, ok bool) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstOK := parsePort(strings.TrimSpace(from))
	last, lastOK := parsePort(strings.TrimSpace(to))
	return first, last, firstOK && lastOK && first <= last
}

func checkPorts(pairs Ports) error {
	used := map[int]bool{}
	for _, pair := range pairs {
		for _, port := range []int{pair.HTTP, pair.Bolt} {
			if err := checkBetween(port, 1, highestPort); err != nil {
				return err
			}
			if used[port] {
				cause := fmt.Sprintf("port %d is named twice", port)
				return usererror.New(cause, "give each snapshot two ports of its own")
			}
			used[port] = true
		}
	}
	return nil
}
