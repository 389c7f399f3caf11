package oracle

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

type properties = map[string]any

// A content is all that a node or a relationship has of its own. It is never changed in place.
type content struct {
	names      []string // a node's sorted labels, or a relationship's type
	properties properties
}

// String is equal for equal contents, and only for those.
func (c content) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(c.properties)) {
		pairs = append(pairs, key+": "+literal(c.properties[key]))
	}
	return c.pattern() + " {" + strings.Join(pairs, ", ") + "}"
}

// pattern is the labels or the type as Cypher has them.
func (c content) pattern() string {
	if len(c.names) == 0 {
		return ""
	}
	return ":" + strings.Join(c.names, ":")
}

func (c content) has(name string) bool { return slices.Contains(c.names, name) }

func (c content) withLabel(label string) content {
	return content{slices.Sorted(slices.Values(append([]string{label}, c.names...))), c.properties}
}

func literal(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value)
	case int, int64:
		return fmt.Sprint(value)
	case dbtype.Date:
		return "date(" + value.Time().Format(time.DateOnly) + ")"
	case time.Time:
		return "datetime(" + value.Format(time.RFC3339Nano) + ")"
	}
	return fmt.Sprintf("%T(%v)", value, value)
}

// A Graph is the contents of nodes and relationships, and how they are attached.
type Graph struct {
	nodes, relationships []*element
}

// An element is a node or a relationship of a Graph.
type element struct {
	content
	start, end *element // of a relationship
	id         int64    // in a graph that was read from Neo4j
	entity     *entity  // in a graph that the model made
}

// Size counts the nodes and the relationships.
func (g Graph) Size() string {
	return fmt.Sprintf("%d nodes and %d relationships", len(g.nodes), len(g.relationships))
}

func (e *element) describe() string {
	if e.start == nil {
		return "(" + e.String() + ")"
	}
	return e.start.describe() + "-[" + e.String() + "]->" + e.end.describe()
}

// outline is a node's content, or a relationship's with those of its ends that have a time of their own and are in the
// range. Of other ends it has the first label, so it is the same whichever version of the context is shown.
func (e *element) outline() string {
	if e.start == nil {
		return e.describe()
	}
	end := func(node *element) string {
		if node.properties["at"] == nil || node.has(outOfRange) {
			return fmt.Sprint(node.names[:min(1, len(node.names))])
		}
		return node.describe()
	}
	return end(e.start) + "-[" + e.String() + "]->" + end(e.end)
}

// ReadSource reads all of a database but coldgraph's marker.
func ReadSource(source *testbed.Graph) (g Graph) {
	nodes := map[int64]*element{}
	for _, row := range source.Run("MATCH (n) WHERE NOT n:_Coldgraph RETURN n, id(n) AS id") {
		n := row["n"].(dbtype.Node)
		slices.Sort(n.Labels)
		node := &element{content: content{n.Labels, n.Props}, id: row["id"].(int64)}
		nodes[node.id] = node
		g.nodes = append(g.nodes, node)
	}
	for _, row := range source.Run("MATCH (a)-[r]->(b) RETURN r, id(r) AS id, id(a) AS start, id(b) AS end") {
		r := row["r"].(dbtype.Relationship)
		g.relationships = append(g.relationships, &element{
			content: content{[]string{r.Type}, r.Props},
			start:   nodes[row["start"].(int64)],
			end:     nodes[row["end"].(int64)],
			id:      row["id"].(int64),
		})
	}
	return g
}

// An Export is what a folder of `coldgraph export` holds.
type Export struct {
	Graph
	Warnings     []string
	LinksLeftOut int `json:"links_left_out"`
}

// Warning returns the warning that has a phrase, or else "".
func (e Export) Warning(phrase string) string {
	for _, warning := range e.Warnings {
		if strings.Contains(warning, phrase) {
			return warning
		}
	}
	return ""
}

// ReadExport reads a folder whose values are all texts, integers, dates and datetimes.
func ReadExport(t testing.TB, dir string) Export {
	t.Helper()
	var manifest struct {
		Export
		Patched           int
		NodeFiles         [][]string `json:"node_files"`
		RelationshipFiles [][]string `json:"relationship_files"`
	}
	text, err := os.ReadFile(filepath.Join(dir, "manifest.json"))
	must(t, err)
	must(t, json.Unmarshal(text, &manifest))
	if manifest.Patched > 0 {
		t.Fatalf("the CSV files lack a part of %d entities", manifest.Patched)
	}
	export := manifest.Export
	nodes := map[string]*element{} // by their id in the files
	for _, files := range manifest.NodeFiles {
		export.nodes = append(export.nodes, readElements(t, dir, files, nodes)...)
	}
	for _, files := range manifest.RelationshipFiles {
		export.relationships = append(export.relationships, readElements(t, dir, files, nodes)...)
	}
	return export
}

// readElements reads files that share the header with which the first begins.
func readElements(t testing.TB, dir string, files []string, nodes map[string]*element) (elements []*element) {
	t.Helper()
	var rows [][]string
	for _, name := range files {
		text, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		reader := csv.NewReader(strings.NewReader(string(text)))
		reader.FieldsPerRecord = -1
		more, err := reader.ReadAll()
		must(t, err)
		rows = append(rows, more...)
	}
	for _, row := range rows[1:] {
		e := &element{content: content{properties: properties{}}}
		for i, cell := range row {
			if cell != "" {
				must(t, e.readCell(rows[0][i], cell, nodes))
			}
		}
		elements = append(elements, e)
	}
	return elements
}

func (e *element) readCell(heading, cell string, nodes map[string]*element) (err error) {
	key, columnType, _ := strings.Cut(heading, ":")
	switch columnType {
	case "ID":
		nodes[cell] = e
	case "START_ID":
		e.start = nodes[cell]
	case "END_ID":
		e.end = nodes[cell]
	case "LABEL", "TYPE":
		e.names = slices.Sorted(strings.SplitSeq(cell, "\x1f"))
	case "string":
		e.properties[key] = cell
	case "long":
		e.properties[key], err = strconv.ParseInt(cell, 10, 64)
	case "datetime":
		e.properties[key], err = time.Parse(time.RFC3339, cell)
	case "date":
		var day time.Time
		day, err = time.Parse(time.DateOnly, cell)
		e.properties[key] = dbtype.Date(day)
	default:
		err = fmt.Errorf("the column %s has a type that the test never writes", heading)
	}
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
