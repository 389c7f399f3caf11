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

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

const mib = 1 << 20

// An errorAnswer is what a server answers when it refuses a request.
type errorAnswer struct {
	status            int
	errorType, reason string
}

func (e errorAnswer) body() string {
	return fmt.Sprintf(`{"error": {"type": %q, "reason": %q}}`, e.errorType, e.reason)
}

func (e errorAnswer) decode() *HTTPError {
	return new(Archive).decodeHTTPError(e.status, gjson.Get(e.body(), "error"))
}

func tooManyRequests(errorType, reason string) errorAnswer {
	return errorAnswer{status: http.StatusTooManyRequests, errorType: errorType, reason: reason}
}

func indexingPressure(stage string, inUse, own, limit int) errorAnswer {
	return tooManyRequests("es_rejected_execution_exception", fmt.Sprintf(
		"rejected execution of %s operation [coordinating_and_primary_bytes=%d, replica_bytes=0, all_bytes=%[2]d, "+
			"%[1]s_operation_bytes=%[3]d, max_%[1]s_bytes=%[4]d]", stage, inUse, own, limit))
}

func trippedBreaker(name string, wouldBe, limit int) errorAnswer {
	return tooManyRequests(breakerException, fmt.Sprintf(
		"[%s] Data too large, data for [<http_request>] would be [%d/1mb], "+
			"which is larger than the limit of [%d/1mb]", name, wouldBe, limit))
}

func trippedParentBreaker(inUse, reserved, limit int) errorAnswer {
	answer := trippedBreaker("parent", inUse+reserved, limit)
	answer.reason += fmt.Sprintf(
		", real usage: [%d/1mb], new bytes reserved: [%d/1mb], usages [request=0/0b]", inUse, reserved)
	return answer
}

func TestOnlyWhatAnIdleServerRefusesNeverFits(t *testing.T) {
	const sent = 12 * mib
	tooLarge := []errorAnswer{
		{status: http.StatusRequestEntityTooLarge},
		indexingPressure("coordinating", 0, sent, 10*mib),
		indexingPressure("coordinating", 5*mib, sent, 10*mib),
		indexingPressure("primary", 0, 4*sent, 40*mib),
		indexingPressure("primary", sent+154, 4*sent, 51*mib),
		tooManyRequests("", "[all_bytes=0, coordinating_operation_bytes=9, max_coordinating_and_primary_bytes=8]"),
		tooManyRequests("", "Request contains an operation of size [9] bytes, "+
			"which exceeds the maximum allowed limit of [8] bytes"),
		trippedBreaker("inflight_requests", 2*sent, 20*mib),
		trippedBreaker("in_flight_requests", 3*sent, 10*mib),
		trippedParentBreaker(5*mib, 2*sent, 20*mib),
	}
	busy := []errorAnswer{
		tooManyRequests("", "rejected execution of a task on EsThreadPoolExecutor[name = write, queue capacity = 200]"),
		tooManyRequests("",
			"[shard_total_bytes=9, shard_operation_bytes=9, shard_max_coordinating_and_primary_bytes=8]"),
		indexingPressure("coordinating", 45*mib, sent, 51*mib),
		indexingPressure("coordinating", sent, sent, 20*mib),
		indexingPressure("primary", 3*sent, 4*sent, 70*mib),
		trippedBreaker("inflight_requests", 5*sent, 50*mib),
		trippedBreaker("fielddata", 5*sent, mib),
		trippedParentBreaker(480*mib, 2*sent, 486*mib),
		tooManyRequests(breakerException, "in words that are new"),
	}

	version8 := Server{Product: productElasticsearch, Major: 8}
	for _, answer := range tooLarge {
		if short := version8.shortageOf(answer.decode(), sent); !short.neverFits() {
			t.Errorf("%+v was taken for a busy server: %+v", answer, short)
		}
	}
	for _, answer := range busy {
		if short := version8.shortageOf(answer.decode(), sent); short.neverFits() {
			t.Errorf("%+v was taken for a request that never fits: %+v", answer, short)
		}
	}

	version6 := Server{Product: productElasticsearch, Major: 6}
	twoAlike := trippedBreaker("in_flight_requests", 2*sent, 20*mib)
	if version6.shortageOf(twoAlike.decode(), sent).neverFits() {
		t.Error("two requests in flight were taken for one")
	}
}

// refusingArchive has a server that gives every request the same answer, and counts them.
func refusingArchive(t *testing.T, answer errorAnswer) (*Archive, *atomic.Int64) {
	t.Helper()
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(answer.status)
		_, _ = io.WriteString(w, answer.body())
	}))
	t.Cleanup(server.Close)
	archive := &Archive{settings: config.Elasticsearch{URL: []string{server.URL}}}
	if err := archive.setUpTransport(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(archive.Close)
	return archive, requests
}

func TestARefusalThatOutlastsTheRetryTimeout(t *testing.T) {
	defer func(usual time.Duration) { retryPolicy.Timeout = usual }(retryPolicy.Timeout)
	retryPolicy.Timeout = 200 * time.Millisecond
	tests := map[string]struct {
		answer errorAnswer
		// wantRejected says that the document is at fault. Otherwise the server is, and Create fails.
		wantRejected bool
	}{
		"no room beside what is resident": {trippedParentBreaker(9*mib, 2*mib, 10*mib), true},
		"no room for anything":            {trippedParentBreaker(11*mib, 2*mib, 10*mib), false},
		"no room for a small request":     {trippedParentBreaker(485*mib, 2*mib, 486*mib), false},
		"other writers":                   {indexingPressure("coordinating", 10*mib, mib, 10*mib), false},
	}
	for name, test := range tests {
		archive, requests := refusingArchive(t, test.answer)
		document := &format.Document{Content: format.Content(strings.Repeat("x", mib))}

		first := &archival.Write{Document: document}
		err := archive.Create(t.Context(), []*archival.Write{first})
		tries := requests.Load()
		rejected := first.Rejected != nil
		succeeded := err == nil
		if tries < 2 || rejected != test.wantRejected || succeeded != test.wantRejected {
			t.Errorf("%s: after %d tries got the error %v and the rejection %v", name, tries, err, first.Rejected)
		}
		if !test.wantRejected {
			continue
		}

		second := &archival.Write{Document: document}
		err = archive.Create(t.Context(), []*archival.Write{second})
		if err != nil || second.Rejected == nil || requests.Load() > tries {
			t.Errorf("%s: it was tried again, with the error %v", name, err)
		}
	}
}
