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
	sampleSettings = "archive: {before: 2023, max_delete_percent: 100, " +
		"rules: [{label: Order, time: at}, {type: PAID, time: at}]}"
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
		s.run(exitOK, "verify")
		s.run(exitOK, "verify", "--sample", "50%")
		s.run(exitOK, "status").says("finished")
		s.run(exitOK, "find", "--label", "Order", "--key", "uuid=edited").says("second")
		empty := testbed.Neo4j(t)
		s.setEnv("COLDGRAPH_INTO_PASSWORD", empty.Password)
		s.run(exitOK, "restore", "--all", "--yes", "--into", empty.URL)
		requireGraph(t, empty, stored.Graph)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	s := newSite(t, "")
	s.loadSample(filepath.Join("testdata", "format-1.json"))
	newer := fmt.Sprintf(`{"_meta": {"coldgraph_format": %d}}`, format.Version+1)
	s.archive.Do("PUT", s.archive.Prefix+"-node-order/_mapping", newer)
	for _, args := range [][]string{{"status"}, {"verify"}, {"export", "--all", "--out", t.TempDir()}} {
		s.run(exitFailed, args...).says(fmt.Sprintf("has format %d", format.Version+1), "upgrade coldgraph")
	}
}

func TestIndicesThatAnUpgradeRenamed(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, sampleSettings)
	const mark = "reindexed-v8-"
	for _, index := range s.loadSample(filepath.Join("testdata", "format-1.json")).Indices {
		renamed := mark + index.Name
		aliases := cmp.Or(gjson.GetBytes(index.Definition, "aliases").Raw, "{}")
		s.archive.Do("PUT", index.Name+"/_block/write", "")
		s.archive.Do("POST", index.Name+"/_clone/"+renamed,
			`{"settings": {"index.blocks.write": null}, "aliases": `+aliases+`}`)
		t.Cleanup(func() { s.archive.Do("DELETE", renamed, "") })
		const replaceByAlias = `{"actions": [{"remove_index": {"index": %q}}, {"add": {"index": %q, "alias": %[1]q}}]}`
		s.archive.Do("POST", "_aliases", fmt.Sprintf(replaceByAlias, index.Name, renamed))
	}
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE (:Order {at: 1600000000})")
	s.purge("--new-store", storeID(source))
	s.run(exitOK, "verify")
	s.requireArchived(3, 4)
	accessLog := format.Names(s.archive.Prefix).AccessLog() // Format 1 had none.
	isNew := func(name string) bool { return !strings.HasPrefix(name, mark) && name != accessLog }
	if indices := s.archive.Indices(); slices.ContainsFunc(indices, isNew) {
		t.Errorf("indices were made anew: %v", indices)
	}
}

// loadSample fills the site's archive from a sample's file.
func (s *site) loadSample(file string) (stored sample) {
	text := strings.ReplaceAll(readFile(s.t, file), samplePrefix, s.archive.Prefix)
	must(s.t, json.Unmarshal([]byte(text), &stored))
	for _, index := range stored.Indices {
		s.archive.Do("PUT", index.Name, string(index.Definition))
		var bulk strings.Builder
		for id, source := range index.Documents {
			fmt.Fprintf(&bulk, "{\"create\": {\"_id\": %q}}\n%s\n", id, source)
		}
		answer := s.archive.Do("POST", index.Name+"/_bulk?refresh=true", bulk.String())
		if gjson.GetBytes(answer, "errors").Bool() {
			s.t.Fatalf("%.1000s", answer)
		}
	}
	return stored
}

func recordSample(t *testing.T, file string) {
	s := newSite(t, sampleSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE CONSTRAINT customers FOR (c:Customer) REQUIRE c.number IS UNIQUE")
	source.Run(`CREATE (c:Customer {number: 1}), (bank:Bank),
		(c)-[:PAID {at: datetime('2021-10-31T02:30+01:00[Europe/Berlin]'), sum: 1.0}]->(bank),
		(c)-[:PLACED]->(o:Order:Urgent {uuid: 'edited', at: 1600000000,
			note: 'first'})-[:REPLACES {why: ['', 'a;b']}]->(o),
		(c)-[:PLACED]->(:Order {at: date('1969-07-20'), text: 'ü "\\\n', big: 9223372036854775807,
			zero: -0.0, nan: 0.0 / 0.0, yes: true, none: [], bytes: $bytes,
			clock: localtime('23:59:59.999999999'), time: time('12:00+05:45'),
			local: localdatetime('+10000-01-01T00:00'), offset: datetime('2020-01-01T00:00-03:30'),
			length: duration('P-1M2DT-3.5S'), place: point({latitude: 52.5, longitude: 13.4, height: 34})})`,
		map[string]any{"bytes": []byte{0, 255}})
	source.Run(`MATCH (c:Customer), (o {uuid: 'edited'})
		CREATE (c)-[:LIVES_IN]->(:Country {code: 'DE'}), (o)-[:MISTAKEN]->(c)`)
	s.run(exitOK, "archive")
	source.Run("MATCH ()-[r:MISTAKEN]->() DELETE r")
	source.Run("MATCH (o {uuid: 'edited'}) SET o.note = 'second', o.at = 1610000000")
	s.purge()
	s.run(exitOK, "restore", "--all", "--yes", "--hold", "0")
	recorded := sample{Graph: source.Fingerprint()}
	s.purge()
	s.saveSample(file, recorded)
}

// saveSample adds the site's archive to a sample, and writes that to a file.
func (s *site) saveSample(file string, recorded sample) {
	for _, name := range s.archive.Indices() {
		definition := gjson.GetBytes(s.archive.Do("GET", name, ""), "*.{aliases,mappings}").Raw
		index := sampleIndex{Name: name, Definition: json.RawMessage(definition), Documents: map[string]string{}}
		for _, hit := range s.hits(name) {
			index.Documents[hit.Get("_id").Str] = hit.Get("_source").Raw
		}
		recorded.Indices = append(recorded.Indices, index)
	}
	text, err := json.MarshalIndent(recorded, "", " ")
	must(s.t, err)
	portable := strings.ReplaceAll(string(text), s.archive.Prefix, samplePrefix)
	must(s.t, os.WriteFile(file, []byte(portable+"\n"), 0o600))
}
