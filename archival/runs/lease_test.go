package runs

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

func TestALapsedLeaseWritesNothing(t *testing.T) {
	server := testbed.Elasticsearch(t)
	var stalled atomic.Bool
	archive := testarchive.Open(t, testbed.SearchFaultProxy(t, server.URL, 100, func(message testbed.Message) testbed.Fault {
		if message == testbed.Save && stalled.Load() {
			return testbed.LoseRequest
		}
		return testbed.NoFault
	}), server.Prefix)
	index, err := "", archive.Prepare(t.Context())
	if err == nil {
		index, err = archive.EnsureIndex(t.Context(), format.IndexKey{Kind: format.KindContextNode}, nil)
	}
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
	for time.Sleep(time.Second); lease.Check() == nil; {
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
