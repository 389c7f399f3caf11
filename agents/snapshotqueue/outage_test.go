package snapshotqueue

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// shortProbeTimeout ends a probe that meets an outage which the archive's own retries would wait out.
const shortProbeTimeout = 2 * time.Second

// An outage puts a proxy between a fixture's agents and the archive, and returns what switches the outage on and off.
type outage func(*fixture) (setAway func(bool))

func noConnection(f *fixture) (setAway func(bool)) {
	proxy, proxyURL := testbed.ProxyURL(f.t, f.server.URL)
	f.elasticsearch.URL = []string{proxyURL}
	f.timing.probeTimeout = shortProbeTimeout
	return func(away bool) {
		proxy.Refuse(away)
		if away {
			proxy.Cut()
		}
	}
}

// throttling is an outage of one kind of request, while pings are answered.
func throttling(kind testbed.Message) outage {
	return func(f *fixture) (setAway func(bool)) {
		var away atomic.Bool
		pickFault := func(message testbed.Message) testbed.Fault {
			if message == kind && away.Load() {
				return testbed.Throttle
			}
			return testbed.NoFault
		}
		f.elasticsearch.URL = []string{testbed.SearchFaultProxy(f.t, f.server.URL, 100, pickFault)}
		f.timing.probeTimeout = shortProbeTimeout
		return away.Store
	}
}

// answering is an outage in which every request gets the same answer.
func answering(status int, body string) outage {
	return func(f *fixture) (setAway func(bool)) {
		var away atomic.Bool
		f.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			if !away.Load() {
				return false
			}
			http.Error(w, body, status)
			return true
		})
		return away.Store
	}
}

func TestNoOutageCostsARequest(t *testing.T) {
	t.Parallel()
	outages := map[string]outage{
		"no connection":      noConnection,
		"writes fail":        throttling(testbed.Save),
		"searches fail":      throttling(testbed.Search),
		"login refused":      answering(http.StatusUnauthorized, `{"error": {"type": "security_exception"}}`),
		"no server at proxy": answering(http.StatusNotFound, "404 page not found"),
	}
	for name, prepare := range outages {
		t.Run(name, func(t *testing.T) {
			if name != "writes fail" {
				testbed.SkipUnlessLong(t)
			}
			t.Parallel()
			f := newFixture(t, testbed.AMQP(t), withDeadLetters)
			f.LimitDeliveries(f.RequestKey, 1)
			f.timing.faultGrace = 0
			setAway := prepare(f)

			// The second request fails only if it stays behind the first.
			f.Send(f.RequestKey, requestFor("a"))
			f.Send(f.RequestKey, `{"archivalName": "a", "all": true}`)
			f.Send(f.RequestKey, requestFor("b"))

			// Each outage begins while the first request is being handled.
			const outages = 2
			began := make(chan struct{}, outages)
			for range outages {
				f.onRangeCheck <- func(context.Context) error {
					setAway(true)
					began <- struct{}{}
					return nil
				}
			}
			agent, _ := f.startAgent()
			for range outages {
				f.waitUntil("the outage begins", func() bool { return len(began) > 0 })
				<-began
				f.awaitPaused(3)
				if err := agent.QueueHealth(); !errors.Is(err, archival.ErrUnavailable) {
					t.Errorf("the health is %v", err)
				}
				setAway(false)
			}

			f.requireFailed("a", "in use")
			f.Reply()
			f.Reply()
			f.requireNoOtherFailure()
			f.requireActive(2)
			if f.stored("a").All {
				t.Error("the requests have changed places")
			}
		})
	}
}

func TestNoRestartCostsARequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	f.LimitDeliveries(f.RequestKey, 0)
	setAway := noConnection(f)
	f.Send(f.RequestKey, requestFor("a"))

	// An agent that starts during an outage takes nothing.
	setAway(true)
	agent, stop := f.startAgent()
	f.waitUntil("the agent has the broker", func() bool {
		return errors.Is(agent.QueueHealth(), archival.ErrUnavailable)
	})
	f.awaitPaused(1)
	stop()
	setAway(false)

	// One that is stopped while it handles a request puts that back.
	f.onRangeCheck <- func(ctx context.Context) error {
		<-ctx.Done()
		return nil
	}
	_, stop = f.startAgent()
	f.waitUntil("the agent has the request", func() bool { return len(f.onRangeCheck) == 0 })
	stop()
	f.awaitPaused(1)

	f.startAgent()
	f.awaitCreated("a")
	f.requireNoOtherFailure()
}

func TestABuildThatAnOutageEndsIsDoneAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	setAway := noConnection(f)
	must(f.service.Create(t.Context(), snapshot.Request{Name: "a", All: true, Reply: true}))
	f.onRangeCheck <- func(context.Context) error {
		setAway(true)
		return errors.New("the retries have run out")
	}
	agent, _ := f.startAgent()
	f.waitUntil("the build has begun", func() bool { return len(f.onRangeCheck) == 0 })
	f.waitUntil("the outage is noticed", func() bool {
		err := agent.watch.health()
		return err != nil && !errors.Is(err, errNotConnected)
	})
	setAway(false)

	f.waitUntil("the build ends", func() bool { return f.stored("a").Status != snapshot.InProgress })
	f.requireNoOtherFailure()
	f.awaitCreated("a")
}

func TestTheBrokerGoesAwayDuringABuild(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	proxy, proxyURL := testbed.ProxyURL(t, f.URL)
	f.broker.URL = config.Secret(proxyURL)
	agent, _ := f.startAgent()

	// The build ends while the broker is away, and the reply follows when it is back.
	f.engine.buildGate.Lock()
	f.Send(f.RequestKey, requestFor("a"))
	f.waitUntil("a is stored", func() bool { return len(must(f.service.List(t.Context()))) == 1 })
	proxy.Refuse(true)
	proxy.Cut()
	f.engine.buildGate.Unlock()
	f.awaitActive("a")
	f.waitUntil("the outage is noticed", func() bool { return agent.QueueHealth() != nil })
	proxy.Refuse(false)
	f.awaitCreated("a")

	// The queue disappears, as if the broker had lost its data.
	must(f.Channel().QueueDelete(f.broker.Queue, false, false, false))
	f.Send(f.RequestKey, requestFor("b"))
	f.awaitCreated("b")
	f.requireActive(2)
	f.check(agent.QueueHealth())
}

func TestTheBrokerRestarts(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	brokerURL, restartBroker := testbed.StartBroker(t)
	f := newFixture(t, brokerURL, withDeadLetters)

	// A reply survives a restart, and the agent reconnects.
	f.Send(f.RequestKey, requestFor("a"))
	_, stop := f.startAgent()
	f.waitUntil("a is answered", func() bool { return f.Declare(f.DataKey).Messages > 0 })
	restartBroker()
	f.awaitCreated("a")
	f.Send(f.RequestKey, requestFor("b"))
	f.awaitCreated("b")

	// So does a request that waits for an agent.
	stop()
	f.check(Wake(t.Context(), f.broker, "b"))
	f.Send(f.RequestKey, requestFor("c"))
	restartBroker()
	f.startAgent()
	f.awaitCreated("c")
	f.requireActive(3)
}
