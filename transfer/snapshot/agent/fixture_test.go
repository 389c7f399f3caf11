package snapshot_test

import (
	"context"
	"errors"
	"maps"
	"os"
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

// A fleet is a real archive with one node in each month of 2020, and the agents that a test starts on it.
type fleet struct {
	*snapshot.Service
	t      *testing.T
	bed    *testbed.Archive
	lease  time.Duration
	agents []*agent.Agent
}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	f := &fleet{t: t, bed: testbed.Elasticsearch(t)}
	f.Service = &snapshot.Service{Archive: f.connect(f.bed.URL), Settings: config.Default().Snapshots, Zone: time.UTC}
	f.Settings.WorkDir = t.TempDir()
	f.check(f.Archive.Prepare(t.Context()))
	index, err := f.Archive.EnsureIndex(t.Context(), format.IndexKey{Kind: format.KindDueNode, Name: "Order"}, format.Schema{})
	f.check(err)
	content, err := format.Node{Labels: []string{"Order"}}.Content()
	f.check(err)
	var writes []*archival.Write
	for id := range int64(12) {
		writes = append(writes, &archival.Write{Index: index, Document: &format.Document{Content: content, Header: format.Header{
			Entity: format.Entity{ID: id, Store: 1}, Source: format.SourceID{ID: id, Store: 1}, Run: 1700000000, Revision: 1,
			Time: time.Date(2020, time.Month(id+1), 15, 0, 0, 0, 0, time.UTC), Digest: content.Digest(), Kind: format.KindDueNode,
		}}})
	}
	f.check(f.Archive.Create(t.Context(), writes))
	return f
}

func (f *fleet) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) must(s snapshot.Snapshot, err error) snapshot.Snapshot {
	f.t.Helper()
	f.check(err)
	return s
}

func (f *fleet) connect(url string) archival.Archive {
	return testarchive.Open(f.t, url, f.bed.Prefix)
}

func (f *fleet) agent(engine snapshot.Engine) *agent.Agent {
	return &agent.Agent{Archive: f.Archive, Engine: engine, Settings: f.Settings, Zone: f.Zone, Lease: f.lease}
}

// run runs an agent until stop is called or the test ends.
func (f *fleet) run(agent *agent.Agent) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { agent.Run(ctx) })
	f.agents = append(f.agents, agent)
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

// runMortal runs an agent that can be cut off from the archive, which to all others is as if it had been killed.
func (f *fleet) runMortal(engine snapshot.Engine) (cutOff func(bool)) {
	proxy := testbed.Proxy(f.t, strings.TrimPrefix(f.bed.URL, "http://"))
	agent := f.agent(engine)
	agent.Archive, agent.Settings.WorkDir = f.connect("http://"+proxy.Addr), f.t.TempDir()
	f.run(agent)
	f.t.Cleanup(func() { proxy.Refuse(false) })
	return func(cut bool) {
		proxy.Refuse(cut)
		proxy.Cut()
	}
}

func firstQuarter(name string) snapshot.Request {
	return snapshot.Request{Name: name, From: "2020-Q1", To: "2020-Q1"}
}

func (f *fleet) request(names ...string) {
	f.t.Helper()
	for _, name := range names {
		f.must(f.Create(f.t.Context(), firstQuarter(name)))
	}
}

func (f *fleet) get(name string) snapshot.Snapshot {
	f.t.Helper()
	return f.must(f.Get(f.t.Context(), name))
}

func (f *fleet) until(what string, holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(150 * time.Millisecond) {
		if time.Now().After(deadline) {
			all, _ := f.List(f.t.Context())
			f.t.Fatalf("waited in vain until %s: %+v", what, all)
		}
		for _, agent := range f.agents {
			agent.Wake()
		}
	}
}

// await waits until a snapshot has that status or phase, with nothing pending.
func (f *fleet) await(name string, state snapshot.Status) (s snapshot.Snapshot) {
	f.t.Helper()
	f.until(name+" is "+string(state), func() bool {
		s = f.get(name)
		return !s.Pending && (s.Status == state || s.Phase == string(state))
	})
	return s
}

func (f *fleet) files() (names []string) {
	entries, err := os.ReadDir(f.Settings.WorkDir)
	f.check(err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// A fakeEngine keeps containers in memory. The tests of the command drive a real one.
type fakeEngine struct {
	name string

	mutex      sync.Mutex
	containers map[string]snapshot.Container // by build
	expiries   map[string]time.Time          // by snapshot
	foreign    config.Ports                  // held by other programs
	stalled    bool                          // builds stay in the phase "importing"
	failure    error                         // of builds
	broken     error                         // of restarts
	restarting func()                        // is called during each
	down       error
	builds     int
}

func newFakeEngine(name string) *fakeEngine {
	return &fakeEngine{name: name, containers: map[string]snapshot.Container{}, expiries: map[string]time.Time{}}
}

func (e *fakeEngine) with(access func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	access()
}

func (e *fakeEngine) all() (containers []snapshot.Container) {
	e.with(func() { containers = slices.Collect(maps.Values(e.containers)) })
	return containers
}

func (e *fakeEngine) built() (n int) {
	e.with(func() { n = e.builds })
	return n
}

func (e *fakeEngine) expiry(name string) (expires time.Time) {
	e.with(func() { expires = e.expiries[name] })
	return expires
}

func (e *fakeEngine) setStopped(c snapshot.Container, stopped bool) {
	c.Stopped = stopped
	e.with(func() { e.containers[c.Build] = c })
}

func (e *fakeEngine) Address() string             { return e.name }
func (e *fakeEngine) Prune(context.Context) error { return nil }

func (e *fakeEngine) Identify(context.Context) (_ string, err error) {
	e.with(func() { err = e.down })
	return e.name, err
}

func (e *fakeEngine) Containers(context.Context) ([]snapshot.Container, error) { return e.all(), nil }

func (e *fakeEngine) Build(ctx context.Context, order snapshot.BuildSpec) (built snapshot.BuildResult, err error) {
	order.ID = "id-" + order.Build
	e.with(func() {
		taken := slices.Contains(e.foreign, order.Ports)
		for _, other := range e.containers {
			taken = taken || other.Ports == order.Ports
		}
		if e.containers[order.Build] = order.Container; taken {
			err = snapshot.ErrPortTaken
		} else {
			e.builds++
		}
	})
	if err == nil {
		_, err = order.Exported(ctx)
	}
	order.Meter.Begin("importing", 0, 0)
	for stalled := true; stalled && err == nil; time.Sleep(10 * time.Millisecond) {
		e.with(func() { stalled, err = e.stalled, errors.Join(ctx.Err(), e.failure) })
	}
	if err != nil {
		return built, err
	}
	built = snapshot.BuildResult{ID: order.ID, Expires: order.Expires()}
	return built, e.SetExpiry(ctx, order.Container, built.Expires)
}

func (e *fakeEngine) Restart(_ context.Context, c snapshot.Container, _ config.Secret) (err error) {
	var during func()
	if e.with(func() { err, during = e.broken, e.restarting }); during != nil {
		during()
	}
	if err == nil {
		e.setStopped(c, false)
	}
	return err
}

func (e *fakeEngine) SetExpiry(_ context.Context, c snapshot.Container, expires time.Time) error {
	e.with(func() { e.expiries[c.Snapshot] = expires })
	return nil
}

func (e *fakeEngine) Remove(_ context.Context, c snapshot.Container) error {
	e.with(func() { delete(e.containers, c.Build) })
	return nil
}
