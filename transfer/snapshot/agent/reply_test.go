package agent_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/internal/snapshottest"
)

func TestRepliesAreOwedUntilTheyAreSent(t *testing.T) {
	f := newFixture(t)
	f.lease = shortLease
	engine := newFakeEngine("a")
	sent := make(chan snapshot.Reply, 20)
	nextReply := func(want snapshot.ReplyKind) snapshot.Reply {
		t.Helper()
		f.waitUntil("a reply comes", func() bool { return len(sent) > 0 })
		reply := <-sent
		if reply.Kind != want {
			t.Fatalf("got %+v, want %s", reply, want)
		}
		return reply
	}

	// An agent without a broker builds the snapshots, and leaves the reply in the record.
	request := snapshottest.FirstQuarter("q1")
	request.To = "2099"
	request.Reply = true
	f.Must(f.Create(t.Context(), request))
	f.request("unasked")
	stop := f.run(f.newAgent(engine))
	f.await("q1", snapshot.Active)
	f.await("unasked", snapshot.Active)
	stop()

	// An agent with a broker sends it, although its first try fails.
	replying := f.newAgent(engine)
	var tries atomic.Int64
	replying.Reply = func(_ context.Context, reply snapshot.Reply) error {
		try := tries.Add(1)
		if try == 1 {
			return errors.New("the broker is down")
		}
		sent <- reply
		return nil
	}
	stop = f.run(replying)
	created := nextReply(snapshot.ReplyCreated)
	if created.Name != "q1" || created.BaseURL != "http://localhost:7575" || created.BoltPort != 7576 {
		t.Errorf("got %+v", created)
	}

	if !strings.Contains(created.Message, "Warning: the range reaches past what has been archived") {
		t.Errorf("the reply does not warn: %s", created.Message)
	}

	f.Must(f.Rebuild(t.Context(), "q1"))
	rebuilt := nextReply(snapshot.ReplyCreated)
	if rebuilt.ContainerID == created.ContainerID || rebuilt.BaseURL != created.BaseURL {
		t.Errorf("got %+v after %+v", rebuilt, created)
	}

	// A request that is repeated during a restart is answered.
	stop()
	engine.stop("q1")
	repeatRequest := func() { _, _ = f.Create(t.Context(), request) }
	engine.locked(func() { engine.duringRestart = repeatRequest })
	f.run(replying)
	nextReply(snapshot.ReplyCreated)

	// The id from before the rebuild still finds the snapshot.
	f.Must(f.RemoveContainer(t.Context(), created.ContainerID))
	removed := nextReply(snapshot.ReplyRemoved)
	if removed.ContainerID != created.ContainerID || len(engine.all()) != 1 {
		t.Errorf("got %+v with %v", removed, engine.all())
	}

	engine.locked(func() { engine.buildErr = errors.New("the disk is full") })
	f.Must(f.Create(t.Context(), request))
	if failed := nextReply(snapshot.ReplyFailed); failed.Message != "the disk is full" {
		t.Errorf("got %+v", failed)
	}
	if _, err := f.RemoveContainer(t.Context(), created.ContainerID); !errors.Is(err, snapshot.ErrNotFound) {
		t.Errorf("an old id finds the new snapshot of that name: %v", err)
	}
}
