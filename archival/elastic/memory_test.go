package elastic

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

const mib = 1 << 20

func pressure(stage string, held, own, limit int) *RefusalError {
	const kind = "es_rejected_execution_exception"
	return &RefusalError{Status: http.StatusTooManyRequests, Type: kind, Reason: fmt.Sprintf(
		"rejected execution of %s operation [coordinating_and_primary_bytes=%d, replica_bytes=0, all_bytes=%[2]d, "+
			"%[1]s_operation_bytes=%[3]d, max_%[1]s_bytes=%[4]d]", stage, held, own, limit)}
}

func breaker(name string, wanted, limit int, more string) *RefusalError {
	return &RefusalError{Status: http.StatusTooManyRequests, Type: breakerException, Reason: fmt.Sprintf(
		"[%s] Data too large, data for [<http_request>] would be [%d/1mb], "+
			"which is larger than the limit of [%d/1mb]%s", name, wanted, limit, more)}
}

func parent(used, reserved, limit int) *RefusalError {
	return breaker("parent", used+reserved, limit,
		fmt.Sprintf(", real usage: [%d/1mb], new bytes reserved: [%d/1mb], usages [request=0/0b]", used, reserved))
}

func TestOnlyWhatAnIdleServerRefusesIsHopeless(t *testing.T) {
	const sent = 12 * mib
	reason := func(text string) *RefusalError { return &RefusalError{Status: 429, Reason: text} }
	for hopeless, refusals := range map[bool][]*RefusalError{
		true: {
			{Status: http.StatusRequestEntityTooLarge},
			pressure("coordinating", 0, sent, 10*mib),
			pressure("coordinating", 5*mib, sent, 10*mib),
			pressure("primary", 0, 4*sent, 40*mib),
			pressure("primary", sent+154, 4*sent, 51*mib),
			reason("[all_bytes=0, coordinating_operation_bytes=9, max_coordinating_and_primary_bytes=8]"),
			reason("Request contains an operation of size [9] bytes, " +
				"which exceeds the maximum allowed limit of [8] bytes"),
			breaker("inflight_requests", 2*sent, 20*mib, ""),
			breaker("in_flight_requests", 3*sent, 10*mib, ""),
			parent(5*mib, 2*sent, 20*mib),
		},
		false: {
			reason("rejected execution of a task on EsThreadPoolExecutor[name = write, queue capacity = 200]"),
			reason("[shard_total_bytes=9, shard_operation_bytes=9, shard_max_coordinating_and_primary_bytes=8]"),
			pressure("coordinating", 45*mib, sent, 51*mib),
			pressure("coordinating", sent, sent, 20*mib),
			pressure("primary", 3*sent, 4*sent, 70*mib),
			breaker("inflight_requests", 5*sent, 50*mib, ""),
			breaker("fielddata", 5*sent, mib, ""),
			parent(480*mib, 2*sent, 486*mib),
			{Status: 429, Type: breakerException, Reason: "in words that are new"},
		},
	} {
		for _, refused := range refusals {
			short := Server{Product: "Elasticsearch", Major: 8}.shortageOf(refused, sent)
			if short.hopeless() != hopeless {
				t.Errorf("%v: got %+v", refused, short)
			}
		}
	}
	twoAlike := breaker("in_flight_requests", 2*sent, 20*mib, "")
	if (Server{Product: "Elasticsearch", Major: 6}).shortageOf(twoAlike, sent).hopeless() {
		t.Error("two requests in flight were taken for one")
	}
}

// refusingArchive has a server that refuses every request, and counts them.
func refusingArchive(t *testing.T, refused *RefusalError) (*Archive, *atomic.Int64) {
	t.Helper()
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(refused.Status)
		_, _ = fmt.Fprintf(w, `{"error": {"type": %q, "reason": %q}}`, refused.Type, refused.Reason)
	}))
	t.Cleanup(server.Close)
	a := &Archive{settings: config.Elasticsearch{URL: []string{server.URL}}}
	if err := a.open(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Close)
	return a, requests
}

func TestARefusalThatOutlastsOurPatience(t *testing.T) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 200 * time.Millisecond
	for name, c := range map[string]struct {
		refused  *RefusalError
		rejected bool
	}{
		"no room beside what is resident": {parent(9*mib, 2*mib, 10*mib), true},
		"no room for anything":            {parent(11*mib, 2*mib, 10*mib), false},
		"no room for a small request":     {parent(485*mib, 2*mib, 486*mib), false},
		"other writers":                   {pressure("coordinating", 10*mib, mib, 10*mib), false},
	} {
		a, requests := refusingArchive(t, c.refused)
		document := &format.Document{Content: format.Content(strings.Repeat("x", mib))}
		first, second := &archival.Write{Document: document}, &archival.Write{Document: document}
		err := a.Create(t.Context(), []*archival.Write{first})
		tries := requests.Load()
		if tries < 2 || (first.Rejected != nil) != c.rejected || (err == nil) != c.rejected {
			t.Errorf("%s: after %d tries got the error %v and the rejection %v", name, tries, err, first.Rejected)
		}
		if !c.rejected {
			continue
		}
		err = a.Create(t.Context(), []*archival.Write{second})
		if err != nil || second.Rejected == nil || requests.Load() > tries {
			t.Errorf("%s: it was tried again, with the error %v", name, err)
		}
	}
}
