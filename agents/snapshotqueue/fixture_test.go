package snapshotqueue

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

// Whether a fixture's queues have a dead-letter exchange.
const (
	withDeadLetters    = true
	withoutDeadLetters = false
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A fixture is a real broker, a real archive with a node on each of the first 12 days of 2020, and a fake engine. Its
// Peer plays the client that sends requests.
type fixture struct {
	*testbed.Peer
	t       *testing.T
	service *snapshot.Service
	engine  *fakeEngine
	server  *testbed.Archive
	// onRangeCheck holds what to do when an agent next checks a range, as it does to store a request and to build it.
	onRangeCheck chan func(context.Context) error

	// A test may change the agent's settings before it starts one.
	broker        config.AMQP
	elasticsearch config.Elasticsearch
	timing        timing
}

func newFixture(t *testing.T, brokerURL string, deadLetters bool) *fixture {
	server := testbed.Elasticsearch(t)
	peer := testbed.NewPeer(t, brokerURL, deadLetters)
	settings := config.Default().Snapshots
	settings.WorkDir = t.TempDir()
	f := &fixture{
		Peer:         peer,
		t:            t,
		server:       server,
		onRangeCheck: make(chan func(context.Context) error, 10),
		service: &snapshot.Service{
			Archive:  testarchive.Open(t, server.URL, server.Prefix),
			Settings: settings,
			Zone:     must(time.LoadLocation("America/New_York")),
		},
		engine: &fakeEngine{containers: map[string]snapshot.Container{}},
		broker: config.AMQP{
			URL:                config.Secret(peer.URL),
			Exchange:           peer.Exchange,
			Queue:              testbed.QueueOf(peer.RequestKey),
			RoutingKeys:        []string{peer.RequestKey},
			DataKey:            peer.DataKey,
			HealthKey:          peer.HealthKey,
			AgentID:            peer.AgentID,
			DeadLetterExchange: peer.DeadLetterExchange,
		},
		elasticsearch: config.Elasticsearch{URL: []string{server.URL}, Prefix: server.Prefix, Shards: 1},
		timing: timing{
			probeInterval:  500 * time.Millisecond,
			probeTimeout:   defaultTiming.probeTimeout,
			faultGrace:     time.Second,
			requestTimeout: defaultTiming.requestTimeout,
			resendInterval: 250 * time.Millisecond,
		},
	}
	f.fillArchive()
	return f
}

func (f *fixture) fillArchive() {
	ctx := f.t.Context()
	archive := f.service.Archive
	f.check(archive.Prepare(ctx))
	index := must(archive.EnsureIndex(ctx, format.IndexKey{Kind: format.KindNode, Name: "Order"}, format.Schema{}))
	content := must(format.Node{Labels: []string{"Order"}}.Content())
	var writes []*archival.Write
	for id := range int64(12) {
		header := format.Header{
			Entity:   format.Entity{ID: id, Store: 1},
			Source:   format.SourceID{ID: id, Store: 1},
			Run:      1700000000,
			Revision: 1,
			Time:     time.Date(2020, time.January, int(id+1), 23, 0, 0, 0, f.service.Zone).UTC(),
			Digest:   content.Digest(),
			Kind:     format.KindNode,
		}
		document := &format.Document{Header: header, Content: content}
		writes = append(writes, &archival.Write{Index: index, Document: document})
	}
	f.check(archive.Create(ctx, writes))
	f.check(archive.Refresh(ctx))
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// A hookedArchive runs the next of its hooks, if there is one, whenever a range is checked.
type hookedArchive struct {
	archival.Archive
	hooks <-chan func(context.Context) error
}

func (h hookedArchive) LostIndices(ctx context.Context) ([]string, error) {
	select {
	case hook := <-h.hooks:
		if err := hook(ctx); err != nil {
			return nil, err
		}
	default:
	}
	return h.Archive.LostIndices(ctx)
}

// intercept puts a proxy before the agents' archive. It passes on the requests for which answer returns false.
func (f *fixture) intercept(answer func(http.ResponseWriter, *http.Request) (answered bool)) {
	relay := httputil.NewSingleHostReverseProxy(must(url.Parse(f.server.URL)))
	relay.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answer(w, r) {
			relay.ServeHTTP(w, r)
		}
	}))
	f.t.Cleanup(proxy.Close)
	f.elasticsearch.URL = []string{proxy.URL}
}

