package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// An oldArchive is what Insights wrote, under a prefix that keeps it from other tests.
type oldArchive struct {
	*testbed.Archive
	s    *site
	bulk strings.Builder
}

func (s *site) oldArchive() *oldArchive {
	return &oldArchive{Archive: testbed.Elasticsearch(s.t), s: s}
}

func (o *oldArchive) put(index, id, source string) {
	fmt.Fprintf(&o.bulk, "{\"index\": {\"_index\": \"%s_%s\", \"_id\": %q}}\n%s\n", o.Prefix, index, id, source)
}

func jsonUUID(uuid string) string {
	if uuid == "" {
		return "null"
	}
	return `"` + uuid + `"`
}

// An oldEnd is a GIT node. Its time is in seconds after 1,600,000,000.
type oldEnd struct {
	id   int
	uuid string
	time int
}

func (o *oldArchive) node(n oldEnd, more string) oldEnd {
	o.put("git", fmt.Sprint(n.id, "", 1600000000+n.time), fmt.Sprintf(`{"_label": "^DATA^GIT", "toolName": "GIT", "copy_to_ES": false, "uuid": %s, "inSightsTime": %d%s}`,
		jsonUUID(n.uuid), 1600000000+n.time, more))
	return n
}

func (o *oldArchive) link(id int, start, end oldEnd) {
	o.put("next", fmt.Sprint(id, "", 1600000000+start.time), fmt.Sprintf(`{"relationshipName": "NEXT", "relationshipID": %d, "copy_to_ES": false, "n": %[1]d, `+
		`"startNodeID": %d, "_start": %s, "time_node_start": %d, "endNodeID": %d, "_end": %s, "time_node_end": %d}`,
		id, start.id, jsonUUID(start.uuid), 1600000000+start.time, end.id, jsonUUID(end.uuid), 1600000000+end.time))
}

// arguments stores what was put, and returns the command that imports it.
func (o *oldArchive) arguments(more ...string) []string {
	if o.bulk.Len() > 0 {
		if answer := o.Do("POST", "_bulk?refresh=true", o.bulk.String()); gjson.GetBytes(answer, "errors").Bool() {
			o.s.t.Fatalf("%.2000s", answer)
		}
		o.bulk.Reset()
	}
	return append([]string{"insights", "import", "--from-url", o.URL, "--index", o.Prefix + "*"}, more...)
}

func (o *oldArchive) imported(code int, more ...string) runs.Report {
	o.s.t.Helper()
	return decode[runs.Report](o.s.run(code, o.arguments(append(more, "--json")...)...))
}

// requireNoMore imports again, which must write no document.
func (o *oldArchive) requireNoMore(code int, more ...string) {
	o.s.t.Helper()
	if again := o.imported(code, more...); len(again.Documents) > 0 || again.Nodes.Written+again.Relationships.Written > 0 {
		o.s.t.Errorf("another import wrote %+v", again.Documents)
	}
}

// exportAll requires the counts of nodes, context nodes and relationships, and returns the text of all the files.
func (s *site) exportAll(want ...int64) (manifest csvexport.Manifest, text string) {
	s.t.Helper()
	dir := filepath.Join(s.t.TempDir(), "out")
	manifest = decode[csvexport.Manifest](s.run(0, "export", "--all", "--out", dir, "--json"))
	for _, name := range manifest.Files {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			s.t.Fatal(err)
		}
		text += string(content)
	}
	if got := []int64{manifest.Nodes, manifest.ContextNodes, manifest.Relationships}; !slices.Equal(got, want) {
		s.t.Fatalf("the archive holds %v nodes, context nodes and relationships, want %v", got, want)
	}
	return manifest, text
}

