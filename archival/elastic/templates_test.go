package elastic

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// harmfulSettings returns every setting that the server knows and that can be overridden, as members of an object.
func (f *fixture) harmfulSettings() string {
	f.install("_ingest/pipeline/PREFIX", `{"processors": []}`)
	settings := []string{`"index.translog.durability": "async", "index.default_pipeline": "PREFIX",
		"index.max_result_window": 100, "index.max_terms_count": 1, "index.max_docvalue_fields_search": 0,
		"index.blocks.write": true, "index.blocks.read": true, "index.blocks.read_only": true,
		"index.sort.field": "host", "index.sort.order": "desc", "index.mapping.total_fields.limit": 9`}
	if !f.Server.hasTypes() {
		settings = append(settings, `"index.hidden": true, "index.final_pipeline": "PREFIX"`)
	}
	if !f.Server.IsOpenSearch() && !f.Server.isBefore(8, 19) {
		settings = append(settings, `"index.mode": "logsdb", "index.mapping.ignore_above": 3`)
	}
	if f.Server.isOpenSearchFrom(2, 19) {
		settings = append(settings, `"index.append_only.enabled": true, "index.search.default_pipeline": "PREFIX"`)
	}
	return strings.Join(settings, ", ")
}

func TestTemplatesAreOverridden(t *testing.T) {
	const fields = `"properties": {"host": {"type": "keyword"}, "id": {"type": "keyword", "index": false},
		"stamp": {"type": "keyword", "doc_values": false, "ignore_above": 3},
		"kind": {"type": "keyword", "index": false}}`
	t.Run("settings and fields", func(t *testing.T) {
		eachKindOfTemplate(t, func(f *fixture, kind string) {
			f.installTemplate(kind, "PREFIX-*", f.harmfulSettings()+`, "index.codec": "best_compression"`, fields)
			if hazards := f.hazards(); len(hazards) > 0 {
				f.t.Errorf("hazards are foreseen: %+v", hazards)
			}
			f.wantSound(f.storeEvents(150))
			f.wantSetting("index.translog.durability", "request")
			f.wantSetting("index.codec", "best_compression") // the cluster's choice
		})
	})
	t.Run("no source", func(t *testing.T) {
		eachKindOfTemplate(t, func(f *fixture, kind string) {
			f.installTemplate(kind, "PREFIX-*", "", `"_source": {"enabled": false}`)
			f.wantSound(f.storeEvents(1))
		})
	})
}

// Whether these can be overridden depends on the version and on the kind of template. Either outcome must be foreseen.
func TestTemplatesAreOverriddenOrRefused(t *testing.T) {
	testbed.SkipUnlessLong(t)
	always := func(Server) bool { return true }
	fromVersion8 := func(s Server) bool { return !s.IsOpenSearch() && s.Major >= 8 }
	for name, c := range map[string]struct {
		settings, mapping string
		known             func(Server) bool
	}{
		"excludes":       {"", `"_source": {"excludes": ["properties", "body"]}`, always},
		"includes":       {"", `"_source": {"includes": ["id"]}`, always},
		"routing":        {"", `"_routing": {"required": true}`, always},
		"routing shards": {`"index.number_of_shards": 2, "index.number_of_routing_shards": 8`, "", always},
		"partitions": {
			`"index.number_of_shards": 4, "index.routing_partition_size": 2`, `"_routing": {"required": true}`, always,
		},
		"all disabled": {"", `"enabled": false`, always},
		"an object":    {"", `"properties": {"labels": {"properties": {"team": {"type": "keyword"}}}}`, always},
		"no object":    {"", `"properties": {"body": {"type": "text"}}`, always},
		"another type": {"", `"properties": {"run": {"type": "keyword", "ignore_above": 1024}}`, always},
		"copy_to":      {"", `"properties": {"stamp": {"type": "keyword", "copy_to": "labels"}}`, always},
		"a normalizer": {
			`"analysis.normalizer.plain.type": "custom"`,
			`"properties": {"labels": {"type": "keyword", "normalizer": "plain"}}`,
			func(s Server) bool { return !s.hasTypes() }, // the stand-in for 6.8 has no analyzers
		},
		"synthetic by mapping": {"", `"_source": {"mode": "synthetic"}`, fromVersion8},
		"synthetic by setting": {`"index.mapping.source.mode": "synthetic"`, "", fromVersion8},
		"no subobjects":        {"", `"subobjects": false`, fromVersion8},
		"time series": {
			`"index.mode": "time_series", "index.routing_path": ["host"]`,
			`"properties": {"host": {"type": "keyword", "time_series_dimension": true}}`, fromVersion8,
		},
		"derived": {
			`"index.derived_source.enabled": true`, "", func(s Server) bool { return s.isOpenSearchFrom(3, 2) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachKindOfTemplate(t, func(f *fixture, kind string) {
				if !c.known(f.Server) {
					f.t.Skip("the server has no such option")
				}
				f.installTemplate(kind, "PREFIX-*", c.settings, c.mapping)
				hazards := f.hazards()
				if len(hazards) == 0 {
					f.wantSound(f.storeEvents(1))
					return
				}
				f.t.Log("refused:", hazards[0].Refusal())
				f.wantHazard(archival.Unusable, kind)
				err := f.Prepare(f.t.Context())
				if err == nil {
					_, err = f.EnsureIndex(f.t.Context(), eventKey, format.Schema{})
				}
				f.wantRefusal(err, kind)
				if slices.Contains(f.server.Indices(), hazards[0].Indices[0]) {
					f.t.Errorf("%s was created", hazards[0].Indices[0])
				}
			})
		})
	}
}

