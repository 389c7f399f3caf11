package elastic

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

var eventKey = format.IndexKey{Kind: format.KindNode, Name: "Event"}

// A fixture is an archive without indices, and the means to manage its cluster. Its methods fail the test on any error.
type fixture struct {
	*Archive

	t      *testing.T
	server *testbed.Archive
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return newFixtureOn(t, testbed.Elasticsearch(t))
}

func newFixtureOn(t *testing.T, server *testbed.Archive) *fixture {
	t.Helper()
	f := &fixture{t: t, server: server}
	settings := config.Elasticsearch{URL: []string{server.URL}, Prefix: server.Prefix, Shards: 1}
	archive, err := Connect(t.Context(), settings)
	f.check(err)
	f.Archive = archive
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// do sends a request in which PREFIX stands for the archive's prefix.
func (f *fixture) do(method, path, body string) gjson.Result {
	f.t.Helper()
	return gjson.ParseBytes(f.server.Do(method, f.named(path), f.named(body)))
}

func (f *fixture) named(text string) string {
	return strings.ReplaceAll(text, "PREFIX", f.server.Prefix)
}

// install puts a template or a pipeline on the server until the test ends.
func (f *fixture) install(path, body string) {
	f.t.Helper()
	f.do(http.MethodPut, path, body)
	f.t.Cleanup(func() { f.do(http.MethodDelete, path, "") })
}

// The kinds of template, by the words with which a hazard names the one that installTemplate makes.
const (
	legacy     = "the legacy template PREFIX"
	composable = "the index template PREFIX"
	component  = "the component template PREFIX-part of the index template PREFIX"
)

// eachKindOfTemplate runs a test for each kind that the server has.
func eachKindOfTemplate(t *testing.T, test func(f *fixture, kind string)) {
	for name, kind := range map[string]string{"legacy": legacy, "composable": composable, "component": component} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if kind != legacy && !f.Server.hasComposableTemplates() {
				t.Skip("the server has only legacy templates")
			}
			test(f, kind)
		})
	}
}

// installTemplate takes the members of the settings and of the mapping, without their braces.
func (f *fixture) installTemplate(kind, pattern, settings, mapping string) {
	f.t.Helper()
	if f.Server.hasTypes() {
		mapping = `"_doc": {` + mapping + `}`
	}
	// The alias is that of the nodes, for all indices and with a filter.
	content := fmt.Sprintf(`"settings": {%s}, "mappings": {%s},
		"aliases": {"PREFIX-nodes": {"filter": {"match_none": {}}}}`, settings, mapping)
	patterns := fmt.Sprintf(`"index_patterns": [%q]`, pattern)
	switch kind {
	case legacy:
		f.install("_template/PREFIX", "{"+patterns+", "+content+"}")
	case composable:
		f.install("_index_template/PREFIX", "{"+patterns+`, "template": {`+content+"}}")
	case component:
		f.install("_component_template/PREFIX-part", `{"template": {`+content+"}}")
		f.install("_index_template/PREFIX", "{"+patterns+`, "composed_of": ["PREFIX-part"]}`)
	}
}

// storeEvents creates the indices, and stores nodes with the ids from zero up to count. It returns those ids.
func (f *fixture) storeEvents(count int64) []int64 {
	f.t.Helper()
	ctx := f.t.Context()
	f.check(f.Prepare(ctx))
	index, err := f.EnsureIndex(ctx, eventKey, format.Schema{})
	f.check(err)
	var ids []int64
	var writes []*archival.Write
	for id := range count {
		node := format.Node{Labels: []string{"Event"}}
		draft, err := format.NewNodeDraft(format.SourceID{ID: id}, format.KindNode, time.Unix(id, 0), node, nil)
		f.check(err)
		draft.Begin(1, 0)
		ids = append(ids, id)
		writes = append(writes, &archival.Write{Index: index, Document: &draft.Document})
	}
	f.check(f.Create(ctx, writes))
	f.check(f.Refresh(ctx))
	return ids
}

// wantSound requires that the events come back whole and are found, that records work, and that there is no hazard.
func (f *fixture) wantSound(ids []int64) {
	f.t.Helper()
	ctx := f.t.Context()
	held, err := f.HoldersAt(ctx, format.KindNode, ids, archival.HolderQuery{}, 0)
	f.check(err)
	found, err := f.ReadBack(ctx, format.KindNode, archival.RefsOf(held))
	f.check(err)
	if len(found) != len(ids) {
		f.t.Fatalf("%d of %d events came back", len(found), len(ids))
	}
	_, err = f.IntactDocumentsAt(ctx, format.KindNode, ids) // sends them as terms
	f.check(err)
	labelled, err := f.CountNodesWithLabel(ctx, "Event")
	f.check(err)
	all, err := f.CountAll(ctx)
	f.check(err)
	ledger, err := archival.List[[]string](ctx, f, ledgerID, archival.MaxListed)
	f.check(err)
	if want := int64(len(ids)); labelled != want || all.Total() != want || len(ledger) != 1 || len(ledger[0]) == 0 {
		f.t.Errorf("of %d events, %d are found by label and %+v counted; the ledger is %v", want, labelled, all, ledger)
	}
	if hazards := f.hazards(); len(hazards) > 0 {
		f.t.Errorf("there are hazards: %+v", hazards)
	}
}

func (f *fixture) hazards() []archival.Hazard {
	f.t.Helper()
	hazards, err := f.Hazards(f.t.Context(), []format.IndexKey{eventKey})
	f.check(err)
	return hazards
}

// wantHazard requires a hazard of this severity whose words include each phrase.
func (f *fixture) wantHazard(severity archival.Severity, phrases ...string) {
	f.t.Helper()
	hazards := f.hazards()
	for _, hazard := range hazards {
		if hazard.Severity == severity && f.says(hazard.Refusal(), phrases) {
			return
		}
	}
	f.t.Errorf("no hazard of severity %d says %q: %+v", severity, phrases, hazards)
}

// wantRefusal requires a refusal whose words include each phrase.
func (f *fixture) wantRefusal(err error, phrases ...string) {
	f.t.Helper()
	if refusal, refused := errors.AsType[*archival.Refusal](err); !refused || !f.says(refusal, phrases) {
		f.t.Errorf("want a refusal that says %q, got %v", phrases, err)
	}
}

func (f *fixture) says(err error, phrases []string) bool {
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), f.named(phrase)) {
			return false
		}
	}
	return true
}

// settingOfAll returns the values that the archive's indices have for a setting, each once and with commas between.
func (f *fixture) settingOfAll(name string) string {
	f.t.Helper()
	var values []string
	for _, index := range f.do(http.MethodGet, "PREFIX-*/_settings?flat_settings=true&expand_wildcards=all", "").Map() {
		values = append(values, index.Get("settings."+gjson.Escape(name)).String())
	}
	slices.Sort(values)
	return strings.Join(slices.Compact(values), ",")
}

func (f *fixture) wantSetting(name, want string) {
	f.t.Helper()
	if got := f.settingOfAll(name); got != want {
		f.t.Errorf("%s is %q, want %q", name, got, want)
	}
}

// deny is a gateway's rule that refuses the requests whose paths begin in these ways, as a server does without the
// privilege.
func deny(paths ...string) testbed.Interceptor {
	return func(r *http.Request) (int, string) {
		if slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(r.URL.Path, path) }) {
			return http.StatusForbidden, `{"error": {"type": "security_exception", "reason": "no permission"}}`
		}
		return 0, ""
	}
}