func TestImportOddDocuments(t *testing.T) {
	s := newSite(t, "archive: {batch_size: 2}")
	old := s.oldArchive()
	moved := old.node(oldEnd{1, "moved", 0}, `, "state": "opened"`)
	movedLater := old.node(oldEnd{1, "moved", 50}, `, "state": "closed", "big": 9007199254740993, "whole": 2.0`)
	twin, otherTwin := old.node(oldEnd{2, "twin", 0}, ""), old.node(oldEnd{3, "twin", 0}, "")
	nameless, heir := old.node(oldEnd{4, "", 0}, ""), old.node(oldEnd{4, "", 60}, "")
	old.put("scm", "21600000000", `{"_label": "^DATA^GIT", "toolName": "GIT", "uuid": "twin", "inSightsTime": 1600000000}`)
	old.put("hooks", "51600000000123", `{"_label": "DATA^HOOKS", "uuid": "hook", "inSightsTime": "1600000000123"}`)
	old.put("hooks", "60", `{"_label": "DATA^HOOKS", "uuid": "undated", "inSightsTime": "0"}`)
	old.node(oldEnd{7, "nested", 0}, `, "nested": {"a": 1}`)
	old.link(1, moved, twin)
	old.link(1, movedLater, twin)
	old.link(2, otherTwin, nameless)
	old.link(3, heir, oldEnd{9, "gone", 70})
	old.link(4, twin, oldEnd{9, "gone", 70})
	old.put("git_neo4j_schema", "git", `{"_label": ["String"]}`)
	old.put("neo4j_index", "old", `{"INDEX ON :GIT(commitId)": "ONLINE", "DROP ALL": "ONLINE"}`)

	t.Log(&s.run(3, old.arguments("--dry-run")...).says("Dry run", "hooks/_doc/60", `"nested"`, "DROP ALL").stdout)
	if indices := s.archive.Indices(); len(indices) > 0 {
		t.Errorf("a dry run created %v", indices)
	}
	writes := func() string {
		return string(old.Do("GET", old.Prefix+"*/_stats/indexing?filter_path=_all.primaries.indexing.*_total", ""))
	}
	before := writes()
	report := old.imported(3, "--no-source")
	if report.Nodes != (runs.Counts{Due: 8, Written: 7, Unchanged: 1, Unreadable: 2}) || report.Relationships != (runs.Counts{Due: 5, Written: 4, Unchanged: 1}) || report.Import.Placeholders != 1 {
		t.Errorf("the import: %+v, %+v, %+v", report.Nodes, report.Relationships, report.Import)
	}
	manifest, text := s.exportAll(6, 1, 4)
	if !strings.Contains(text, "9007199254740993") || !strings.Contains(text, "whole:double") || strings.Contains(text, "opened") || len(manifest.Indexes) != 1 {
		t.Errorf("the export:\n%s", text)
	}
	for _, node := range s.find(2, "GIT", "uuid=twin").Nodes {
		if node.RelationshipCount == 0 {
			t.Error("of two nodes with one uuid, one got no relationship")
		}
	}
	old.requireNoMore(3, "--no-source")
	if after := writes(); after != before {
		t.Errorf("the old indices went from %s to %s", before, after)
	}
	t.Log(&s.run(0, "status", "--run", report.Run.String()).says("an import", "1 with only a uuid").stdout)

	// The end turns up after all.
	old.node(oldEnd{9, "gone", 70}, "")
	old.imported(3, "--no-source")
	s.exportAll(7, 0, 4)
	s.verify(0)

	all := decode[runs.Report](s.run(3, "insights", "import", "--from-url", old.URL, "--dry-run", "--json"))
	for index := range all.Import.Indices {
		if strings.HasPrefix(index, s.archive.Prefix) || strings.HasSuffix(index, "_schema") || all.Import.Indices[old.Prefix+"_git"] != 8 {
			t.Errorf("without --index, it reads %v", all.Import.Indices)
		}
	}
	s.run(2, old.arguments("--dry-run", "--index", s.archive.Prefix+"-nodes")...).says("no index that the Insights archiver wrote")
	s.run(2, "insights", "import", "--from-url", "localhost:9200").says("--from-url", "not a URL")
	if p := s.run(2, "insights", "import", "--from-url", "http://ann:hunter2@localhost").says("--from-user"); strings.Contains(p.stderr.String(), "hunter2") {
		t.Error("the password was shown")
	}
}

func TestImportAndLiveRunsMeet(t *testing.T) {
	source := testbed.Neo4j(t)
	// As the old archiver leaves a graph when it does not delete: a and b are copied and flagged, and a was edited since.
	ids := source.Run(`CREATE (a:DATA:GIT {uuid: 'a', toolName: 'GIT', inSightsTime: 1600000001, state: 'edited', copy_to_ES: true}),
		(b:DATA:GIT {uuid: 'b', toolName: 'GIT', inSightsTime: 1600000002, copy_to_ES: true}),
		(c:DATA:GIT {uuid: 'c', toolName: 'GIT', inSightsTime: 1600000003, state: 'only live'}),
		(a)-[:NEXT {n: 1, copy_to_ES: true}]->(b), (b)-[:NEXT {n: 2, copy_to_ES: true}]->(c) RETURN id(a) AS a`)
	for _, order := range []string{"import first", "import without the source first", "archive first"} {
		t.Run(order, func(t *testing.T) {
			s := newSite(t, "archive: {before: 2021}")
			s.use(source)
			old, id := s.oldArchive(), int(ids[0]["a"].(int64))
			a, b := old.node(oldEnd{id, "a", 1}, `, "state": "stale"`), old.node(oldEnd{id + 100, "b", 2}, "")
			old.link(1, a, b)
			old.link(2, b, oldEnd{id + 200, "c", 3})
			old.link(3, old.node(oldEnd{id, "deleted", 0}, ""), a)
			switch order {
			case "import first":
				if report := old.imported(0); report.ContextNodes != 1 || report.Import.Placeholders != 0 {
					t.Errorf("the end in the source: %+v", report.Import)
				}
				s.run(0, "archive")
			case "archive first":
				s.run(0, "archive")
				old.imported(0)
			default:
				old.imported(0, "--no-source")
				s.run(0, "archive")
			}
			old.requireNoMore(0)
			if again := decode[runs.Report](s.run(0, "archive", "--json")); len(again.Documents) > 0 {
				t.Errorf("another run wrote %+v", again.Documents)
			}
			if _, text := s.exportAll(4, 0, 3); !strings.Contains(text, "edited") || !strings.Contains(text, "only live") || strings.Contains(text, "stale") {
				t.Errorf("the export:\n%s", text)
			}
			s.verify(0)
		})
	}
}

