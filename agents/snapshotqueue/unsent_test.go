package snapshotqueue

import (
	"fmt"
	"slices"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// fill gives a key a queue that refuses every message, until the one that is in it is taken.
func (f *fixture) fill(key string) {
	f.LimitLength(key, 1)
	f.Send(key, "filler")
}

func (f *fixture) unsent() (replies []snapshot.Reply) {
	must(f.service.Archive.Load(f.t.Context(), unsentRecord, &replies))
	return replies
}

func TestAFullDataQueueHoldsUpNothingElse(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	f.fill(f.DataKey)
	f.Send(f.RequestKey, removalOf("unknown"))
	f.Send(f.RequestKey, requestFor("a"))
	f.startAgent()
	f.requireNoOtherFailure()
	f.awaitActive("a")

	// This failure is in the same record as the reply that is stuck.
	f.engine.buildGate.Lock()
	must(f.service.Terminate(t.Context(), "a"))
	must(f.service.Create(t.Context(), snapshot.Request{Name: "a", All: true, Reply: true}))
	must(f.service.Terminate(t.Context(), "a"))
	f.engine.buildGate.Unlock()
	f.requireFailed("a", "terminated before it was ready")

	f.Take(testbed.QueueOf(f.DataKey))
	replies := []map[string]any{f.Reply(), f.Reply()}
	isRemoved := func(reply map[string]any) bool { return reply["containerID"] == "unknown" }
	isCreated := func(reply map[string]any) bool { return reply["archivalName"] == "a" }
	if !slices.ContainsFunc(replies, isRemoved) || !slices.ContainsFunc(replies, isCreated) {
		t.Errorf("got %v", replies)
	}
}

func TestAFullHealthQueueHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	f.fill(f.HealthKey)
	f.Send(f.RequestKey, `{"archivalName": "bad"}`)
	f.Send(f.RequestKey, requestFor("a"))
	_, stop := f.startAgent()
	f.awaitCreated("a")

	// The reply outlasts its agent, and is sent once.
	stop()
	f.LimitLength(f.HealthKey, 100)
	f.startAgent()
	f.requireFailed("bad", "the range is missing")
	f.waitUntil("the reply is off the list", func() bool { return len(f.unsent()) == 0 })
	f.requireNoOtherFailure()
}

func TestAReplyThatNothingTakesHoldsUpNothingElse(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withDeadLetters)
	f.fill(f.HealthKey)
	f.blockWrites(true)
	f.Send(f.RequestKey, requestFor("a"))
	f.Send(f.RequestKey, removalOf("unknown"))
	f.startAgent()

	if reply := f.Reply(); reply["containerID"] != "unknown" {
		t.Errorf("got %v", reply)
	}
	if dead := f.Take(f.DeadLetterQueue); string(dead.Body) != requestFor("a") {
		t.Errorf("the dead letter is %s", dead.Body)
	}
}

func TestOnlyTheNewestUnsentRepliesAreKept(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	agent := &Agent{service: f.service, timing: f.timing}
	f.check(agent.changeUnsent(t.Context(), func(replies []snapshot.Reply) []snapshot.Reply {
		for i := range maxUnsent {
			replies = append(replies, snapshot.Reply{Kind: snapshot.ReplyFailed, Name: fmt.Sprint(i)})
		}
		return replies
	}))

	f.check(agent.storeUnsent(t.Context(), snapshot.Reply{Kind: snapshot.ReplyFailed, Name: "new"}))
	kept := f.unsent()
	if len(kept) != maxUnsent || kept[0].Name != "1" || kept[maxUnsent-1].Name != "new" {
		t.Errorf("%d are kept, from %v to %v", len(kept), kept[0], kept[len(kept)-1])
	}
}
