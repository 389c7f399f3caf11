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

// put adds a document to the bulk request that arguments sends.
func (o *oldArchive) put(index, id, source string) {
	fmt.Fprintf(&o.bulk, "{\"index\": {\"_index\": \"%s_%s\", \"_id\": %q}}\n%s\n", o.Prefix, index, id, source)
}

func jsonUUID(uuid string) string {
	if uuid == "" {
		return "null"
	}
	return `"` + uuid + `"`
}

// An oldNode is a GIT node as Insights archived it.
type oldNode struct {
	id   int
	uuid string
	time int // in epoch seconds
}

// gitNode returns a node whose time is some seconds after 1,600,000,000.
func gitNode(id int, uuid string, seconds int) oldNode {
	return oldNode{id: id, uuid: uuid, time: 1600000000 + seconds}
}

// node puts a node's document, with more as further JSON members, and returns the node.
func (o *oldArchive) node(n oldNode, more string) oldNode {
	const document = `{"_label": "^DATA^GIT", "toolName": "GIT", "copy_to_ES": false, ` +
		`"uuid": %s, "inSightsTime": %d%s}`
	o.put("git", fmt.Sprintf("%d%d", n.id, n.time), fmt.Sprintf(document, jsonUUID(n.uuid), n.time, more))
	return n
}

// relationship puts a relationship's document, but not those of its ends.
func (o *oldArchive) relationship(id int, start, end oldNode) {
	document := fmt.Sprintf(`{"relationshipName": "NEXT", "relationshipID": %d, "copy_to_ES": false, "n": %[1]d, `+
		`"startNodeID": %d, "_start": %s, "time_node_start": %d, "endNodeID": %d, "_end": %s, "time_node_end": %d}`,
		id, start.id, jsonUUID(start.uuid), start.time, end.id, jsonUUID(end.uuid), end.time)
	o.put("next", fmt.Sprintf("%d%d", id, start.time), document)
}

// arguments stores what was put, and returns the command that imports it.
func (o *oldArchive) arguments(more ...string) []string {
	if o.bulk.Len() > 0 {
		answer := o.Do("POST", "_bulk?refresh=true", o.bulk.String())
		if gjson.GetBytes(answer, "errors").Bool() {
			o.s.t.Fatalf("%.2000s", answer)
		}
		o.bulk.Reset()
	}
	return append([]string{"insights", "import", "--from-url", o.URL, "--index", o.Prefix + "*"}, more...)
}

// runImport requires the exit code, and returns the report.
func (o *oldArchive) runImport(code int, more ...string) runs.Report {
	o.s.t.Helper()
	return decode[runs.Report](o.s.run(code, o.arguments(append(more, "--json")...)...))
}

// requireNoMore imports again, which must write no document.
func (o *oldArchive) requireNoMore(code int, more ...string) {
	o.s.t.Helper()
	again := o.runImport(code, more...)
	if len(again.Documents) > 0 || again.Nodes.Written+again.Relationships.Written > 0 {
		o.s.t.Errorf("another import wrote %+v", again.Documents)
	}
}

// exportAll requires the counts of nodes, context nodes and relationships, and returns the text of all the files.
func (s *site) exportAll(want ...int64) (manifest csvexport.Manifest, text string) {
	s.t.Helper()
	dir := filepath.Join(s.t.TempDir(), "out")
	manifest = decode[csvexport.Manifest](s.run(exitOK, "export", "--all", "--neighbors", "--out", dir, "--json"))
	for _, name := range manifest.Files {
		text += readFile(s.t, filepath.Join(dir, name))
	}
	if got := []int64{manifest.Nodes, manifest.ContextNodes, manifest.Relationships}; !slices.Equal(got, want) {
		s.t.Fatalf("the archive holds %v nodes, context nodes and relationships, want %v", got, want)
	}
	return manifest, text
}

