package snapshotqueue

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func (f *fixture) stateIndex() string { return f.service.Archive.Names().State() }

func (f *fixture) orderIndex() string {
	return must(f.service.Archive.Indices(f.t.Context()))[0].Name
}

func (f *fixture) blockWrites(block bool) {
	f.server.Do(http.MethodPut, f.stateIndex()+"/_settings", fmt.Sprintf(`{"index.blocks.write": %t}`, block))
}

// damage stores a record whose body is not what its kind has.
func (f *fixture) damage(id, kind string, body any) {
	record := archival.Record{ID: id, Kind: kind, At: time.Now(), Body: body}
	must(f.service.Archive.Save(f.t.Context(), record, archival.ETag{}))
}

// addRedIndex adds an index that no node may take.
func (f *fixture) addRedIndex() {
	const index = `{"settings": {"index.routing.allocation.require._name": "nowhere"},
		"aliases": {"%s-nodes": {}}, "mappings": {"_meta": {"coldgraph_format": 1, "prefix": "%[1]s"}}}`
	f.server.Do(http.MethodPut, f.server.Prefix+"-red?wait_for_active_shards=0", fmt.Sprintf(index, f.server.Prefix))
	f.server.Do(http.MethodPost, "_cluster/reroute", "") // It is yellow until the server has tried to place it.
}

// failCounts answers each search of the nodes with an error. Nothing else is affected.
func (f *fixture) failCounts(status int, errorType string) {
	f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isCount := strings.HasSuffix(r.URL.Path, "-nodes/_search")
		if isCount {
			http.Error(w, fmt.Sprintf(`{"error": {"type": %q}}`, errorType), status)
		}
		return isCount
	})
}

func TestALastingFaultFailsEachRequestOnce(t *testing.T) {
	t.Parallel()
	faults := map[string]struct {
		cause string
		spoil func(*fixture)
	}{
		"lost index":   {"has lost the index", func(f *fixture) { f.server.Do(http.MethodDelete, f.orderIndex(), "") }},
		"closed index": {"closed", func(f *fixture) { f.server.Do(http.MethodPost, f.orderIndex()+"/_close", "") }},
		"closed state": {"closed", func(f *fixture) { f.server.Do(http.MethodPost, f.stateIndex()+"/_close", "") }},
		"red shard":    {"is red", (*fixture).addRedIndex},
		"write block":  {"blocks the archive", func(f *fixture) { f.blockWrites(true) }},
		"newer format": {"upgrade coldgraph", func(f *fixture) {
			newer := fmt.Sprintf(`{"_meta": {"coldgraph_format": %d}}`, format.Version+1)
			f.server.Do(http.MethodPut, f.orderIndex()+"/_mapping", newer)
		}},
		"damaged record": {"the record run-1", func(f *fixture) { f.damage("run-1", "run", "text") }},
		"no privilege":   {"denied", func(f *fixture) { f.failCounts(http.StatusForbidden, "security_exception") }},
		"endless retries": {"has not completed the request", func(f *fixture) {
			f.timing.requestTimeout = time.Second
			f.failCounts(http.StatusInternalServerError, "corrupt_index_exception")
		}},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			if name != "lost index" && name != "write block" {
				testbed.SkipUnlessLong(t)
			}
			t.Parallel()
			f := newFixture(t, testbed.AMQP(t), withDeadLetters)
			f.LimitDeliveries(f.RequestKey, 0)
			fault.spoil(f)
			f.Send(f.RequestKey, requestFor("a"))
			f.Send(f.RequestKey, requestFor("b"))
			agent, _ := f.startAgent()

			for _, name := range []string{"a", "b"} {
				f.requireFailed(name, fault.cause)
				if dead := f.Take(f.DeadLetterQueue); string(dead.Body) != requestFor(name) {
					t.Errorf("the dead letter is %s", dead.Body)
				}
			}
			f.requireNoOtherFailure()
			f.check(agent.QueueHealth())
		})
	}
}

func TestAPassingFaultFailsNoRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	f.LimitDeliveries(f.RequestKey, 0)
	f.timing.faultGrace = time.Hour

	// The first fault lasts until the agent has paused. The second is over before a probe can see it.
	f.onRangeCheck <- func(context.Context) error {
		f.blockWrites(true)
		return nil
	}
	f.onRangeCheck <- func(context.Context) error { return errors.New("the index is red") }
	f.Send(f.RequestKey, requestFor("a"))
	agent, _ := f.startAgent()
	f.waitUntil("the agent has the request", func() bool { return len(f.onRangeCheck) < 2 })
	f.awaitPaused(1)
	f.check(agent.QueueHealth())
	f.blockWrites(false)

	f.requireNoOtherFailure()
	f.awaitCreated("a")
}

func TestAShardThatRecoversIsAnOutage(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	f.timing.faultGrace = 0
	const recovering = `{"status": "red", "indices": {%q: {"status": "red", "initializing_shards": 1}}}`
	health := fmt.Sprintf(recovering, f.orderIndex())
	var recovered atomic.Bool
	f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if recovered.Load() || r.URL.Path != "/_cluster/health" {
			return false
		}
		_, _ = w.Write([]byte(health))
		return true
	})
	f.Send(f.RequestKey, requestFor("a"))
	agent, _ := f.startAgent()
	f.waitUntil("the health names the shard", func() bool {
		return strings.Contains(fmt.Sprint(agent.QueueHealth()), "a shard recovers")
	})
	recovered.Store(true)
	f.requireNoOtherFailure()
	f.awaitCreated("a")
}

func TestADamagedSnapshotHoldsUpNoOther(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withoutDeadLetters)
	f.damage("snapshot:bad", "snapshot", "text")
	f.damage("snapshot:null", "snapshot", nil)
	f.startAgent()

	f.Send(f.RequestKey, requestFor("bad"))
	f.requireFailed("bad", "the record snapshot:bad")
	f.Send(f.RequestKey, removalOf("unknown"))
	f.requireFailed("", `remove the container "unknown": read the record snapshot:`)
	f.Send(f.RequestKey, requestFor("a"))
	f.checkRemoval(f.awaitCreated("a"))
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AMQP(t), withDeadLetters)
	f.onRangeCheck <- func(context.Context) error { panic("out of range") }
	f.Send(f.RequestKey, requestFor("a"))
	f.Send(f.RequestKey, requestFor("b"))
	f.startAgent()

	f.requireFailed("a", "a bug in coldgraph (out of range)")
	if dead := f.Take(f.DeadLetterQueue); string(dead.Body) != requestFor("a") {
		t.Errorf("the dead letter is %s", dead.Body)
	}
	f.awaitCreated("b")
	f.requireNoOtherFailure()
}
