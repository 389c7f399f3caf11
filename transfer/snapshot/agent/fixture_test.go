package agent_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
	"github.com/coldgraph/coldgraph/transfer/snapshot/internal/snapshottest"
)

// shortLease is for the tests that wait for a lease to run out.
const shortLease = 2 * time.Second

// A fixture is a service on a real archive, and the agents that a test starts on it.
type fixture struct {
	*snapshottest.Fixture
	lease  time.Duration // of the agents that are made from then on
	agents []*agent.Agent
}

func newFixture(t *testing.T) *fixture {
	return &fixture{Fixture: snapshottest.New(t)}
}

func (f *fixture) newAgent(engine snapshot.Engine) *agent.Agent {
	return &agent.Agent{Archive: f.Archive, Engine: engine, Settings: f.Settings, Zone: f.Zone, Lease: f.lease}
}

// run runs an agent until stop is called or the test ends.
func (f *fixture) run(a *agent.Agent) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { a.Run(ctx) })
	f.agents = append(f.agents, a)
	stop = func() {
		cancel()
		running.Wait()
	}
	f.T.Cleanup(stop)
	return stop
}

// runBehindProxy runs an agent that can be cut off from the archive. To all others, that is as if it had been killed.
func (f *fixture) runBehindProxy(engine snapshot.Engine) (setCutOff func(bool)) {
	proxy := testbed.Proxy(f.T, strings.TrimPrefix(f.Elasticsearch.URL, "http://"))
	proxied := f.newAgent(engine)
	proxied.Archive = testarchive.Open(f.T, "http://"+proxy.Addr, f.Elasticsearch.Prefix)
	proxied.Settings.WorkDir = f.T.TempDir()
	f.run(proxied)
	f.T.Cleanup(func() { proxy.Refuse(false) })
	return func(cutOff bool) {
		proxy.Refuse(cutOff)
		proxy.Cut()
	}
}

// tidy has a new agent make one pass.
func (f *fixture) tidy(engine snapshot.Engine) {
	f.T.Helper()
	f.Check(f.newAgent(engine).Tidy(f.T.Context()))
}

func (f *fixture) request(names ...string) {
	f.T.Helper()
	for _, name := range names {
		f.Must(f.Create(f.T.Context(), snapshottest.FirstQuarter(name)))
	}
}

func (f *fixture) get(name string) snapshot.Snapshot {
	f.T.Helper()
	return f.Must(f.Get(f.T.Context(), name))
}

// waitUntil polls a condition, and keeps waking the agents so that the test need not wait for their timers.
func (f *fixture) waitUntil(description string, condition func() bool) {
	f.T.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for !condition() {
		if time.Now().After(deadline) {
			all, _ := f.List(f.T.Context())
			f.T.Fatalf("waited in vain until %s: %+v", description, all)
		}
		for _, running := range f.agents {
			running.Wake()
		}
		time.Sleep(150 * time.Millisecond)
	}
}

// await waits until a snapshot has that status or phase, with nothing pending.
func (f *fixture) await(name string, statusOrPhase snapshot.Status) snapshot.Snapshot {
	f.T.Helper()
	var latest snapshot.Snapshot
	f.waitUntil(name+" is "+string(statusOrPhase), func() bool {
		latest = f.get(name)
		return !latest.Pending && (latest.Status == statusOrPhase || latest.Phase == string(statusOrPhase))
	})
	return latest
}

// files returns the names in the work folder.
func (f *fixture) files() []string {
	entries, err := os.ReadDir(f.Settings.WorkDir)
	f.Check(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// requireNoTrace ends the test if there is any container or file.
func (f *fixture) requireNoTrace(after string, engine *fakeEngine) {
	f.T.Helper()
	containers := engine.all()
	files := f.files()
	if len(containers) > 0 || len(files) > 0 {
		f.T.Fatalf("%s left %v and %v", after, containers, files)
	}
}
