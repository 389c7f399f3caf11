package e2e

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// The readers use nothing of the product's, so that it cannot agree with itself.

// readGraph returns what an application sees. A label or property that the application never wrote spoils the fact.
func readGraph(graph *testbed.Graph) (facts []fact) {
	for _, row := range graph.Run(`
		MATCH (e) WHERE NOT e:_Coldgraph AND NOT e:_ColdgraphPurged
		RETURN labels(e) AS names, properties(e) AS properties, '' AS from, '' AS to UNION ALL
		MATCH (a)-[e]->(b) RETURN [type(e)] AS names, properties(e) AS properties, a.uuid AS from, b.uuid AS to`) {
		f := fact{Name: fmt.Sprint(row["names"].([]any)...), From: row["from"].(string), To: row["to"].(string)}
		for key, value := range row["properties"].(map[string]any) {
			f.set(key, fmt.Sprint(value))
		}
		facts = append(facts, f)
	}
	return facts
}

func (f *fact) set(key, value string) {
	switch number, _ := strconv.ParseInt(value, 10, 64); key {
	case "uuid":
		f.UUID = value
	case "at":
		f.At = number
	case "version":
		f.Version = number
	default:
		f.Name += " with " + key
	}
}

// readExport returns what the CSV files in a folder hold.
func (s *soak) readExport(dir string) (facts []fact) {
	uuids := map[string]string{}
	files, _ := filepath.Glob(filepath.Join(dir, "*.csv")) // nodes come first
	for _, name := range files {
		text, err := os.ReadFile(name)
		s.must(err)
		rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		s.must(err)
		for _, row := range rows[1:] {
			var f fact
			var id string
			for i, heading := range rows[0] {
				switch key, role, _ := strings.Cut(heading, ":"); role {
				case "ID":
					id = row[i]
				case "START_ID":
					f.From = uuids[row[i]]
				case "END_ID":
					f.To = uuids[row[i]]
				case "LABEL", "TYPE":
					f.Name += strings.TrimSuffix(row[i], "\x1f_OutOfRange")
				default:
					f.set(key, row[i])
				}
			}
			uuids[id], facts = f.UUID, append(facts, f)
		}
	}
	return facts
}

// searchAll returns every document behind the archive's indices that match a pattern.
func searchAll[T any](s *soak, pattern string) (documents []T) {
	var answer struct {
		Hits struct {
			Hits []struct {
				Source T `json:"_source"`
			}
		}
	}
	s.archive.Do("POST", s.archive.Prefix+pattern+"/_refresh", "")
	s.must(json.Unmarshal(s.archive.Do("GET", s.archive.Prefix+pattern+"/_search?size=10000&allow_partial_search_results=false", ""), &answer))
	for _, hit := range answer.Hits.Hits {
		documents = append(documents, hit.Source)
	}
	return documents
}

// A storedFact is a document of the archive.
type storedFact struct {
	fact
	entity        string // "n" or "r", and its name
	run, revision int64
	stamp         string
}

// storedReceipt lists what one transaction deleted.
type storedReceipt struct {
	Run                  string
	Nodes, Relationships []string
}

func (r storedReceipt) entities() (entities []string) {
	for kind, refs := range map[string][]string{"n": r.Nodes, "r": r.Relationships} {
		for _, ref := range refs {
			entities = append(entities, kind+strings.Fields(ref)[0])
		}
	}
	return entities
}

// readArchive returns the versions, oldest first, and the receipts.
func (s *soak) readArchive() (versions []storedFact, receipts []storedReceipt) {
	uuids := map[string]string{}
	for _, d := range searchAll[struct {
		Stamp, Type, Start, End string
		Labels                  []string
		Properties              map[string]json.RawMessage
		Body                    json.RawMessage
		NodeIDs                 json.RawMessage `json:"node_ids"`
	}](s, "-*") {
		if d.NodeIDs != nil {
			receipts = append(receipts, storedReceipt{})
			s.must(json.Unmarshal(d.Body, &receipts[len(receipts)-1]))
		}
		if d.Stamp == "" {
			continue
		}
		v, stamp := storedFact{fact: fact{Name: d.Type + strings.Join(d.Labels, " "), From: d.Start, To: d.End}, stamp: d.Stamp}, strings.Fields(d.Stamp)
		for key, value := range d.Properties {
			v.set(key, strings.Trim(string(value), `"`))
		}
		_, err := fmt.Sscanf(stamp[2], "%d.%d", &v.run, &v.revision)
		s.must(err)
		if v.entity = "r" + stamp[0]; !v.isLink() {
			v.entity, uuids[stamp[0]] = "n"+stamp[0], v.UUID
		}
		versions = append(versions, v)
	}
	for i := range versions {
		v := &versions[i]
		v.From, v.To = cmp.Or(uuids[v.From], v.From), cmp.Or(uuids[v.To], v.To)
	}
	slices.SortFunc(versions, func(a, b storedFact) int {
		return cmp.Or(cmp.Compare(a.run, b.run), cmp.Compare(a.revision, b.revision))
	})
	return versions, receipts
}