// startAgent runs a transfer agent until stop is called or the test ends.
func (f *fixture) startAgent() (started *Agent, stop func()) {
	builder := &agent.Agent{
		Engine:   f.engine,
		Settings: f.service.Settings,
		Zone:     f.service.Zone,
		Lease:    5 * time.Second,
	}
	connect := func(ctx context.Context) (archival.Archive, error) {
		archive, err := testarchive.Connect(ctx, f.t, f.elasticsearch)
		return hookedArchive{Archive: archive, hooks: f.onRangeCheck}, err
	}
	started = NewAgent(f.broker, connect, builder)
	started.timing = f.timing

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { started.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(stop)
	return started, stop
}

// requestFor returns what Insights sends to ask for a snapshot of 2 to 4 January.
func requestFor(name string) string {
	const dates = `"startDate": "2020-01-02T00:00:00Z", "endDate": "2020-01-04T00:00:00Z"`
	return fmt.Sprintf(`{"archivalName": %q, %s, "daysToRetain": 3}`, name, dates)
}

func removalOf(containerID string) string {
	return fmt.Sprintf(`{"task": "remove_container", "containerID": %q}`, containerID)
}

// requireFailed requires that the next failure is about this snapshot, and has this in its message.
func (f *fixture) requireFailed(name, cause string) {
	f.t.Helper()
	failure := f.Health("failure")
	if failure["archivalName"] != name || !strings.Contains(failure["message"].(string), cause) {
		f.t.Fatalf("got %v, want %q to fail with %q", failure, name, cause)
	}
}

// requireNoOtherFailure sends a message that fails, and requires that no other failure comes before its own.
func (f *fixture) requireNoOtherFailure() {
	f.t.Helper()
	f.Send(f.RequestKey, `{"archivalName": "last"}`)
	f.requireFailed("last", "the range is missing")
}

// awaitPaused waits until no agent is subscribed, and so many requests wait in the queue.
func (f *fixture) awaitPaused(waiting int) {
	f.t.Helper()
	f.waitUntil(fmt.Sprint(waiting, " requests wait without a consumer"), func() bool {
		queue := f.Declare(f.RequestKey)
		return queue.Consumers == 0 && queue.Messages == waiting
	})
}

func (f *fixture) stored(name string) snapshot.Snapshot {
	return must(f.service.Get(f.t.Context(), name))
}

// awaitCreated waits for the reply about a snapshot, past any repeat of an earlier one, and returns its container.
func (f *fixture) awaitCreated(name string) (containerID string) {
	for {
		if reply := f.Reply(); reply["archivalName"] == name {
			return reply["containerID"].(string)
		}
	}
}

func (f *fixture) awaitListening(started *Agent) {
	f.t.Helper()
	f.waitUntil("the agent listens", func() bool { return started.QueueHealth() == nil })
}

func (f *fixture) awaitActive(name string) {
	f.t.Helper()
	f.waitUntil(name+" is active", func() bool { return f.stored(name).Status == snapshot.Active })
}

func (f *fixture) waitUntil(what string, condition func() bool) {
	f.t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for !condition() {
		if time.Now().After(deadline) {
			f.t.Fatalf("waited in vain until %s", what)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// requireActive fails unless there are so many snapshots, each active and built once.
func (f *fixture) requireActive(count int) {
	f.t.Helper()
	all := must(f.service.List(f.t.Context()))
	f.engine.mutex.Lock()
	defer f.engine.mutex.Unlock()
	inactive := func(s snapshot.Snapshot) bool { return s.Status != snapshot.Active }
	if len(all) != count || slices.ContainsFunc(all, inactive) || f.engine.builds != count {
		f.t.Errorf("want %d active snapshots, but %d builds left %+v", count, f.engine.builds, all)
	}
}
