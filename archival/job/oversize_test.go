package job

import (
	"bytes"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const mebibyte = 1 << 20

func TestWhatCannotBeArchivedStays(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newFixture(t, eventRule)
	f.do(`CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Event {name: 'huge', at: OLD}),
		(:Event {name: 'b', at: OLD})`)
	text := strings.Repeat("\x01", format.MaxContentBytes/6+1) // Each control character takes six bytes as JSON.
	f.Run("MATCH (n {name: 'huge'}) SET n.text = $text", map[string]any{"text": text})
	report := f.purge()
	equal(t, "nodes", report.Nodes, runs.Counts{Due: 3, Written: 2, NotArchivable: 1, Seen: 3, Deleted: 1, Kept: 2})
	equal(t, "relationships", report.Relationships, runs.Counts{Due: 1, NotArchivable: 1, Seen: 1, Kept: 1})
	if report.Incomplete() == 0 || !strings.Contains(report.Problems[0].Detail, "64 MiB") {
		t.Errorf("the report does not name it: %+v", report.Problems)
	}
	f.wantGraphs("a huge a-T->huge", "a b")
}

func TestNodesTooLargeToTravelTogether(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newFixture(t, eventRule)
	// Together they are past the test server's limit for one transaction.
	text := map[string]any{"text": strings.Repeat("x", 5<<20)}
	for range 16 {
		f.Run("CREATE (:Event {name: 'a', at: date('2020-01-01'), text: $text})", text)
	}
	equal(t, "counts", f.purge().Nodes, runs.Counts{Due: 16, Written: 16, Seen: 16, Deleted: 16})
}

// The small nodes together pass the limit too, so they go only if their request is split.
func TestANodeThatTheServerCannotStore(t *testing.T) {
	const limit = 50_000
	// Each key is the remedy that the report must name.
	cases := map[string]func(body []byte) (int, string){
		"indexing_pressure.memory.limit": func(body []byte) (int, string) {
			return refuseRequest(pressureError("coordinating", 0, len(body), limit))
		},
		"a larger heap": func(body []byte) (int, string) {
			return refuseItems(body, pressureError("primary", len(body), len(body), 2*limit))
		},
		"network.breaker.inflight_requests.limit": func(body []byte) (int, string) {
			return refuseRequest(breakerError("inflight_requests", 2*len(body), 2*limit))
		},
		"http.max_content_length": func([]byte) (int, string) { return http.StatusRequestEntityTooLarge, "" },
	}
	for remedy, refuse := range cases {
		t.Run(remedy, func(t *testing.T) {
			f := newFixture(t, eventRule)
			f.fillWithALargeNode(limit + 10_000)
			var triesAlone atomic.Int64
			f.interceptArchive(func(request *http.Request, body []byte) (int, string) {
				if !isBulk(request) || len(body) <= limit {
					return passOn, ""
				}
				if bytes.Count(body, []byte("\n")) == linesPerBulkItem {
					triesAlone.Add(1)
				}
				return refuse(body)
			})
			f.wantLargeNodeKept(f.purge(), "too large for Elasticsearch to store", remedy)
			equal(t, "its tries, by the copy and the purge", triesAlone.Load(), 2)
		})
	}
}

func TestANodeThatTheServerCannotReturn(t *testing.T) {
	cause := breakerError("request", 3*mebibyte, 2*mebibyte)
	cases := map[string]func() (int, string){
		"one shard": func() (int, string) { return refuseRequest(cause) },
		"one of two": func() (int, string) {
			return http.StatusOK, `{"_shards": {"total": 2, "successful": 1, "failures": [{"reason": ` + cause + `}]}}`
		},
	}
	for name, refuse := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventRule)
			f.fillWithALargeNode(3 * mebibyte)
			f.interceptArchive(func(request *http.Request, body []byte) (int, string) {
				if readsTheLargeNode(request, body) {
					return refuse()
				}
				return passOn, ""
			})
			f.wantLargeNodeKept(f.purge(), "too large for Elasticsearch to return", "indices.breaker.request.limit")
			equal(t, "documents", f.server.Count(f.server.Prefix+"-node-event"), 101)
		})
	}
}

func TestABusyServerKeepsNoLargeNode(t *testing.T) {
	const (
		limit         = 5 * mebibyte
		refusedWrites = 10
		refusedReads  = 2
	)
	f := newFixture(t, eventRule)
	f.fillWithALargeNode(3 * mebibyte)
	var writes, reads atomic.Int64
	f.interceptArchive(func(request *http.Request, body []byte) (int, string) {
		if isBulk(request) && len(body) > 3*mebibyte {
			try := writes.Add(1)
			if try <= refusedWrites {
				return refuseRequest(pressureError("coordinating", limit, len(body), limit))
			}
		}
		if readsTheLargeNode(request, body) {
			try := reads.Add(1)
			if try <= refusedReads {
				return refuseRequest(breakerError("request", limit+1, limit))
			}
		}
		return passOn, ""
	})
	equal(t, "incomplete", f.purge().Incomplete(), 0)
	f.wantSource("")
	if writes.Load() <= refusedWrites || reads.Load() <= refusedReads {
		t.Errorf("only %d writes and %d reads met the proxy", writes.Load(), reads.Load())
	}
}

func TestALargeNodeOnASmallHeap(t *testing.T) {
	testbed.SkipUnlessLong(t)
	server := testbed.StartElasticsearch(t, "512m")
	f := newFixture(t, eventRule)
	f.server = server.Archive
	f.connect(f.URL, server.URL)
	f.fillWithALargeNode(60 * mebibyte)
	f.wantLargeNodeKept(f.purge(), "at 60 MiB", "the limit is 51.2 MiB", "indexing_pressure.memory.limit")
}

// fillWithALargeNode makes 100 small events, and one whose text takes size bytes as JSON. The text is of control
// characters, which take six bytes each there, since the tests' Neo4j allows a transaction little memory.
func (f *fixture) fillWithALargeNode(size int) {
	texts := map[string]any{"small": strings.Repeat("x", 1000), "large": strings.Repeat("\x01", size/6)}
	const small = "UNWIND range(1, 100) AS i CREATE (:Event {name: 'small', i: i, at: OLD, text: $small})"
	f.Run(dates.Replace(small), texts)
	f.Run(dates.Replace("CREATE (:Event {name: 'large', at: OLD, text: $large})"), texts)
}

// wantLargeNodeKept checks that all else was purged, and that the report names the node with these phrases.
func (f *fixture) wantLargeNodeKept(report *runs.Report, phrases ...string) {
	f.t.Helper()
	f.wantSource("large")
	equal(f.t, "kept", report.KeptReasons, map[runs.Reason]int64{runs.KeptNotArchivable: 1})
	equal(f.t, "incomplete", report.Incomplete(), 1)
	if len(report.Problems) == 0 {
		f.t.Error("the node is not named")
	}
	for _, problem := range report.Problems {
		equal(f.t, "the id", problem.ID, f.nodeID("large"))
		f.wantPhrases(problem.Detail, phrases)
	}
}

// readsTheLargeNode recognizes a scroll over the sources of the largest documents, which come one to a page.
func readsTheLargeNode(request *http.Request, body []byte) bool {
	return request.URL.Query().Has("scroll") && bytes.Contains(body, []byte(`"size":1,`))
}
