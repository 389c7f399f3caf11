package testbed

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recording is a graph as plain values. Replaying it takes a second; loading a dump needs a server of its own.
type recording struct {
	Nodes         map[string][]map[string]any // by their labels in Cypher; rows of id and properties
	Relationships map[string][]map[string]any // by their type in Cypher; rows of from, to and properties
	Schema        []string
}

// Northwind returns the shared source, as Neo4j does, filled with Neo4j's public Northwind example and its indexes and
// constraints. The test is skipped if the dump is not at ../shared/graphs/northwind.dump.
func Northwind(t testing.TB) *Graph {
	t.Helper()
	dump := filepath.Join(repositoryRoot(), "..", "shared", "graphs", "northwind.dump")
	info, err := os.Stat(dump)
	if err != nil {
		skip(t, "needs the Northwind dump: "+err.Error())
	}
	g := Neo4j(t)

	folder, err := os.UserCacheDir()
	check(t, "find the cache", err)
	cached := filepath.Join(folder, "coldgraph-dev", fmt.Sprintf("northwind-%d.gob", info.Size()))
	gob.Register(map[string]any{})
	var northwind recording
	data, err := os.ReadFile(cached)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&northwind)
	}
	if err != nil {
		northwind = record(loadDump(t, dump))
		var encoded bytes.Buffer
		check(t, "encode Northwind", gob.NewEncoder(&encoded).Encode(northwind))
		check(t, "create the cache", os.MkdirAll(filepath.Dir(cached), 0o750))
		check(t, "cache Northwind", os.WriteFile(cached, encoded.Bytes(), 0o600))
	}
	northwind.replay(g)
	return g
}

func loadDump(t testing.TB, dump string) *Graph {
	t.Helper()
	const load = "neo4j-admin database load neo4j --from-stdin </tmp/graph.dump"
	g := createNeo4j(t, nil, "sh", "-c", load+thenStartNeo4j)
	g.docker("cp", dump, g.Container+":/tmp/graph.dump")
	g.boot("start")
	return g
}

func record(g *Graph) recording {
	g.t.Helper()
	r := recording{Nodes: map[string][]map[string]any{}, Relationships: map[string][]map[string]any{}}
	for _, row := range g.Run("MATCH (n) RETURN labels(n) AS labels, id(n) AS id, properties(n) AS properties") {
		labels := prefixEach(":", row["labels"], "")
		delete(row, "labels")
		r.Nodes[labels] = append(r.Nodes[labels], row)
	}
	const relationships = "MATCH (a)-[r]->(b) " +
		"RETURN type(r) AS type, id(a) AS from, id(b) AS to, properties(r) AS properties"
	for _, row := range g.Run(relationships) {
		kind := quote(row["type"])
		r.Relationships[kind] = append(r.Relationships[kind], row)
	}
	// The server's own createStatement is not understood by every other version.
	for _, row := range g.Run("SHOW INDEXES WHERE type <> 'LOOKUP'") {
		if row["type"] != "RANGE" || row["entityType"] != "NODE" {
			g.t.Fatalf("cannot record the index %v", row)
		}
		statement := "CREATE INDEX %s FOR (n%s) ON (%s)"
		if row["owningConstraint"] != nil {
			statement = "CREATE CONSTRAINT %s FOR (n%s) REQUIRE (%s) IS UNIQUE"
		}
		labels := prefixEach(":", row["labelsOrTypes"], "")
		properties := prefixEach("n.", row["properties"], ", ")
		r.Schema = append(r.Schema, fmt.Sprintf(statement, quote(row["name"]), labels, properties))
	}
	return r
}

// prefixEach quotes each of a list of names, puts prefix before it, and joins them.
func prefixEach(prefix string, names any, separator string) string {
	quoted := texts(names)
	for i, name := range quoted {
		quoted[i] = prefix + quote(name)
	}
	return strings.Join(quoted, separator)
}

func (r recording) replay(g *Graph) {
	g.t.Helper()
	ids := map[string]any{}
	for labels, rows := range r.Nodes {
		create := "UNWIND $rows AS row CREATE (n" + labels + ") SET n = row.properties " +
			"RETURN row.id AS old, id(n) AS new"
		for _, row := range g.Run(create, map[string]any{"rows": rows}) {
			ids[fmt.Sprint(row["old"])] = row["new"]
		}
	}
	for kind, rows := range r.Relationships {
		g.Run(`UNWIND $rows AS row
			MATCH (a) WHERE id(a) = $ids[toString(row.from)]
			MATCH (b) WHERE id(b) = $ids[toString(row.to)]
			CREATE (a)-[r:`+kind+`]->(b) SET r = row.properties`, map[string]any{"rows": rows, "ids": ids})
	}
	for _, statement := range r.Schema {
		g.Run(statement)
	}
	g.Run("CALL db.awaitIndexes(120)")
}
