// Package snapshottest has the fixture that the tests of snapshot and snapshot/agent share.
package snapshottest

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A Fixture is a Service on a real archive, which holds one Order node for the 15th of each month of 2020.
type Fixture struct {
	*snapshot.Service
	T             *testing.T
	Elasticsearch *testbed.Archive
}

// New gives a test an archive of its own, and marks the test as parallel.
func New(t *testing.T) *Fixture {
	t.Parallel()
	elasticsearch := testbed.Elasticsearch(t)
	service := &snapshot.Service{
		Archive:  testarchive.Open(t, elasticsearch.URL, elasticsearch.Prefix),
		Settings: config.Default().Snapshots,
		Zone:     time.UTC,
	}
	service.Settings.WorkDir = t.TempDir()
	f := &Fixture{Service: service, T: t, Elasticsearch: elasticsearch}
	f.archiveOrders()
	return f
}

func (f *Fixture) archiveOrders() {
	ctx := f.T.Context()
	f.Check(f.Archive.Prepare(ctx))
	index, err := f.Archive.EnsureIndex(ctx, format.IndexKey{Kind: format.KindNode, Name: "Order"}, format.Schema{})
	f.Check(err)
	content, err := format.Node{Labels: []string{"Order"}}.Content()
	f.Check(err)

	var writes []*archival.Write
	for id := range int64(12) {
		header := format.Header{
			Entity:   format.Entity{ID: id, Store: 1},
			Source:   format.SourceID{ID: id, Store: 1},
			Run:      1700000000,
			Revision: 1,
			Time:     time.Date(2020, time.Month(id+1), 15, 0, 0, 0, 0, time.UTC),
			Digest:   content.Digest(),
			Kind:     format.KindNode,
		}
		document := &format.Document{Header: header, Content: content}
		writes = append(writes, &archival.Write{Index: index, Document: document})
	}
	f.Check(f.Archive.Create(ctx, writes))
}

// Check ends the test on an error.
func (f *Fixture) Check(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

// Must returns the result of a call to the Service, and ends the test if the call failed.
func (f *Fixture) Must(result snapshot.Snapshot, err error) snapshot.Snapshot {
	f.T.Helper()
	f.Check(err)
	return result
}

// FirstQuarter returns a request that selects three nodes.
func FirstQuarter(name string) snapshot.Request {
	return snapshot.Request{Name: name, From: "2020-Q1", To: "2020-Q1"}
}
