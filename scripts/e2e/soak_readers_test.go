package e2e

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// These readers use none of the product's code, so that a bug in it cannot hide itself.

// readGraph returns what an application sees. A label or property that the application never wrote changes the state's
// name, so that it equals no state in the model.
func readGraph(graph *testbed.Graph) (states []entityState) {
	rows := graph.Run(`
		MATCH (e) WHERE NOT e:_Coldgraph AND NOT e:_ColdgraphPurged
		RETURN labels(e) AS names, properties(e) AS properties, '' AS from, '' AS to UNION ALL
		MATCH (a)-[e]->(b) RETURN [type(e)] AS names, properties(e) AS properties, a.uuid AS from, b.uuid AS to`)
	for _, row := range rows {
		state := entityState{
			Name: fmt.Sprint(row["names"].([]any)...),
			From: row["from"].(string),
			To:   row["to"].(string),
		}
		for key, value := range row["properties"].(map[string]any) {
			state.setProperty(key, fmt.Sprint(value))
		}
		states = append(states, state)
	}
	return states
}

func (e *entityState) setProperty(key, value string) {
	number, _ := strconv.ParseInt(value, 10, 64)
	switch key {
	case "uuid":
		e.UUID = value
	case "at":
		e.At = number
	case "version":
		e.Version = number
	case "serial", "code":
	default:
		e.Name += " with " + key
	}
}

// readExport returns what the CSV files in a folder hold.
func (s *soak) readExport(dir string) (states []entityState) {
	uuids := map[string]string{}                           // by the id in the files
	files, _ := filepath.Glob(filepath.Join(dir, "*.csv")) // nodes come first
	for _, name := range files {
		rows, err := csv.NewReader(strings.NewReader(readFile(s.t, name))).ReadAll()
		must(s.t, err)
		for _, row := range rows[1:] {
			id, state := parseExportRow(rows[0], row, uuids)
			uuids[id] = state.UUID
			states = append(states, state)
		}
	}
	return states
}

// parseExportRow looks up a relationship's ends in uuids. Only a node has an id.
func parseExportRow(headings, row []string, uuids map[string]string) (id string, state entityState) {
	for i, heading := range headings {
		key, role, _ := strings.Cut(heading, ":")
		switch role {
		case "ID":
			id = row[i]
		case "START_ID":
			state.From = uuids[row[i]]
		case "END_ID":
			state.To = uuids[row[i]]
		case "LABEL", "TYPE":
			state.Name += strings.TrimSuffix(row[i], "\x1f_OutOfRange")
		default:
			state.setProperty(key, row[i])
		}
	}
	return id, state
}

// searchAll returns every document of the archive's indices that match a pattern.
func searchAll[T any](s *soak, pattern string) (documents []T) {
	var answer struct {
		Hits struct {
			Hits []struct {
				Source T `json:"_source"`
			}
		}
	}
	indices := s.archive.Prefix + pattern
	s.archive.Do("POST", indices+"/_refresh", "")
	body := s.archive.Do("GET", indices+"/_search?size=10000&allow_partial_search_results=false", "")
	must(s.t, json.Unmarshal(body, &answer))
	for _, hit := range answer.Hits.Hits {
		documents = append(documents, hit.Source)
	}
	return documents
}

// A rawDocument has the fields of both a version and a deletion receipt.
type rawDocument struct {
	Header           string `json:"stamp"` // only in a version
	ID               json.Number
	Type, Start, End string
	Ending           string
	Labels           []string
	Properties       map[string]json.RawMessage

	NodeIDs json.RawMessage `json:"node_ids"` // only in a receipt
	Body    json.RawMessage
}

// A storedVersion is one version of a node or a relationship in the archive.
type storedVersion struct {
	entityState
	entity        string // "n" or "r", followed by the archive's name for the entity
	run, revision int64
	id            string // the Neo4j id under which it was read
	ending        string
	header        string // for the log
}

// A storedReceipt lists what one transaction deleted.
type storedReceipt struct {
	Run                  string
	Nodes, Relationships []string
	RemovedNodes         int `json:"removed_nodes"`
	RemovedRelationships int `json:"removed_relationships"`
}

// count includes what an erasure or an expiry has taken out of the lists.
func (r storedReceipt) count() int {
	return len(r.Nodes) + len(r.Relationships) + r.RemovedNodes + r.RemovedRelationships
}

// lists reports whether the receipt has this very version.
func (r storedReceipt) lists(v storedVersion) bool {
	refs := r.Nodes
	if v.isRelationship() {
		refs = r.Relationships
	}
	return slices.Contains(refs, fmt.Sprintf("%s %s %d.%d", v.entity[1:], v.id, v.run, v.revision))
}

// entities returns names as in storedVersion.entity.
func (r storedReceipt) entities() (entities []string) {
	for kind, refs := range map[string][]string{"n": r.Nodes, "r": r.Relationships} {
		for _, ref := range refs {
			entities = append(entities, kind+strings.Fields(ref)[0])
		}
	}
	return entities
}

// readArchive returns the versions, oldest first, and the receipts.
func (s *soak) readArchive() (versions []storedVersion, receipts []storedReceipt) {
	for _, document := range searchAll[rawDocument](s, "-*") {
		if document.NodeIDs != nil {
			var receipt storedReceipt
			must(s.t, json.Unmarshal(document.Body, &receipt))
			receipts = append(receipts, receipt)
		}
		if document.Header == "" {
			continue
		}
		name, version := s.parseVersion(document)
		if !version.isRelationship() {
			s.nodeUUIDs[name] = version.UUID
		}
		versions = append(versions, version)
	}
	for i := range versions {
		v := &versions[i]
		v.From = cmp.Or(s.nodeUUIDs[v.From], v.From)
		v.To = cmp.Or(s.nodeUUIDs[v.To], v.To)
	}
	slices.SortFunc(versions, func(a, b storedVersion) int {
		return cmp.Or(cmp.Compare(a.run, b.run), cmp.Compare(a.revision, b.revision))
	})
	return versions, receipts
}

// parseVersion also returns the archive's name for the entity. A relationship's ends are such names, not yet uuids.
func (s *soak) parseVersion(document rawDocument) (name string, version storedVersion) {
	version.header = strings.Join([]string{document.Header, document.Start, document.End, document.Ending}, " ")
	version.Name = document.Type + strings.Join(document.Labels, " ")
	version.id = document.ID.String()
	version.ending = document.Ending
	version.From = document.Start
	version.To = document.End
	for key, value := range document.Properties {
		version.setProperty(key, strings.Trim(string(value), `"`))
	}
	fields := strings.Fields(document.Header)
	name = fields[0]
	_, err := fmt.Sscanf(fields[2], "%d.%d", &version.run, &version.revision)
	must(s.t, err)
	if version.isRelationship() {
		version.entity = "r" + name
	} else {
		version.entity = "n" + name
	}
	return name, version
}
