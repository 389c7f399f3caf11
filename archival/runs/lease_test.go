package runs

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

func TestALeaseIsWatchedAndFenced(t *testing.T) {
	server := testbed.Elasticsearch(t)
	proxy := testbed.Proxy(t, strings.TrimPrefix(server.URL, "http://"))
	acquire := func(url string, duration time.Duration) (*Lease, error) {
		return Acquire(t.Context(), testarchive.Open(t, url, server.Prefix), duration)
	}
	first, err := acquire("http://"+proxy.Addr, 3*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer first.Release()
	if _, err := acquire(server.URL, time.Minute); !errors.Is(err, archival.ErrHeld) {
		t.Fatalf("a lease that is renewed gave %v", err)
	}

	// The first owner is cut off from the archive, so its lease expires.
	proxy.Refuse(true)
	proxy.Cut()
	second, err := acquire(server.URL, time.Minute)
	for errors.Is(err, archival.ErrHeld) { // A renewal was already on its way.
		second, err = acquire(server.URL, time.Minute)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer second.Release()
	if first.Check() == nil {
		t.Error("the first owner may still delete")
	}
	proxy.Refuse(false)
	if err := first.SaveNow(func(*Control) {}); !errors.Is(err, archival.ErrHeld) {
		t.Errorf("the first owner's save gave %v", err)
	}
}

func TestALapsedLeaseWritesNothing(t *testing.T) {
	server := testbed.Elasticsearch(t)
	var stalled atomic.Bool
	loseSavesWhileStalled := func(message testbed.Message) testbed.Fault {
		if message == testbed.Save && stalled.Load() {
			return testbed.LoseRequest
		}
		return testbed.NoFault
	}
	proxyURL := testbed.SearchFaultProxy(t, server.URL, 100, loseSavesWhileStalled)
	archive := testarchive.Open(t, proxyURL, server.Prefix)
	if err := archive.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	index, err := archive.EnsureIndex(t.Context(), format.IndexKey{Kind: format.KindContextNode}, nil)
	if err != nil {
		t.Fatal(err)
	}
	lease, err := Acquire(t.Context(), archive, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer lease.Release()
	draft, err := format.NewNodeDraft(format.SourceID{ID: 1}, format.KindContextNode, time.Time{}, format.Node{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	write := func(limit time.Duration) error {
		limited, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		bound, _ := lease.Bind(limited)
		return archive.Create(bound, []*archival.Write{{Index: index, Document: &draft.Document}})
	}

	stalled.Store(true)
	time.Sleep(time.Second)
	for lease.Check() == nil {
		time.Sleep(saveEvery)
	}
	if err := write(300 * time.Millisecond); err == nil || server.Count(index) != 0 {
		t.Errorf("a write under a lapsed lease gave %v", err)
	}
	stalled.Store(false)
	if err := write(time.Minute); err != nil || server.Count(index) != 1 {
		t.Errorf("a write under the renewed lease gave %v", err)
	}
}
