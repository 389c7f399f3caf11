package elastic

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A shortage is a refusal for lack of memory. The server answers 429 both when it is busy and when a request could
// never fit, and only the figures in its reason tell the two apart.
type shortage struct {
	own     int64 // what the request needs, at the least
	others  int64 // what the server holds besides
	limit   int64
	setting string // that sets the limit
	breaker bool
}

const (
	breakerException = "circuit_breaking_exception"
	pressureSetting  = "indexing_pressure.memory.limit"
)

var (
	// OpenSearch also has limits for a shard. They grow with demand, so they are left out.
	pressureFigures = regexp.MustCompile(
		`\b(coordinating|primary|replica|node)_operation_bytes=(\d+), (?:node_)?max_\w+=(\d+)`)
	pressureHeld     = regexp.MustCompile(`\ball_bytes=(\d+)`)
	operationFigures = regexp.MustCompile(`operation of size \[(\d+)\] bytes, .* limit of \[(\d+)\]`)
	breakerFigures   = regexp.MustCompile(`\[(\w+)\] Data too large, .* would be \[(\d+)/.*? limit of \[(\d+)/`)
	breakerReserved  = regexp.MustCompile(`new bytes reserved: \[(\d+)/`)

	breakerSettings = map[string]string{
		"parent":             "indices.breaker.total.limit",
		"request":            "indices.breaker.request.limit",
		"inflight_requests":  "network.breaker.inflight_requests.limit",
		"in_flight_requests": "network.breaker.inflight_requests.limit",
	}
)

// shortageOf reads the refusal of a request that carries or fetches so many bytes. It returns nil for any other error.
func (s Server) shortageOf(err error, bytes int64) *shortage {
	var refused *RefusalError
	if !errors.As(err, &refused) {
		return nil
	}
	if refused.Status == http.StatusRequestEntityTooLarge { // it states no limit
		return &shortage{own: bytes}
	}
	if found := operationFigures.FindStringSubmatch(refused.Reason); found != nil {
		const setting = "indexing_pressure.memory.max_operation_size"
		return &shortage{own: number(found[1]), limit: number(found[2]), setting: setting}
	}
	if refused.Type == breakerException {
		return s.breakerShortage(refused.Reason, bytes)
	}
	return pressureShortage(refused.Reason, bytes)
}

func pressureShortage(reason string, bytes int64) *shortage {
	found := pressureFigures.FindStringSubmatch(reason)
	if found == nil {
		return nil
	}
	short := &shortage{own: number(found[2]), limit: number(found[3]), setting: pressureSetting}
	if held := pressureHeld.FindStringSubmatch(reason); held != nil {
		short.others = number(held[1])
	}
	// A node that both receives and indexes a request still holds it when it reserves the memory for indexing.
	const bookkeeping = 1 << 10
	if found[1] == "primary" && max(short.others-bytes, bytes-short.others) < min(bookkeeping, bytes) {
		short.own, short.others = short.own+short.others, 0
	}
	return short
}

func (s Server) breakerShortage(reason string, bytes int64) *shortage {
	found := breakerFigures.FindStringSubmatch(reason)
	if found == nil || breakerSettings[found[1]] == "" {
		return nil
	}
	wanted := number(found[2])
	own := min(bytes, wanted)
	if reserved := breakerReserved.FindStringSubmatch(reason); reserved != nil {
		own = number(reserved[1])
	} else if wanted == 2*bytes && s.chargesRequestsTwice() {
		own = wanted
	}
	return &shortage{
		own: own, others: wanted - own, limit: number(found[3]), setting: breakerSettings[found[1]], breaker: true,
	}
}

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

// hopeless reports whether even an idle server would refuse the request.
func (s *shortage) hopeless() bool { return s != nil && s.own > s.limit }

// bulky reports whether the request is worth splitting: it would fit only a server that has little else to do.
func (s *shortage) bulky() bool { return s != nil && s.own > s.limit/2 }

// crowdedOut reports whether a large request alone trips a breaker. If that outlasts our patience, what fills the
// rest of the heap is there to stay.
func (s *shortage) crowdedOut() bool {
	return s != nil && s.breaker && s.others < s.limit && s.own > s.limit/20
}

// A tooLargeError says that the server cannot store or return one document, though it can others. It is not Transient.
type tooLargeError struct {
	verb  string
	bytes int64
	*shortage
}

func (e *tooLargeError) Error() string {
	cause := fmt.Sprintf("at %s it is too large for Elasticsearch to %s", byteSize(e.bytes), e.verb)
	if e.setting == "" {
		return cause + " (it answered 413); raise http.max_content_length, or the limit of a proxy in front of it"
	}
	need := "it needs " + byteSize(e.own)
	if !e.hopeless() {
		need += " beside the " + byteSize(e.others) + " in use"
	}
	return fmt.Sprintf("%s (%s, and the limit is %s); give Elasticsearch a larger heap, or raise %s",
		cause, need, byteSize(e.limit), e.setting)
}

func byteSize(bytes int64) string {
	unit, name := float64(1<<20), " MiB"
	if bytes < 1<<20 {
		unit, name = 1<<10, " KiB"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(bytes)/unit), ".0") + name
}

// oversized remembers documents that were too large, so that a purge that copies one again neither waits once more
// nor stores further versions that it cannot read. It forgets them soon, since the server may be given more memory.
type oversized struct{ causes sync.Map }

type oversizedKey struct {
	place  format.SourceID
	digest format.Digest
}

func (o *oversized) remember(stamp format.Header, cause error) {
	const life = 10 * time.Minute
	key := oversizedKey{stamp.Source, stamp.Digest}
	o.causes.Store(key, cause)
	time.AfterFunc(life, func() { o.causes.Delete(key) })
}

// recall returns nil unless this content at this place was too large.
func (o *oversized) recall(stamp format.Header) error {
	stored, _ := o.causes.Load(oversizedKey{stamp.Source, stamp.Digest})
	cause, _ := stored.(error)
	return cause
}
