package snapshotqueue

import (
	"context"
	"errors"
	"maps"
	"slices"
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

// A rig is a real broker, a real archive with a node on each of the first 12 days of 2020, and a fake engine.
type rig struct {
	*testbed.Peer
	t       *testing.T
	broker  config.AMQP          // for the agent
	cluster config.Elasticsearch // for the agent
	service *snapshot.Service
	engine  *fakeEngine
}

func newRig(t *testing.T, brokerURL string, deadLetters bool) *rig {
	bed, peer := testbed.Elasticsearch(t), testbed.NewPeer(t, brokerURL, deadLetters)
	r := &rig{
		Peer: peer, t: t, engine: &fakeEngine{containers: map[string]snapshot.Container{}},
		cluster: config.Elasticsearch{URL: []string{bed.URL}, Prefix: bed.Prefix, Shards: 1},
		broker: config.AMQP{
			URL: config.Secret(peer.URL), Exchange: peer.Exchange, Queue: testbed.QueueOf(peer.RequestKey), RoutingKeys: []string{peer.RequestKey},
			DataKey: peer.DataKey, HealthKey: peer.HealthKey, AgentID: peer.AgentID, DeadLetterExchange: peer.DeadLetterExchange,
		},
	}
	archive := testarchive.Open(t, bed.URL, bed.Prefix)
	r.service = &snapshot.Service{Archive: archive, Settings: config.Default().Snapshots, Zone: must(time.LoadLocation("America/New_York"))}
	r.service.Settings.WorkDir = t.TempDir()
	r.check(archive.Prepare(t.Context()))
	index := must(archive.EnsureIndex(t.Context(), format.IndexKey{Kind: format.KindDueNode, Name: "Order"}, format.Schema{}))
	content := must(format.Node{Labels: []string{"Order"}}.Content())
	var writes []*archival.Write
	for id := range int64(12) {
		writes = append(writes, &archival.Write{Index: index, Document: &format.Document{Content: content, Header: format.Header{
			Entity: format.Entity{ID: id, Store: 1}, Source: format.SourceID{ID: id, Store: 1}, Run: 1700000000, Revision: 1,
			Time: time.Date(2020, 1, int(id+1), 23, 0, 0, 0, r.service.Zone).UTC(), Digest: content.Digest(), Kind: format.KindDueNode,
		}}})
	}
	r.check(errors.Join(archive.Create(t.Context(), writes), archive.Refresh(t.Context())))
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// start runs a transfer agent until stop is called or the test ends.
func (r *rig) start() (started *Agent, stop func()) {
	builder := &agent.Agent{Engine: r.engine, Settings: r.service.Settings, Zone: r.service.Zone, Lease: 5 * time.Second}
	started = NewAgent(r.broker, func(ctx context.Context) (archival.Archive, error) { return testarchive.Connect(ctx, r.t, r.cluster) }, builder)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { started.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	return started, stop
}

// request is what Insights sends for 2 to 4 January.
func request(name string) string {
	return `{"archivalName": "` + name + `", "startDate": "2020-01-02T00:00:00Z", "endDate": "2020-01-04T00:00:00Z", "daysToRetain": 3}`
}

// created waits for the reply about a snapshot, past any repeat of an earlier one, and returns its container.
func (r *rig) created(name string) (container string) {
	reply := r.Reply()
	for reply["archivalName"] != name {
		reply = r.Reply()
	}
	return reply["containerID"].(string)
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// requireActive fails unless there are so many snapshots, each active and built once.
func (r *rig) requireActive(count int) {
	r.t.Helper()
	all := must(r.service.List(r.t.Context()))
	r.engine.mutex.Lock()
	defer r.engine.mutex.Unlock()
	inactive := func(s snapshot.Snapshot) bool { return s.Status != snapshot.Active }
	if len(all) != count || slices.ContainsFunc(all, inactive) || r.engine.builds != count {
		r.t.Errorf("want %d active snapshots, but %d builds left %+v", count, r.engine.builds, all)
	}
}

// A fakeEngine keeps containers in memory, and cannot build a snapshot named "doomed".
type fakeEngine struct {
	snapshot.Engine
	gate sync.RWMutex // builds do not end while it is locked

	mutex      sync.Mutex
	containers map[string]snapshot.Container
	builds     int
}

func (*fakeEngine) Address() string                                                { return "fake" }
func (*fakeEngine) Identify(context.Context) (string, error)                       { return "fake", nil }
func (*fakeEngine) Prune(context.Context) error                                    { return nil }
func (*fakeEngine) SetExpiry(context.Context, snapshot.Container, time.Time) error { return nil }

func (e *fakeEngine) Containers(context.Context) ([]snapshot.Container, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Collect(maps.Values(e.containers)), nil
}

func (e *fakeEngine) Build(ctx context.Context, order snapshot.BuildSpec) (snapshot.BuildResult, error) {
	if _, err := order.Exported(ctx); err != nil || order.Snapshot == "doomed" {
		return snapshot.BuildResult{}, errors.Join(err, errors.New("the disk is full"))
	}
	e.gate.RLock()
	defer e.gate.RUnlock()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	order.ID = "id-" + order.Build
	e.containers[order.Build] = order.Container
	e.builds++
	return snapshot.BuildResult{ID: order.ID, Expires: order.Expires()}, nil
}

func (e *fakeEngine) Remove(_ context.Context, c snapshot.Container) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	delete(e.containers, c.Build)
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
