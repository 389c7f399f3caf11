package elastic

import (
	"errors"
	"net/http"
	"regexp"
	"strconv"
)

// The server answers 429 both when it is busy and when a request could never fit into its memory. Only the figures in
// the "reason" member of its JSON answer tell the two apart, so decodeMemoryFigures reads them while that answer is
// decoded. All other code works with the numbers. A reason in unknown words gives none, and so counts as a busy server.

// memoryFigures are the numbers of bytes that the server states when it refuses a request for lack of memory.
type memoryFigures struct {
	limit   int64
	setting string // the server's setting for the limit

	// For a limit on indexing:
	operation int64 // what the refused operation needs
	inUse     int64 // what all indexing holds already
	atPrimary bool  // the primary shard refused, after a node had accepted the request

	// For a circuit breaker:
	breaker     bool
	wouldBe     int64 // what would be in use with the request
	reserved    int64 // the request's own share of that
	hasReserved bool  // not every breaker states it
}

var (
	// "... an operation of size [9] bytes, which exceeds the maximum allowed limit of [8] bytes"
	operationSizePattern = regexp.MustCompile(`operation of size \[(\d+)\] bytes, .* limit of \[(\d+)\]`)

	// "... all_bytes=0, coordinating_operation_bytes=9, max_coordinating_bytes=8]"
	// OpenSearch also has limits for a shard. They grow with demand, so they are left out.
	pressurePattern = regexp.MustCompile(
		`\b(coordinating|primary|replica|node)_operation_bytes=(\d+), (?:node_)?max_\w+=(\d+)`)
	pressureInUsePattern = regexp.MustCompile(`\ball_bytes=(\d+)`)

	// "[parent] Data too large, ... would be [9/9b], ... limit of [8/8b], ... new bytes reserved: [2/2b]"
	breakerPattern         = regexp.MustCompile(`\[(\w+)\] Data too large, .* would be \[(\d+)/.*? limit of \[(\d+)/`)
	breakerReservedPattern = regexp.MustCompile(`new bytes reserved: \[(\d+)/`)
)

// breakerSettings has the setting of each circuit breaker that a large request can trip.
var breakerSettings = map[string]string{
	"parent":             "indices.breaker.total.limit",
	"request":            "indices.breaker.request.limit",
	"inflight_requests":  "network.breaker.inflight_requests.limit",
	"in_flight_requests": "network.breaker.inflight_requests.limit",
}

// decodeMemoryFigures takes the type and the reason from the server's answer. It returns nil if they state no figures.
func decodeMemoryFigures(errorType, reason string) *memoryFigures {
	if match := operationSizePattern.FindStringSubmatch(reason); match != nil {
		return &memoryFigures{
			operation: parseDigits(match[1]),
			limit:     parseDigits(match[2]),
			setting:   "indexing_pressure.memory.max_operation_size",
		}
	}
	if errorType == breakerException {
		return decodeBreakerFigures(reason)
	}
	return decodePressureFigures(reason)
}

func decodePressureFigures(reason string) *memoryFigures {
	match := pressurePattern.FindStringSubmatch(reason)
	if match == nil {
		return nil
	}
	figures := &memoryFigures{
		atPrimary: match[1] == "primary",
		operation: parseDigits(match[2]),
		limit:     parseDigits(match[3]),
		setting:   "indexing_pressure.memory.limit",
	}
	if inUse := pressureInUsePattern.FindStringSubmatch(reason); inUse != nil {
		figures.inUse = parseDigits(inUse[1])
	}
	return figures
}

func decodeBreakerFigures(reason string) *memoryFigures {
	match := breakerPattern.FindStringSubmatch(reason)
	if match == nil {
		return nil
	}
	setting, known := breakerSettings[match[1]]
	if !known {
		return nil
	}
	figures := &memoryFigures{
		breaker: true,
		wouldBe: parseDigits(match[2]),
		limit:   parseDigits(match[3]),
		setting: setting,
	}
	if reserved := breakerReservedPattern.FindStringSubmatch(reason); reserved != nil {
		figures.reserved = parseDigits(reserved[1])
		figures.hasReserved = true
	}
	return figures
}

func parseDigits(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

// A shortage says how much of a lack of memory is due to the refused request itself. Its methods take nil for none.
type shortage struct {
	own     int64 // what the request needs, at the least
	others  int64 // what the server holds besides
	limit   int64
	setting string // the server's setting for the limit; empty for a 413
	breaker bool
}

// shortageOf weighs the refusal of a request that carries or fetches so many bytes. It returns nil for any other error.
func (s Server) shortageOf(err error, requestBytes int64) *shortage {
	refused, ok := errors.AsType[*HTTPError](err)
	switch {
	case !ok:
		return nil
	case refused.Status == http.StatusRequestEntityTooLarge: // it states no limit
		return &shortage{own: requestBytes}
	case refused.memory == nil:
		return nil
	case refused.memory.breaker:
		return s.breakerShortage(refused.memory, requestBytes)
	}
	return indexingShortage(refused.memory, requestBytes)
}

func indexingShortage(figures *memoryFigures, requestBytes int64) *shortage {
	short := &shortage{own: figures.operation, others: figures.inUse, limit: figures.limit, setting: figures.setting}
	// A node that both receives and indexes a request still holds it when it reserves the memory for indexing. So if
	// what is in use is as large as the request, give or take some bookkeeping, it is the request itself.
	const bookkeeping = 1 << 10
	difference := max(figures.inUse-requestBytes, requestBytes-figures.inUse)
	if figures.atPrimary && difference < min(bookkeeping, requestBytes) {
		short.own += short.others
		short.others = 0
	}
	return short
}

func (s Server) breakerShortage(figures *memoryFigures, requestBytes int64) *shortage {
	own := min(requestBytes, figures.wouldBe)
	switch {
	case figures.hasReserved:
		own = figures.reserved
	case s.chargesRequestsTwice() && figures.wouldBe == 2*requestBytes:
		own = figures.wouldBe
	}
	return &shortage{
		own:     own,
		others:  figures.wouldBe - own,
		limit:   figures.limit,
		setting: figures.setting,
		breaker: true,
	}
}

// neverFits reports whether even an idle server would refuse the request.
func (s *shortage) neverFits() bool { return s != nil && s.own > s.limit }

// worthSplitting reports whether the request would fit only a server that has little else to do.
func (s *shortage) worthSplitting() bool { return s != nil && s.own > s.limit/2 }

// crowdedOut reports whether a large request trips a breaker that the server stays under without it. If that lasts for
// the whole retry.Timeout, the caller takes the rest of the heap to be permanently full, and stops waiting for room.
func (s *shortage) crowdedOut() bool {
	if s == nil || !s.breaker {
		return false
	}
	isLarge := s.own > s.limit/20
	return isLarge && s.others < s.limit
}
