package snapshot_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/internal/snapshottest"
)

func TestRefusalsNameTheirFieldAndStoreNothing(t *testing.T) {
	f := snapshottest.New(t)
	for _, test := range []struct {
		field, says string
		spoil       func(*snapshot.Request)
	}{
		{field: "name", says: "1 to 63", spoil: func(r *snapshot.Request) { r.Name = "" }},
		{field: "name", says: "1 to 63", spoil: func(r *snapshot.Request) { r.Name = "../up" }},
		{field: "name", says: "1 to 63", spoil: func(r *snapshot.Request) { r.Name = "line\n" }},
		{field: "name", says: "1 to 63", spoil: func(r *snapshot.Request) { r.Name = strings.Repeat("a", 64) }},
		{field: "from", says: "03/04/2020", spoil: func(r *snapshot.Request) { r.From = "03/04/2020" }},
		{field: "to", spoil: func(r *snapshot.Request) { r.To = "2019" }},
		{field: "all", says: "dates", spoil: func(r *snapshot.Request) { r.All = true }},
		{field: "retain", says: "3m", spoil: func(r *snapshot.Request) { r.Retain = "3m" }},
		{field: "retain", says: "at once", spoil: func(r *snapshot.Request) { r.Retain = "0" }},
		{field: "retain", says: "the limit of 90d", spoil: func(r *snapshot.Request) { r.Retain = "91" }},
		{field: "labels", says: `"Order"`, spoil: func(r *snapshot.Request) { r.Labels = []string{"Ordre"} }},
		{field: "from", says: "15 Jan 2020 to 15 Dec 2020", spoil: func(r *snapshot.Request) {
			r.From = "2018"
			r.To = "2018"
		}},
	} {
		request := snapshottest.FirstQuarter("q1")
		test.spoil(&request)
		_, err := f.Create(t.Context(), request)
		refusal, ok := snapshot.AsRefusal(err)
		if !ok || !errors.Is(err, snapshot.ErrInvalid) {
			t.Errorf("%+v: got %v, want a refusal as invalid", request, err)
		} else if refusal.Setting != test.field || !strings.Contains(refusal.Message(), test.says) {
			t.Errorf("%+v: got %v, want a refusal of %s that says %q", request, err, test.field, test.says)
		}
	}

	all, err := f.List(t.Context())
	if err != nil || all == nil || len(all) != 0 {
		t.Errorf("List() = %v, %v; want an empty list that is not nil", all, err)
	}
	type callByName func(context.Context, string) (snapshot.Snapshot, error)
	for _, call := range []callByName{f.Get, f.Rebuild, f.Terminate, f.RemoveContainer} {
		for _, name := range []string{"q1", "a/b?c"} {
			if _, err := call(t.Context(), name); !errors.Is(err, snapshot.ErrNotFound) {
				t.Errorf("%s: got %v, want not found", name, err)
			}
		}
	}
}

func TestANameMeansOneRequestUntilItEnds(t *testing.T) {
	f := snapshottest.New(t)
	f.Wake = func(context.Context, string) error { return errors.New("the broker is down") }

	var racing sync.WaitGroup
	var answers [6]snapshot.Snapshot
	for i := range answers {
		racing.Go(func() { answers[i], _ = f.Create(t.Context(), snapshottest.FirstQuarter("q1")) })
	}
	racing.Wait()
	sameInOtherWords := snapshot.Request{Name: "q1", From: "2020-01-01", To: "2020-03"}
	stored := f.Must(f.Create(t.Context(), sameInOtherWords))
	for _, answer := range answers {
		isSame := answer.Requested.Equal(stored.Requested)
		if !isSame || answer.Phase != snapshot.WaitingForAgent || answer.Retain != "7d" {
			t.Errorf("the same request gave %+v and %+v", answer, stored)
		}
	}

	otherRange := snapshot.Request{Name: "q1", All: true}
	if _, err := f.Create(t.Context(), otherRange); !errors.Is(err, snapshot.ErrConflict) {
		t.Errorf("another range under the name: got %v, want a conflict", err)
	}

	f.Must(f.Terminate(t.Context(), "q1"))
	if _, err := f.Extend(t.Context(), "q1", "1d"); !errors.Is(err, snapshot.ErrConflict) {
		t.Errorf("extending what has ended: got %v, want a conflict", err)
	}
	reused := f.Must(f.Create(t.Context(), otherRange))
	if reused.Status != snapshot.InProgress || !reused.All {
		t.Errorf("the freed name gave %+v", reused)
	}
	if all, _ := f.List(t.Context()); len(all) != 1 {
		t.Errorf("List() = %+v", all)
	}
}
