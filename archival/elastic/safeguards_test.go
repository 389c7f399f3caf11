package elastic

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestSafeguardsCorrectEveryIndex(t *testing.T) {
	f := newFixtureOn(t, testbed.Elasticsearch(t).BehindGateway(nil))
	ids := f.storeEvents(2)
	f.install("_ingest/pipeline/PREFIX", `{"processors": []}`)
	type change struct {
		index, setting, value string
		severity              archival.Severity
	}
	changes := []change{
		{"PREFIX-node-event", "index.lifecycle.name", "30-days", archival.Endangers},
		{"PREFIX-schema", "index.default_pipeline", "PREFIX", archival.Endangers},
		{"PREFIX-receipts", "index.translog.durability", "async", archival.Endangers},
		{"PREFIX-state", "index.max_result_window", "100", archival.Hinders},
	}
	if !f.Server.hasTypes() {
		changes = append(changes,
			change{"PREFIX-state", "index.final_pipeline", "PREFIX", archival.Endangers},
			change{"PREFIX-receipts", "index.hidden", "true", archival.Hinders})
	}
	for _, c := range changes {
		f.do(http.MethodPut, c.index+"/_settings", `{"`+c.setting+`": "`+c.value+`"}`)
	}
	f.do(http.MethodPut, "PREFIX-node-event/_alias/PREFIX-nodes", `{"filter": {"term": {"id": 1}}}`)
	f.do(http.MethodPut, "PREFIX-state/_alias/PREFIX-rels", "")

	for _, c := range changes {
		f.wantHazard(c.severity, c.index, c.setting+" is "+c.value)
	}
	f.wantHazard(archival.Endangers, "PREFIX-node-event", "PREFIX-nodes has a filter")
	f.wantHazard(archival.Endangers, "PREFIX-state", "PREFIX-rels leads to")
	conditions, err := f.InspectIndices(t.Context())
	f.check(err)
	for _, condition := range conditions {
		if condition.Deleted {
			t.Errorf("%s passes for deleted", condition.Index)
		}
	}

	f.check(f.CorrectIndices(t.Context()))
	f.wantSound(ids)
}

func TestSafeguardsLeaveWhatIsNotTheirs(t *testing.T) {
	f := newFixture(t)
	ids := f.storeEvents(1)
	// Here are a copy of an index, an archive under a longer prefix, and an alias for dashboards.
	mappings := f.do(http.MethodGet, "PREFIX-node-event/_mapping", "").Get("*.mappings").Raw
	const async = `"settings": {"index.translog.durability": "async"}`
	f.do(http.MethodPut, "PREFIX-node-event-copy", `{`+async+`, "mappings": `+mappings+`}`)
	otherMappings := strings.ReplaceAll(mappings, f.server.Prefix, "PREFIX-eu")
	f.do(http.MethodPut, "PREFIX-eu-node-event", `{`+async+`, "mappings": `+otherMappings+`}`)
	f.do(http.MethodPut, "PREFIX-node-event/_alias/PREFIX-recent", `{"filter": {"term": {"id": 1}}}`)
	f.do(http.MethodPut, "PREFIX-node-event/_settings", `{"index.max_result_window": 50000}`)
	f.wantSound(ids)

	// A block stays, though it also keeps another setting from being corrected.
	f.do(http.MethodPut, "PREFIX-receipts/_settings", `{"index.max_terms_count": 1, "index.blocks.read_only": true}`)
	defer f.do(http.MethodPut, "PREFIX-receipts/_settings", `{"index.blocks.read_only": null}`)
	f.check(f.CorrectIndices(t.Context()))
	f.wantHazard(archival.Hinders, "PREFIX-receipts", "index.blocks.read_only")
	f.wantSetting("index.translog.durability", "async,request")
}

func TestSafeguardsKeepAnILMPolicyOffNewIndices(t *testing.T) {
	var corrections atomic.Int64
	f := newFixtureOn(t, testbed.Elasticsearch(t).BehindGateway(func(r *http.Request) (int, string) {
		switch {
		case r.URL.Path == "/_template":
			r.RequestURI += "?flat_settings=true" // or the gateway would not find the setting's name
		case r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/_settings"):
			corrections.Add(1)
		}
		return 0, ""
	}))
	f.installTemplate(legacy, "PREFIX-*", `"index.lifecycle.name": "30-days"`, "")
	f.wantSound(f.storeEvents(1))
	f.wantSetting("index.lifecycle.name", "")
	if corrections.Load() > 0 {
		t.Error("an index was created under the policy")
	}
}

// A pluginISM answers as OpenSearch's plugin does, which the stand-in lacks.
type pluginISM struct {
	policyOf func(index string) any // nil for no policy
	// denies says that the login may not ask at all, and hides that it may not ask about these indices.
	denies, hides atomic.Bool
}

func (p *pluginISM) intercept(r *http.Request) (int, string) {
	indices, isExplain := strings.CutPrefix(r.URL.Path, "/_plugins/_ism/explain/")
	switch {
	case !isExplain:
		return 0, ""
	case p.denies.Load():
		return deny("/")(r)
	}
	answer := object{"total_managed_indices": 0}
	for index := range strings.SplitSeq(indices, ",") {
		if !strings.Contains(index, "*") && !p.hides.Load() {
			answer[index] = object{"index.plugins.index_state_management.policy_id": p.policyOf(index)}
		}
	}
	text, _ := json.Marshal(answer)
	return http.StatusOK, string(text)
}

func TestSafeguardsAskISM(t *testing.T) {
	var plugin pluginISM
	f := newFixtureOn(t, testbed.Elasticsearch(t).BehindGateway(plugin.intercept))
	if f.Server.hasTypes() {
		t.Skip("the server is too old to pass for OpenSearch")
	}
	if !f.Server.IsOpenSearch() {
		f.Server = Server{Product: productOpenSearch, Major: 1} // Its requests are the same, but for the plugin's.
	}
	var attachedByHand atomic.Bool
	plugin.policyOf = func(index string) any {
		if attachedByHand.Load() && index == f.Names().Receipts() {
			return "30-days"
		}
		return nil
	}
	ids := f.storeEvents(1)
	f.wantSetting(autoManageSetting, "false")
	f.wantSound(ids)

	attachedByHand.Store(true)
	f.check(f.CorrectIndices(t.Context()))
	f.wantHazard(archival.Endangers, "PREFIX-receipts: the ISM policy 30-days", "POST _plugins/_ism/remove/")
	plugin.hides.Store(true)
	f.wantHazard(archival.Endangers, "may not ask")
	plugin.denies.Store(true)
	f.wantHazard(archival.Endangers, "may not ask")
}
