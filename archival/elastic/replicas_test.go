package elastic

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestReplicasFollowTheSetting(t *testing.T) {
	f := newFixture(t)
	ids := f.storeEvents(1)
	f.wantSetting(autoExpandSetting, "0-1")

	f.settings.Replicas = new(2)
	f.wantHazard(archival.Hinders, "is 0-1, and elasticsearch.replicas is 2")
	f.check(f.CorrectIndices(t.Context()))
	_, err := f.EnsureIndex(t.Context(), format.IndexKey{Kind: format.KindContextNode}, nil)
	f.check(err)
	f.wantSetting(replicasSetting, "2")
	f.wantSetting(autoExpandSetting, "false")
	f.wantSound(ids)
}

// startOpenSearch starts a cluster of the test's own, since it changes the settings of the whole.
func startOpenSearch(t *testing.T, nodes int) []testbed.SearchNode {
	t.Helper()
	testbed.SkipUnlessLong(t)
	if !newFixture(t).Server.IsOpenSearch() {
		t.Skip("only OpenSearch behaves so")
	}
	return testbed.StartElasticsearchCluster(t, nodes)
}

func TestReplicasThatTheClusterDemands(t *testing.T) {
	node := startOpenSearch(t, 1)[0]
	under := func(prefix string, zones string, gateway testbed.Interceptor) *fixture {
		node.Do(http.MethodPut, "_cluster/settings", fmt.Sprintf(`{"persistent": {"cluster.routing.allocation": {
			"awareness": {"balance": true, "attributes": "zone", "force.zone.values": %s}}}}`, zones))
		server := node.BehindGateway(gateway)
		server.Prefix = prefix
		return newFixtureOn(t, server)
	}

	f := under("three", `"a,b,c"`, nil)
	f.wantSound(f.storeEvents(1))
	f.wantSetting(replicasSetting, "2")

	f = under("four", `["a", "b", "c", "d"]`, nil)
	f.check(f.Prepare(t.Context()))
	f.wantSetting(replicasSetting, "3")

	f = under("unseen", `"a,b,c"`, deny("/_cluster/settings"))
	f.check(f.Prepare(t.Context()))
	f.wantSetting(replicasSetting, "2")

	f = under("against", `"a,b,c"`, nil)
	f.settings.Replicas = new(1)
	if err := f.Prepare(t.Context()); !f.says(err, []string{"multiple of 3 copies", "set it to 2"}) {
		t.Errorf("one replica gave %v", err)
	}
}

func TestReplicasThatLagAreNotRead(t *testing.T) {
	nodes := startOpenSearch(t, 2)
	f := newFixtureOn(t, nodes[0].Archive)
	f.install("_template/segments", `{"index_patterns": ["PREFIX-*"], "settings": {"replication.type": "SEGMENT"}}`)
	f.storeEvents(0)
	nodes[0].Await("wait_for_status=green")
	// At this rate no segment reaches a replica.
	f.do(http.MethodPut, "_cluster/settings", `{"persistent": {"indices.recovery.max_bytes_per_sec": "1b",
		"indices.replication.max_bytes_per_sec": "1b"}}`)
	const events = 20_000
	ids := f.storeEvents(events)

	for _, node := range nodes {
		reader := newFixtureOn(t, node.Archive)
		for range 4 {
			reader.wantSound(ids)
		}
	}
	onReplica := f.do(http.MethodGet, "PREFIX-nodes/_count?preference=_replica", "")
	if onReplica.Get("count").Int() == events {
		t.Error("the replica has caught up, so the test shows nothing")
	}
}
