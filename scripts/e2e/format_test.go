package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

var writeSample = flag.Bool("write-sample", false, "write the sample archive of the present format, if there is none")

const (
	samplePrefix   = "sample-archive"
	sampleSettings = "archive: {before: 2023, max_delete_percent: 100, rules: [{label: Order, time: at}, {type: PAID, time: at}]}"
)

// A sample is an archive as some version wrote it, and the graph that it holds. It is never changed.
type sample struct {
	Indices []sampleIndex `json:"indices"`
	Graph   []string      `json:"graph"`
}

type sampleIndex struct {
	Name       string            `json:"name"`
	Definition json.RawMessage   `json:"definition"`
	Documents  map[string]string `json:"documents"` // as text, so that no tool formats them
}

func TestEveryFormatOpens(t *testing.T) {
	for version := 1; version <= format.Version; version++ {
		file := filepath.Join("testdata", fmt.Sprintf("format-%d.json", version))
		if _, err := os.Stat(file); err != nil && *writeSample && version == format.Version {
			recordSample(t, file)
		}
		s := newSite(t, "")
		stored := s.loadSample(file)
		s.run(0, "verify")
		s.run(0, "status").says("finished")
		s.run(0, "find", "--label", "Order", "--key", "uuid=edited").says("second")
		empty := testbed.Neo4j(t)
		s.set("COLDGRAPH_INTO_PASSWORD", empty.Password)
		s.run(0, "restore", "--all", "--yes", "--into", empty.URL)
		requireGraph(t, empty, stored.Graph)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	s := newSite(t, "")
	s.loadSample(filepath.Join("testdata", "format-1.json"))
	s.archive.Do("PUT", s.archive.Prefix+"-node-order/_mapping", fmt.Sprintf(`{"_meta": {"coldgraph_format": %d}}`, format.Version+1))
	for _, args := range [][]string{{"status"}, {"verify"}, {"export", "--all", "--out", t.TempDir()}} {
		s.run(1, args...).says(fmt.Sprintf("has format %d", format.Version+1), "upgrade coldgraph")
	}
}

func TestIndicesThatAnUpgradeRenamed(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, sampleSettings)
	const mark = "reindexed-v8-"
	for _, index := range s.loadSample(filepath.Join("testdata", "format-1.json")).Indices {
		s.archive.Do("PUT", index.Name+"/_block/write", "")
		s.archive.Do("POST", index.Name+"/_clone/"+mark+index.Name, `{"settings": {"index.blocks.write": null}, "aliases": `+cmp.Or(gjson.GetBytes(index.Definition, "aliases").Raw, "{}")+`}`)
		t.Cleanup(func() { s.archive.Do("DELETE", mark+index.Name, "") })
		s.archive.Do("POST", "_aliases", fmt.Sprintf(`{"actions": [{"remove_index": {"index": %q}}, {"add": {"index": %q, "alias": %[1]q}}]}`, index.Name, mark+index.Name))
	}
	source := s.use(testbed.Neo4j(t))
	source.Run("CREATE (:Order {at: 1600000000})")
	s.purge("--new-store", fmt.Sprint(source.Run("CALL db.info()")[0]["id"]))
	s.run(0, "verify")
	s.archives(3, 4)
	if indices := s.archive.Indices(); slices.ContainsFunc(indices, func(name string) bool { return !strings.HasPrefix(name, mark) }) {
		t.Errorf("indices were made anew: %v", indices)
	}
}

func (s *site) loadSample(file string) (stored sample) {
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal([]byte(strings.ReplaceAll(string(text), samplePrefix, s.archive.Prefix)), &stored)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	for _, index := range stored.Indices {
		s.archive.Do("PUT", index.Name, string(index.Definition))
		var bulk strings.Builder
		for id, source := range index.Documents {
			fmt.Fprintf(&bulk, "{\"create\": {\"_id\": %q}}\n%s\n", id, source)
		}
		if answer := s.archive.Do("POST", index.Name+"/_bulk?refresh=true", bulk.String()); gjson.GetBytes(answer, "errors").Bool() {
			s.t.Fatalf("%.1000s", answer)
		}
	}
	return stored
}

func recordSample(t *testing.T, file string) {
	s := newSite(t, sampleSettings)
	source := s.use(testbed.Neo4j(t))
	source.Run("CREATE CONSTRAINT customers FOR (c:Customer) REQUIRE c.number IS UNIQUE")
	source.Run(`CREATE (c:Customer {number: 1}), (bank:Bank), (c)-[:PAID {at: datetime('2021-10-31T02:30+01:00[Europe/Berlin]'), sum: 1.0}]->(bank),
		(c)-[:PLACED]->(o:Order:Urgent {uuid: 'edited', at: 1600000000, note: 'first'})-[:REPLACES {why: ['', 'a;b']}]->(o),
		(c)-[:PLACED]->(:Order {at: date('1969-07-20'), text: 'ü "\\\n', big: 9223372036854775807, zero: -0.0, nan: 0.0 / 0.0, yes: true, none: [],
			bytes: $bytes, clock: localtime('23:59:59.999999999'), time: time('12:00+05:45'), local: localdatetime('+10000-01-01T00:00'),
			offset: datetime('2020-01-01T00:00-03:30'), length: duration('P-1M2DT-3.5S'), place: point({latitude: 52.5, longitude: 13.4, height: 34})})`,
		map[string]any{"bytes": []byte{0, 255}})
	s.run(0, "archive")
	source.Run("MATCH (o {uuid: 'edited'}) SET o.note = 'second', o.at = 1610000000")
	s.purge()
	s.run(0, "restore", "--all", "--yes", "--hold", "0")
	recorded := sample{Graph: source.Fingerprint()}
	s.purge()

	for _, name := range s.archive.Indices() {
		s.archive.Count(name)
		index := sampleIndex{name, json.RawMessage(gjson.GetBytes(s.archive.Do("GET", name, ""), "*.{aliases,mappings}").Raw), map[string]string{}}
		for _, hit := range gjson.GetBytes(s.archive.Do("GET", name+"/_search?size=1000", ""), "hits.hits").Array() {
			index.Documents[hit.Get("_id").Str] = hit.Get("_source").Raw
		}
		recorded.Indices = append(recorded.Indices, index)
	}
	text, err := json.MarshalIndent(recorded, "", " ")
	if err == nil {
		err = os.WriteFile(file, []byte(strings.ReplaceAll(string(text), s.archive.Prefix, samplePrefix)+"\n"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
