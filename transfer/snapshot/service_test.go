package snapshot_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestRefusalsNameTheirFieldAndStoreNothing(t *testing.T) {
	f := newFleet(t)
	for _, c := range []struct {
		field, says string
		change      func(*snapshot.Request)
	}{
		{"name", "1 to 63", func(r *snapshot.Request) { r.Name = "" }},
		{"name", "1 to 63", func(r *snapshot.Request) { r.Name = "../up" }},
		{"name", "1 to 63", func(r *snapshot.Request) { r.Name = "line\n" }},
		{"name", "1 to 63", func(r *snapshot.Request) { r.Name = strings.Repeat("a", 64) }},
		{"from", "03/04/2020", func(r *snapshot.Request) { r.From = "03/04/2020" }},
		{"to", "", func(r *snapshot.Request) { r.To = "2019" }},
		{"all", "dates", func(r *snapshot.Request) { r.All = true }},
		{"retain", "3m", func(r *snapshot.Request) { r.Retain = "3m" }},
		{"retain", "at once", func(r *snapshot.Request) { r.Retain = "0" }},
		{"retain", "snapshots.max_retain", func(r *snapshot.Request) { r.Retain = "91" }},
		{"from", "15 Jan 2020 to 15 Dec 2020", func(r *snapshot.Request) { r.From, r.To = "2018", "2018" }},
		{"labels", `"Order"`, func(r *snapshot.Request) { r.Labels = []string{"Ordre"} }},
	} {
		request := firstQuarter("q1")
		c.change(&request)
		_, err := f.Create(t.Context(), request)
		refusal, ok := snapshot.AsRefusal(err)
		if !ok || !errors.Is(err, snapshot.ErrInvalid) || refusal.Setting != c.field || !strings.Contains(refusal.Message(), c.says) {
			t.Errorf("%+v: got %v, want a refusal of %s that says %q", request, err, c.field, c.says)
		}
	}
	if all, err := f.List(t.Context()); err != nil || all == nil || len(all) != 0 {
		t.Errorf("List() = %v, %v", all, err)
	}
	for _, call := range []func(context.Context, string) (snapshot.Snapshot, error){f.Get, f.Rebuild, f.Terminate, f.RemoveContainer} {
		for _, name := range []string{"q1", "a/b?c"} {
			if _, err := call(t.Context(), name); !errors.Is(err, snapshot.ErrNotFound) {
				t.Errorf("%s: got %v, want not found", name, err)
			}
		}
	}
}

func TestANameMeansOneRequestUntilItEnds(t *testing.T) {
	f := newFleet(t)
	f.Wake = func(context.Context, string) error { return errors.New("the broker is down") }
	var racing sync.WaitGroup
	var answers [6]snapshot.Snapshot
	for i := range answers {
		racing.Go(func() { answers[i], _ = f.Create(t.Context(), firstQuarter("q1")) })
	}
	racing.Wait()
	first := f.must(f.Create(t.Context(), snapshot.Request{Name: "q1", From: "2020-01-01", To: "2020-03"}))
	for _, answer := range answers {
		if answer.Phase != snapshot.WaitingForAgent || answer.Retain != "7d" || !answer.Requested.Equal(first.Requested) {
			t.Errorf("the same request gave %+v and %+v", answer, first)
		}
	}

	other := snapshot.Request{Name: "q1", All: true}
	if _, err := f.Create(t.Context(), other); !errors.Is(err, snapshot.ErrConflict) {
		t.Errorf("another range under the name: got %v, want a conflict", err)
	}
	f.must(f.Terminate(t.Context(), "q1"))
	if _, err := f.Extend(t.Context(), "q1", "1d"); !errors.Is(err, snapshot.ErrConflict) {
		t.Errorf("extending what has ended: got %v, want a conflict", err)
	}
	if s := f.must(f.Create(t.Context(), other)); s.Status != snapshot.InProgress || !s.All {
		t.Errorf("the freed name gave %+v", s)
	}
	if all, _ := f.List(t.Context()); len(all) != 1 {
		t.Errorf("List() = %+v", all)
	}
}

func TestOnlyListsLeaveOutThePassword(t *testing.T) {
	f := newFleet(t)
	f.run(f.agent(newFakeEngine("a")))
	f.request("q1")
	shown := f.await("q1", snapshot.Active)
	listed, err := f.List(t.Context())
	f.check(err)
	members := func(s snapshot.Snapshot) (object map[string]any) {
		text, err := json.Marshal(s)
		f.check(errors.Join(err, json.Unmarshal(text, &object)))
		return object
	}
	for name := range strings.FieldsSeq("name status phase error warnings from to expires url bolt_url user password nodes context_nodes relationships links_left_out") {
		if _, inList := members(listed[0])[name]; members(shown)[name] == nil || inList == (name == "password") {
			t.Errorf("%s: shown as %v, in the list: %t", name, members(shown)[name], inList)
		}
	}
	const link = "http://localhost:7575/browser/?arg=MATCH%20%28n%29%20RETURN%20n%20LIMIT%2050&cmd=edit&db=neo4j&dbms=bolt%3A%2F%2Fneo4j%40localhost%3A7576"
	if len(shown.Password) < 20 || listed[0].Password != "" || shown.URL != link || shown.Nodes != 3 || members(shown)["to"] != "2020-04-01T00:00:00Z" {
		t.Errorf("got %+v", shown)
	}
}