func TestImportResumes(t *testing.T) {
	s := newSite(t, "archive: {batch_size: 10}")
	old := s.oldArchive()
	const count = 300
	for i := range count {
		old.link(i, old.node(oldEnd{i, fmt.Sprint("u", i), i}, ""), oldEnd{i + 1, fmt.Sprint("u", i+1), i + 1})
	}
	first := s.start(old.arguments("--no-source")...)
	eventually(t, "the import writes relationships", func() bool { return slices.Contains(s.archive.Indices(), s.archive.Prefix+"-rel-next") })
	first.kill()
	if runs := decode[struct{ Runs []runs.Report }](s.run(0, "status", "--json")).Runs; len(runs) != 1 || runs[0].Import == nil {
		t.Errorf("status does not show the unfinished import: %+v", runs)
	}
	p := s.run(0, old.arguments("--no-source", "--json")...).says("resuming")
	if report, whole := decode[runs.Report](p), (runs.Counts{Due: count, Written: count}); report.Nodes != whole || report.Relationships != whole || report.ContextNodes != 1 {
		t.Errorf("after a kill: %+v, %+v", report.Nodes, report.Relationships)
	}
	s.exportAll(count, 1, count)
}

func TestImportTheRealArchive(t *testing.T) {
	bulk, err := os.ReadFile("../../../shared/insights/archive.ndjson")
	if err != nil {
		t.Skip("needs the example archive of Insights in ../shared/insights, beside the repository")
	}
	s := newSite(t, "")
	old := s.oldArchive()
	old.bulk.WriteString(strings.ReplaceAll(string(bulk), `{"_index": "`, `{"_index": "`+old.Prefix+"_"))
	t.Run("import", func(t *testing.T) {
		arguments := old.arguments()
		s.use(testbed.Neo4j(t))
		t.Log(&s.run(0, arguments...).says("39 with only a uuid and a time").stdout)
	})
	old.requireNoMore(0, "--no-source")
	manifest, text := s.exportAll(151, 39, 159)
	if got := fmt.Sprint(manifest.Indexes); got != "[{git_ref RANGE false [GIT] [ref] false map[]}]" {
		t.Errorf("the indexes are %s", got)
	}
	bookkeeping := []string{"copy_to_ES", "_label", "relationshipName", "relationshipID", "startNodeID", "endNodeID", "_start", "_end"}
	for _, name := range bookkeeping {
		if strings.Contains(text, name) {
			t.Errorf("the export holds %s", name)
		}
	}
	t.Run("snapshot", func(t *testing.T) {
		testbed.SkipUnlessLong(t)
		s.hostSnapshots(1)
		shown := s.snapshot(snapshot.Active, "create", "old", "--all")
		graph := testbed.Connect(t, shown.BoltURL, shown.Password)
		for query, want := range map[string]int64{
			"MATCH (n:DATA) RETURN count(n)":   151,
			"MATCH ()-[r]->() RETURN count(r)": 159,
			"MATCH (n) WHERE labels(n) = [] AND size(keys(n)) = 2 AND n.uuid IS NOT NULL AND n.inSightsTime IS NOT NULL RETURN count(n)": 39,
			"SHOW INDEXES YIELD * WHERE labelsOrTypes = ['GIT'] AND properties = ['ref'] AND state = 'ONLINE' RETURN count(*)":           1,
			"CALL db.propertyKeys() YIELD propertyKey WHERE propertyKey IN $old RETURN count(*)":                                         0,
		} {
			if got := graph.Int(query, map[string]any{"old": bookkeeping}); got != want {
				t.Errorf("%s gives %d, want %d", query, got, want)
			}
		}
	})
}
