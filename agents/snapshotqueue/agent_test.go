package snapshotqueue

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestCreateRepeatRebuildAndRemove(t *testing.T) {
	t.Parallel()
	for _, deadLetters := range []bool{withoutDeadLetters, withDeadLetters} {
		t.Run(fmt.Sprint("dead letters ", deadLetters), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testbed.AMQP(t), deadLetters)
			agent, _ := f.startAgent()
			f.awaitListening(agent)

			// Unlike Send, Publish declares nothing, so this relies on the agent's own queue and bindings.
			f.Publish(f.Exchange, f.RequestKey, requestFor("a"))
			reply := f.Reply()
			f.checkCreated("a", reply)

			f.Publish(f.Exchange, testbed.QueueOf(f.RequestKey), requestFor("a"))
			if again := f.Reply(); !maps.Equal(again, reply) {
				t.Errorf("a repeated request got %v", again)
			}
			f.requireActive(1)

			firstContainer := reply["containerID"].(string)
			must(f.service.Rebuild(t.Context(), "a"))
			f.waitUntil("a new container is reported", func() bool { return f.awaitCreated("a") != firstContainer })

			f.checkRemoval(firstContainer) // It still names the rebuilt snapshot.
			f.checkRemoval(firstContainer)
			f.checkRemoval("never-existed")
		})
	}
}

// checkCreated checks the reply to requestFor(name), and the stored snapshot, which must be the only one.
func (f *fixture) checkCreated(name string, reply map[string]any) {
	f.t.Helper()
	want := map[string]any{
		"status":       "Success",
		"archivalName": name,
		"sourceUrl":    "http://localhost:7575",
		"boltPort":     7576.0,
		"containerID":  must(f.engine.Containers(f.t.Context()))[0].ID,
		"message":      reply["message"],
	}
	if !maps.Equal(reply, want) || reply["message"] == "" {
		f.t.Fatalf("got the reply %v", reply)
	}
	stored := f.stored(name)
	if stored.Nodes != 3 || stored.To.Format(time.RFC3339) != "2020-01-05T05:00:00Z" || stored.Retain != "3d" {
		f.t.Fatalf("got the snapshot %+v", stored)
	}
}

// checkRemoval asks to remove a container, and requires that none is left when the reply comes.
func (f *fixture) checkRemoval(containerID string) {
	f.t.Helper()
	f.Send(f.RequestKey, removalOf(containerID))
	want := map[string]any{"status": "Success", "task": "remove_container", "containerID": containerID}
	if got := f.Reply(); !maps.Equal(got, want) {
		f.t.Errorf("removing %s got %v", containerID, got)
	}
	if left := must(f.engine.Containers(f.t.Context())); len(left) > 0 {
		f.t.Errorf("the reply came before %v was gone", left)
	}
}

func TestFailuresAreAnsweredAndNotDeliveredAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withDeadLetters)
	_, stop := f.startAgent()
	f.Send(f.RequestKey, requestFor("taken"))
	f.awaitCreated("taken")

	huge := strings.Repeat("x", 4<<20)
	cases := []struct{ body, name, cause string }{
		{body: "", cause: "not a JSON object"},
		{body: "\xff\x00", cause: "not a JSON object"},
		{body: `{"archivalName": "cut", "startDate`, name: "cut", cause: "not a JSON object"},
		{body: `{"archivalName": "big", "x": "` + huge + `"}`, name: "big", cause: "the limit is 262144"},
		{body: `{"archivalName": "a", "labels": "GIT"}`, name: "a", cause: "labels: a JSON string does not fit"},
		{body: `{"task": "explode"}`, cause: `"explode" is unknown`},
		{body: `{"task": "remove_container"}`, cause: "containerID: it is missing"},
		{body: requestFor("../a"), name: "../a", cause: "archivalName: "},
		{body: `{"archivalName": "a"}`, name: "a", cause: "startDate: the range is missing"},
		{body: `{"archivalName": "a", "startDate": "2020", "endDate": "03/04/2020"}`, name: "a", cause: "endDate: "},
		{body: `{"archivalName": "a", "all": true, "daysToRetain": 9999}`, name: "a", cause: "daysToRetain: "},
		{body: `{"archivalName": "a", "startDate": "1999", "endDate": "1999"}`, name: "a", cause: "Jan 2020"},
		{body: `{"archivalName": "taken", "all": true}`, name: "taken", cause: "in use"},
	}
	for _, test := range cases {
		f.Send(f.RequestKey, test.body)
		failure := f.Health("failure")
		if failure["archivalName"] != test.name || !strings.Contains(failure["message"].(string), test.cause) {
			t.Errorf("%.60q got %v, want %q", test.body, failure, test.cause)
		}
		if dead := f.Take(f.DeadLetterQueue); string(dead.Body) != test.body {
			t.Errorf("%.60q became the dead letter %.60q", test.body, dead.Body)
		}
	}
	f.requireActive(1)

	f.Send(f.RequestKey, requestFor("doomed"))
	f.checkDoomedBuild(f.Health("failure"))

	stop()
	if f.Declare(f.RequestKey).Messages != 0 {
		t.Error("a message went back to the queue")
	}
}

// checkDoomedBuild checks every member of the health message about the build that the fake engine fails.
func (f *fixture) checkDoomedBuild(failure map[string]any) {
	f.t.Helper()
	members := []string{
		"agentId", "archivalName", "categoryName", "execId", "executionTime",
		"inSightsTime", "inSightsTimeX", "message", "status", "toolName",
	}
	hasNull := slices.Contains(slices.Collect(maps.Values(failure)), nil)
	if hasNull || !slices.Equal(slices.Sorted(maps.Keys(failure)), members) {
		f.t.Fatalf("got %v, want a value for each of %v", failure, members)
	}
	sent := must(time.Parse("2006-01-02T15:04:05Z", failure["inSightsTimeX"].(string)))
	want := map[string]any{
		"archivalName": "doomed",
		"agentId":      f.AgentID,
		"toolName":     "ELASTICTRANSFER",
		"categoryName": "SYSTEM",
		"inSightsTime": float64(sent.Unix()),
	}
	for member, value := range want {
		if failure[member] != value {
			f.t.Errorf("%s is %v, want %v", member, failure[member], value)
		}
	}
	if message := failure["message"].(string); !strings.Contains(message, "the disk is full") {
		f.t.Errorf("the message is %q", message)
	}
}

func TestAWakeChangesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	requested := must(f.service.Create(t.Context(), snapshot.Request{Name: "a", From: "2020-01-02", To: "2020-01-02"}))
	f.check(Wake(t.Context(), f.broker, "a"))
	f.Send(f.RequestKey, `{"task": "wake", "archivalName": "a", "all": true}`)
	f.Send(f.RequestKey, `{"task": "wake", "archivalName": "b", "all": true}`)
	f.Send(f.RequestKey, requestFor("last"))

	f.startAgent()
	if reply := f.Reply(); reply["archivalName"] != "last" {
		t.Errorf("nobody asked for the reply %v", reply)
	}
	f.awaitActive("a")
	if built := f.stored("a"); built.Nodes != 1 || !built.To.Equal(*requested.To) {
		t.Errorf("got %+v", built)
	}
	f.requireActive(2)
}

func TestWithoutABrokerTheTimerFindsRequests(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	f.broker.URL = ""
	agent, _ := f.startAgent()
	f.waitUntil("the agent is alive", func() bool { return len(must(f.service.Agents(t.Context()))) == 1 })

	must(f.service.Create(t.Context(), snapshot.Request{Name: "a", All: true}))
	f.awaitActive("a")
	f.check(agent.QueueHealth())
}