func TestImportOddDocuments(t *testing.T) {
	s := newSite(t, "archive: {batch_size: 2}")
	old := s.oldArchive()
	moved := old.node(gitNode(1, "moved", 0), `, "state": "opened"`)
	movedLater := old.node(gitNode(1, "moved", 50), `, "state": "closed", "big": 9007199254740993, "whole": 2.0`)
	equal := old.node(gitNode(2, "twin", 0), "")
	otherEqual := old.node(gitNode(3, "twin", 0), "")
	nameless := old.node(gitNode(4, "", 0), "")
	reusedID := old.node(gitNode(4, "", 60), "")
	old.put("scm", "21600000000",
		`{"_label": "^DATA^GIT", "toolName": "GIT", "uuid": "twin", "inSightsTime": 1600000000}`)
	old.put("hooks", "51600000000123", `{"_label": "DATA^HOOKS", "uuid": "hook", "inSightsTime": "1600000000123"}`)
	old.put("hooks", "60", `{"_label": "DATA^HOOKS", "uuid": "undated", "inSightsTime": "0"}`)
	old.node(gitNode(7, "nested", 0), `, "nested": {"a": 1}`)
	old.relationship(1, moved, equal)
	old.relationship(1, movedLater, equal)
	old.relationship(2, otherEqual, nameless)
	old.relationship(3, reusedID, gitNode(9, "gone", 70))
	old.relationship(4, equal, gitNode(9, "gone", 70))
	old.put("git_neo4j_schema", "git", `{"_label": ["String"]}`)
	old.put("neo4j_index", "old", `{"INDEX ON :GIT(commitId)": "ONLINE", "DROP ALL": "ONLINE"}`)

	s.run(exitIncomplete, old.arguments("--dry-run")...).
		says("Dry run", "hooks/_doc/60", `"nested"`, "DROP ALL").logOutput()
	if indices := s.archive.Indices(); len(indices) > 0 {
		t.Errorf("a dry run created %v", indices)
	}
	writes := func() string {
		return string(old.Do("GET", old.Prefix+"*/_stats/indexing?filter_path=_all.primaries.indexing.*_total", ""))
	}
	before := writes()
	report := old.runImport(exitIncomplete, "--no-source")
	if report.Nodes != (runs.Counts{Due: 8, Written: 7, Unchanged: 1, Unreadable: 2}) ||
		report.Relationships != (runs.Counts{Due: 5, Written: 4, Unchanged: 1}) ||
		report.Import.Placeholders != 1 {
		t.Errorf("the import: %+v, %+v, %+v", report.Nodes, report.Relationships, report.Import)
	}
	manifest, text := s.exportAll(6, 1, 4)
	if !strings.Contains(text, "9007199254740993") || !strings.Contains(text, "whole:double") ||
		strings.Contains(text, "opened") || len(manifest.Indexes) != 1 {
		t.Errorf("the export:\n%s", text)
	}
	for _, node := range s.find(2, "GIT", "uuid=twin").Nodes {
		if node.RelationshipCount == 0 {
			t.Error("of two nodes with one uuid, one got no relationship")
		}
	}
	old.requireNoMore(exitIncomplete, "--no-source")
	if after := writes(); after != before {
		t.Errorf("the old indices went from %s to %s", before, after)
	}
	s.run(exitOK, "status", "--run", report.Run.String()).says("an import", "1 with only a uuid").logOutput()

	// The end turns up after all.
	old.node(gitNode(9, "gone", 70), "")
	old.runImport(exitIncomplete, "--no-source")
	s.exportAll(7, 0, 4)
	s.verify(exitOK)

	withoutIndex := s.run(exitIncomplete, "insights", "import", "--from-url", old.URL, "--dry-run", "--json")
	all := decode[runs.Report](withoutIndex)
	if all.Import.Indices[old.Prefix+"_git"] != 8 {
		t.Errorf("without --index, it reads %v", all.Import.Indices)
	}
	for index := range all.Import.Indices {
		if strings.HasPrefix(index, s.archive.Prefix) || strings.HasSuffix(index, "_schema") {
			t.Errorf("without --index, it reads %s", index)
		}
	}
	s.run(exitUsage, old.arguments("--dry-run", "--index", s.archive.Prefix+"-nodes")...).
		says("no index that the Insights archiver wrote")
	s.run(exitUsage, "insights", "import", "--from-url", "localhost:9200").says("--from-url", "not a URL")
	withLogin := s.run(exitUsage, "insights", "import", "--from-url", "http://ann:hunter2@localhost").
		says("--from-user")
	if strings.Contains(withLogin.stderr.String(), "hunter2") {
		t.Error("the password was shown")
	}
}

