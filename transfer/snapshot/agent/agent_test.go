package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestACommandBuildsOnlyItsOwn(t *testing.T) {
	f := newFixture(t)
	f.request("other", "mine")
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- f.newAgent(newFakeEngine("a")).RunFor(ctx, "mine") }()
	f.await("mine", snapshot.Active)
	stop()
	f.Check(<-ended)
	if other := f.get("other"); other.Phase != snapshot.WaitingForAgent {
		t.Errorf("got %+v", other)
	}
}

func TestAnAgentOutlastsItsEngine(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	engine.identifyErr = errors.New("cannot reach Docker")
	running := f.newAgent(engine)
	f.run(running)
	f.request("q1")
	f.waitUntil("the heartbeat names the problem", func() bool {
		alive, _ := f.Agents(t.Context())
		return len(alive) == 1 && alive[0].Problem == "cannot reach Docker" && running.Health() != nil
	})
	engine.locked(func() { engine.identifyErr = nil })
	f.await("q1", snapshot.Active)
}

func TestOnlyListsLeaveOutThePassword(t *testing.T) {
	f := newFixture(t)
	f.run(f.newAgent(newFakeEngine("a")))
	f.request("q1")
	shown := f.await("q1", snapshot.Active)
	listed, err := f.List(t.Context())
	f.Check(err)

	shownJSON := f.jsonMembers(shown)
	listedJSON := f.jsonMembers(listed[0])
	for _, name := range []string{
		"name", "status", "phase", "error", "warnings", "from", "to", "expires", "url", "bolt_url", "user", "password",
		"nodes", "context_nodes", "relationships", "links_left_out", "context",
	} {
		_, inList := listedJSON[name]
		wantInList := name != "password"
		if shownJSON[name] == nil || inList != wantInList {
			t.Errorf("%s: shown as %v, in the list: %t", name, shownJSON[name], inList)
		}
	}
	if len(shown.Password) < 20 || listed[0].Password != "" {
		t.Errorf("the password is shown as %q, and listed as %q", shown.Password, listed[0].Password)
	}
	const wantURL = "http://localhost:7575/browser/?arg=MATCH%20%28n%29%20RETURN%20n%20LIMIT%2050" +
		"&cmd=edit&db=neo4j&dbms=bolt%3A%2F%2Fneo4j%40localhost%3A7576"
	if shown.URL != wantURL || shown.Nodes != 3 || shownJSON["to"] != "2020-04-01T00:00:00Z" {
		t.Errorf("got %+v", shown)
	}
}

func (f *fixture) jsonMembers(value snapshot.Snapshot) map[string]any {
	text, err := json.Marshal(value)
	f.Check(err)
	var members map[string]any
	f.Check(json.Unmarshal(text, &members))
	return members
}