// refusedMapping is one that nothing overrides in this kind of template.
func (f *fixture) refusedMapping(kind string) string {
	if f.Server.mergeStyle(kind != legacy).keepsSourceFilters {
		return `"_source": {"excludes": ["body"]}`
	}
	return `"properties": {"body": {"type": "text"}, "labels": {"type": "object"}}`
}

func TestTemplatesAreRefusedByName(t *testing.T) {
	for name, gateway := range map[string]testbed.Interceptor{
		"from the APIs":          nil,
		"from the cluster state": deny("/_template", "/_index_template", "/_component_template"),
	} {
		t.Run(name, func(t *testing.T) {
			eachKindOfTemplate(t, func(admin *fixture, kind string) {
				if admin.Server.mergeStyle(kind != legacy) == (mergeStyle{}) {
					admin.t.Skip("the server lets all of it be overridden")
				}
				admin.installTemplate(kind, "PREFIX-*", "", admin.refusedMapping(kind))
				f := newFixtureOn(admin.t, admin.server.BehindGateway(gateway))
				f.wantHazard(archival.Unusable, "PREFIX-state", kind, "body")
				f.wantRefusal(f.Prepare(f.t.Context()), "PREFIX-state", kind, "body")
				if made := f.server.Indices(); len(made) > 0 {
					f.t.Errorf("it made %v", made)
				}
			})
		})
	}
}

func TestTemplatesCountOnlyWhereTheyApply(t *testing.T) {
	f := newFixture(t)
	if !f.Server.hasComposableTemplates() {
		t.Skip("the server has only legacy templates")
	}
	f.installTemplate(legacy, "PREFIX-*", "", f.refusedMapping(legacy))
	refused := `"template": {"mappings": {` + f.refusedMapping(composable) + `}}`
	f.install("_index_template/PREFIX-all", `{"index_patterns": ["PREFIX-*"], "priority": 1, `+refused+`}`)
	f.wantRefusal(f.Prepare(t.Context()), "the index template PREFIX-all")

	// This is the way out that the manual gives.
	f.install("_index_template/PREFIX-empty", `{"index_patterns": ["PREFIX-*"], "priority": 1000}`)
	f.install("_index_template/PREFIX-orders", `{"index_patterns": ["PREFIX-node-o*"], "priority": 1001, `+refused+`}`)
	ids := f.storeEvents(1)
	_, err := f.EnsureIndex(t.Context(), format.IndexKey{Kind: format.KindNode, Name: "Order"}, format.Schema{})
	f.wantRefusal(err, "PREFIX-node-order", "PREFIX-orders")

	// A template that comes later does not touch the indices that exist.
	f.do(http.MethodPut, "_index_template/PREFIX-all",
		`{"index_patterns": ["PREFIX-*"], "priority": 1002, `+refused+`}`)
	f.wantSound(ids)
}

func TestTemplatesOfDataStreamsAreRefused(t *testing.T) {
	f := newFixture(t)
	if f.Server.hasTypes() || f.Server.flavor == "oss" {
		t.Skip("the server has no data streams")
	}
	f.install("_index_template/PREFIX", `{"index_patterns": ["PREFIX-*"], "data_stream": {}}`)
	f.wantRefusal(f.Prepare(t.Context()), composable, "data stream")
}

func TestTemplatesThatCannotBeRead(t *testing.T) {
	blind := func(admin *fixture) *fixture {
		return newFixtureOn(admin.t, admin.server.BehindGateway(deny("/_template", "/_cluster/state")))
	}
	t.Run("a setting is corrected", func(t *testing.T) {
		admin := newFixture(t)
		admin.installTemplate(legacy, "PREFIX-*", `"index.max_result_window": 100`, "")
		f := blind(admin)
		f.wantSound(f.storeEvents(1))
	})
	t.Run("a mapping is refused", func(t *testing.T) {
		admin := newFixture(t)
		admin.installTemplate(legacy, "PREFIX-*", "", `"_source": {"enabled": false}`)
		f := blind(admin)
		f.wantRefusal(f.Prepare(t.Context()), "PREFIX-state", "_source.enabled: false", "which is empty")
		f.wantHazard(archival.Unusable, "PREFIX-state", "_source.enabled: false")

		f.do(http.MethodPut, "PREFIX-state/_doc/x", `{"kind": "x"}`)
		if _, err := f.Load(t.Context(), "x", new(any)); !f.says(err, []string{"does not keep the _source"}) {
			t.Errorf("a record without its source gave %v", err)
		}
	})
}