func TestImportAndLiveRunsMeet(t *testing.T) {
	testbed.SkipUnlessLong(t)
	source := testbed.Neo4j(t)
	// This is how the old archiver leaves a graph when it does not delete: a and b are copied and flagged. Node a was
	// edited since.
	ids := source.Run(`CREATE
		(a:DATA:GIT {uuid: 'a', toolName: 'GIT', inSightsTime: 1600000001, state: 'edited', copy_to_ES: true}),
		(b:DATA:GIT {uuid: 'b', toolName: 'GIT', inSightsTime: 1600000002, copy_to_ES: true}),
		(c:DATA:GIT {uuid: 'c', toolName: 'GIT', inSightsTime: 1600000003, state: 'only live'}),
		(a)-[:NEXT {n: 1, copy_to_ES: true}]->(b), (b)-[:NEXT {n: 2, copy_to_ES: true}]->(c) RETURN id(a) AS a`)
	for _, order := range []string{"import first", "import without the source first", "archive first"} {
		t.Run(order, func(t *testing.T) {
			s := newSite(t, "archive: {before: 2021}")
			s.useSource(source)
			old := s.oldArchive()
			id := int(ids[0]["a"].(int64))
			a := old.node(gitNode(id, "a", 1), `, "state": "stale"`)
			b := old.node(gitNode(id+100, "b", 2), "")
			old.relationship(1, a, b)
			old.relationship(2, b, gitNode(id+200, "c", 3))
			old.relationship(3, old.node(gitNode(id, "deleted", 0), ""), a)
			switch order {
			case "import first":
				if report := old.runImport(exitOK); report.ContextNodes != 1 || report.Import.Placeholders != 0 {
					t.Errorf("the end in the source: %+v", report.Import)
				}
				s.run(exitOK, "archive")
			case "archive first":
				s.run(exitOK, "archive")
				old.runImport(exitOK)
			default:
				old.runImport(exitOK, "--no-source")
				s.run(exitOK, "archive")
			}
			old.requireNoMore(exitOK)
			if again := decode[runs.Report](s.run(exitOK, "archive", "--json")); len(again.Documents) > 0 {
				t.Errorf("another run wrote %+v", again.Documents)
			}
			_, text := s.exportAll(4, 0, 3)
			if !strings.Contains(text, "edited") || !strings.Contains(text, "only live") ||
				strings.Contains(text, "stale") {
				t.Errorf("the export:\n%s", text)
			}
			s.verify(exitOK)
		})
	}
}

func TestImportResumes(t *testing.T) {
	s := newSite(t, "archive: {batch_size: 10}")
	old := s.oldArchive()
	const count = 300
	for i := range count {
		start := old.node(gitNode(i, fmt.Sprint("u", i), i), "")
		old.relationship(i, start, gitNode(i+1, fmt.Sprint("u", i+1), i+1))
	}
	killAmidRelationships := func(p *process, message testbed.Message) {
		if message == testbed.Bulk && slices.Contains(s.archive.Indices(), s.archive.Prefix+"-rel-next") {
			p.kill()
		}
	}
	s.startWatchingWrites(old.arguments("--no-source"), killAmidRelationships).expect(exitKilled)
	status := decode[struct{ Runs []runs.Report }](s.run(exitOK, "status", "--json"))
	if len(status.Runs) != 1 || status.Runs[0].Import == nil {
		t.Errorf("status does not show the unfinished import: %+v", status.Runs)
	}
	p := s.run(exitOK, old.arguments("--no-source", "--json")...).says("resuming")
	report := decode[runs.Report](p)
	whole := runs.Counts{Due: count, Written: count}
	if report.Nodes != whole || report.Relationships != whole || report.ContextNodes != 1 {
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
		s.useSource(testbed.Neo4j(t))
		s.run(exitOK, arguments...).says("39 with only a uuid and a time").logOutput()
	})
	old.requireNoMore(exitOK, "--no-source")
	manifest, text := s.exportAll(151, 39, 159)
	if got := fmt.Sprint(manifest.Indexes); got != "[{git_ref RANGE false [GIT] [ref] false map[]}]" {
		t.Errorf("the indexes are %s", got)
	}
	bookkeeping := []string{
		"copy_to_ES", "_label", "relationshipName", "relationshipID", "startNodeID", "endNodeID", "_start", "_end",
	}
	for _, name := range bookkeeping {
		if strings.Contains(text, name) {
			t.Errorf("the export holds %s", name)
		}
	}
	t.Run("snapshot", func(t *testing.T) {
		testbed.SkipUnlessLong(t)
		s.enableSnapshots(1)
		shown := s.snapshot(snapshot.Active, "create", "old", "--all", "--neighbors")
		graph := testbed.Connect(t, shown.BoltURL, shown.Password)
		const (
			placeholders = `MATCH (n) WHERE labels(n) = ['_OutOfRange'] AND size(keys(n)) = 2
				AND n.uuid IS NOT NULL AND n.inSightsTime IS NOT NULL RETURN count(n)`
			refIndexes = `SHOW INDEXES YIELD *
				WHERE labelsOrTypes = ['GIT'] AND properties = ['ref'] AND state = 'ONLINE' RETURN count(*)`
			bookkeepingKeys = "CALL db.propertyKeys() YIELD propertyKey WHERE propertyKey IN $old RETURN count(*)"
		)
		for query, want := range map[string]int64{
			"MATCH (n:DATA) RETURN count(n)":   151,
			"MATCH ()-[r]->() RETURN count(r)": 159,
			placeholders:                       39,
			refIndexes:                         1,
			bookkeepingKeys:                    0,
		} {
			if got := graph.Int(query, map[string]any{"old": bookkeeping}); got != want {
				t.Errorf("%s gives %d, want %d", query, got, want)
			}
		}
	})
}
