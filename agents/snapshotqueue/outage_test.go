package snapshotqueue

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestRequestsWaitWhileTheArchiveIsDown(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	proxy, proxyURL := testbed.ProxyURL(t, f.elasticsearch.URL[0])
	f.elasticsearch.URL = []string{proxyURL}
	delivered := func() bool { return f.Declare(f.RequestKey).Messages == 0 }

	// An agent that stops before it ever reached the archive gives the request back.
	proxy.Refuse(true)
	agent, stop := f.startAgent()
	f.awaitListening(agent)
	f.Publish(f.Exchange, f.RequestKey, requestFor("a"))
	f.waitUntil("the agent has the request", delivered)
	stop()
	f.waitUntil("the request is back", func() bool { return !delivered() })

	// The next agent carries it out once the archive is there.
	f.startAgent()
	f.waitUntil("the agent has the request", delivered)
	proxy.Refuse(false)
	f.awaitCreated("a")

	// A request also outlasts an outage that begins later.
	proxy.Refuse(true)
	proxy.Cut()
	f.Send(f.RequestKey, requestFor("b"))
	f.waitUntil("the agent has the request", delivered)
	time.Sleep(time.Second)
	proxy.Refuse(false)
	f.awaitCreated("b")
	f.requireActive(2)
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
	f.waitUntil("the outage is noticed", func() bool { return agent.BrokerHealth() != nil })
	proxy.Refuse(false)
	f.awaitCreated("a")

	// The queue disappears, as if the broker had lost its data.
	must(f.Channel().QueueDelete(f.broker.Queue, false, false, false))
	f.Send(f.RequestKey, requestFor("b"))
	f.awaitCreated("b")
	f.requireActive(2)
	f.check(agent.BrokerHealth())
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
