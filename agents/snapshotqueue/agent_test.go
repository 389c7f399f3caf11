package snapshotqueue

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestCreateRepeatRebuildAndRemove(t *testing.T) {
	t.Parallel()
	for _, deadLetters := range []bool{false, true} {
		t.Run(fmt.Sprint("dead letters ", deadLetters), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, testbed.AMQP(t), deadLetters)
			agent, _ := r.start()
			r.until("the agent listens", func() bool { return agent.BrokerHealth() == nil })
			r.Publish(r.Exchange, r.RequestKey, request("a")) // on the agent's own declarations
			reply := r.Reply()
			container := reply["containerID"].(string)
			want := map[string]any{
				"status": "Success", "archivalName": "a", "sourceUrl": "http://localhost:7575", "boltPort": 7576.0,
				"containerID": must(r.engine.Containers(t.Context()))[0].ID, "message": reply["message"],
			}
			snap := must(r.service.Get(t.Context(), "a"))
			if !maps.Equal(reply, want) || reply["message"] == "" || snap.Nodes != 3 || snap.To.Format(time.RFC3339) != "2020-01-05T05:00:00Z" || snap.Retain != "3d" {
				t.Fatalf("got the reply %v for %+v", reply, snap)
			}

			r.Publish(r.Exchange, testbed.QueueOf(r.RequestKey), request("a"))
			if again := r.Reply(); !maps.Equal(again, reply) {
				t.Errorf("a repeated request got %v", again)
			}
			r.requireActive(1)

			must(r.service.Rebuild(t.Context(), "a"))
			r.until("a new container is reported", func() bool { return r.created("a") != container })
			for _, id := range []string{container, container, "never-existed"} {
				r.Send(r.RequestKey, `{"task": "remove_container", "containerID": "`+id+`"}`)
				if got := r.Reply(); !maps.Equal(got, map[string]any{"status": "Success", "task": "remove_container", "containerID": id}) {
					t.Errorf("removing %s got %v", id, got)
				}
				if left := must(r.engine.Containers(t.Context())); len(left) > 0 {
					t.Errorf("the reply came before %v was gone", left)
				}
			}
		})
	}
}

func TestFailuresAreAnsweredAndNotDeliveredAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AMQP(t), true)
	_, stop := r.start()
	r.Send(r.RequestKey, request("taken"))
	r.created("taken")
	for _, c := range []struct{ body, name, cause string }{
		{"", "", "not a JSON object"},
		{"\xff\x00", "", "not a JSON object"},
		{`{"archivalName": "cut", "startDate`, "cut", "not a JSON object"},
		{`{"archivalName": "big", "x": "` + strings.Repeat("x", 4<<20) + `"}`, "big", "the limit is 262144"},
		{`{"archivalName": "a", "labels": "GIT"}`, "a", "labels: a JSON string does not fit"},
		{`{"task": "explode"}`, "", `"explode" is unknown`},
		{`{"task": "remove_container"}`, "", "containerID: it is missing"},
		{request("../a"), "../a", "archivalName: "},
		{`{"archivalName": "a"}`, "a", "startDate: the range is missing"},
		{`{"archivalName": "a", "startDate": "2020", "endDate": "03/04/2020"}`, "a", "endDate: "},
		{`{"archivalName": "a", "all": true, "daysToRetain": 9999}`, "a", "daysToRetain: "},
		{`{"archivalName": "a", "startDate": "1999", "endDate": "1999"}`, "a", "Jan 2020"},
		{`{"archivalName": "taken", "all": true}`, "taken", "in use"},
	} {
		r.Send(r.RequestKey, c.body)
		if failure := r.Health("failure"); failure["archivalName"] != c.name || !strings.Contains(failure["message"].(string), c.cause) {
			t.Errorf("%.60q got %v, want %q", c.body, failure, c.cause)
		}
		if dead := r.Take(r.DeadLetterQueue); string(dead.Body) != c.body {
			t.Errorf("%.60q became the dead letter %.60q", c.body, dead.Body)
		}
	}
	r.requireActive(1)

	r.Send(r.RequestKey, request("doomed"))
	failure := r.Health("failure")
	fields := []string{"agentId", "archivalName", "categoryName", "execId", "executionTime", "inSightsTime", "inSightsTimeX", "message", "status", "toolName"}
	if !slices.Equal(slices.Sorted(maps.Keys(failure)), fields) || slices.Contains(slices.Collect(maps.Values(failure)), nil) ||
		failure["archivalName"] != "doomed" || !strings.Contains(failure["message"].(string), "the disk is full") ||
		failure["agentId"] != r.AgentID || failure["toolName"] != "ELASTICTRANSFER" || failure["categoryName"] != "SYSTEM" ||
		failure["inSightsTime"] != float64(must(time.Parse("2006-01-02T15:04:05Z", failure["inSightsTimeX"].(string))).Unix()) {
		t.Errorf("a failed build got %v", failure)
	}
	if stop(); r.Declare(r.RequestKey).Messages != 0 {
		t.Error("a message went back to the queue")
	}
}

func TestAWakeChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AMQP(t), false)
	stored := must(r.service.Create(t.Context(), snapshot.Request{Name: "a", From: "2020-01-02", To: "2020-01-02"}))
	r.check(Wake(t.Context(), r.broker, "a"))
	r.Send(r.RequestKey, `{"task": "wake", "archivalName": "a", "all": true}`)
	r.Send(r.RequestKey, `{"task": "wake", "archivalName": "b", "all": true}`)
	r.Send(r.RequestKey, request("last"))
	r.start()
	if reply := r.Reply(); reply["archivalName"] != "last" {
		t.Errorf("nobody asked for the reply %v", reply)
	}
	r.until("a is active", func() bool { return must(r.service.Get(t.Context(), "a")).Status == snapshot.Active })
	if built := must(r.service.Get(t.Context(), "a")); built.Nodes != 1 || !built.To.Equal(*stored.To) {
		t.Errorf("got %+v", built)
	}
	r.requireActive(2)
}

func TestRequestsWaitWhileTheArchiveIsDown(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AMQP(t), false)
	proxy, proxied := testbed.ProxyURL(t, r.cluster.URL[0])
	r.cluster.URL = []string{proxied}
	proxy.Refuse(true)
	agent, stop := r.start()
	r.until("the agent listens", func() bool { return agent.BrokerHealth() == nil })
	r.Publish(r.Exchange, r.RequestKey, request("a"))
	taken := func() bool { return r.Declare(r.RequestKey).Messages == 0 }
	r.until("the agent holds the request", taken)
	stop()
	r.until("the request is back", func() bool { return !taken() })

	r.start()
	r.until("the agent holds the request", taken)
	proxy.Refuse(false)
	r.created("a")

	proxy.Refuse(true)
	proxy.Cut()
	r.Send(r.RequestKey, request("b"))
	r.until("the agent holds the request", taken)
	time.Sleep(time.Second)
	proxy.Refuse(false)
	r.created("b")
	r.requireActive(2)
}

func TestTheBrokerGoesAwayDuringABuild(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AMQP(t), false)
	proxy, proxied := testbed.ProxyURL(t, r.URL)
	r.broker.URL = config.Secret(proxied)
	agent, _ := r.start()
	r.engine.gate.Lock()
	r.Send(r.RequestKey, request("a"))
	r.until("a is stored", func() bool { return len(must(r.service.List(t.Context()))) == 1 })
	proxy.Refuse(true)
	proxy.Cut()
	r.engine.gate.Unlock()
	r.until("a is active, and the outage is noticed", func() bool {
		return must(r.service.Get(t.Context(), "a")).Status == snapshot.Active && agent.BrokerHealth() != nil
	})
	proxy.Refuse(false)
	r.created("a")

	must(r.Channel().QueueDelete(r.broker.Queue, false, false, false)) // as if the broker had lost its data
	r.Send(r.RequestKey, request("b"))
	r.created("b")
	r.requireActive(2)
	r.check(agent.BrokerHealth())
}

func TestTheBrokerRestarts(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	brokerURL, restart := testbed.StartBroker(t)
	r := newRig(t, brokerURL, true)
	r.Send(r.RequestKey, request("a"))
	_, stop := r.start()
	r.until("a is answered", func() bool { return r.Declare(r.DataKey).Messages > 0 })
	restart()
	r.created("a") // the reply has survived
	r.Send(r.RequestKey, request("b"))
	r.created("b")

	stop()
	r.check(Wake(t.Context(), r.broker, "b"))
	r.Send(r.RequestKey, request("c"))
	restart()
	r.start()
	r.created("c")
	r.requireActive(3)
}

func TestWithoutABrokerTheTimerFindsRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AMQP(t), false)
	r.broker.URL = ""
	agent, _ := r.start()
	r.until("the agent is alive", func() bool { return len(must(r.service.Agents(t.Context()))) == 1 })
	must(r.service.Create(t.Context(), snapshot.Request{Name: "a", All: true}))
	r.until("a is active", func() bool { return must(r.service.Get(t.Context(), "a")).Status == snapshot.Active })
	r.check(agent.BrokerHealth())
}
