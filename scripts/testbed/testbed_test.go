package testbed

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFingerprintTellsNearValuesApart(t *testing.T) {
	g := Neo4j(t)
	g.FillAwkward()
	g.Run("MATCH (n) WHERE NOT n:Value DETACH DELETE n")
	g.Run("MATCH (n)-[r]->() DELETE r REMOVE n.at, n.name")
	lines := g.Fingerprint()
	got := len(slices.Compact(slices.Clone(lines)))
	want := len(awkwardValues) + len(awkwardExpressions)
	if got != want {
		t.Errorf("%d different lines for %d different values:\n%s", got, want, strings.Join(lines, "\n"))
	}
}

func TestFingerprintIgnoresIDsAndSeesEnds(t *testing.T) {
	g := Neo4j(t)
	g.Run("CREATE (:A {n: 1})-[:R]->(:A {n: 2})")
	first := g.Fingerprint()
	g.Wipe()
	g.Run("CREATE (b:A {n: 2}), (a:A {n: 1}), (a)-[:R]->(b)")
	if diff := cmp.Diff(first, g.Fingerprint()); diff != "" {
		t.Errorf("the same graph differs:\n%s", diff)
	}
	g.Run("MATCH (a)-[r]->(b) DELETE r CREATE (b)-[:R]->(a)")
	if slices.Equal(first, g.Fingerprint()) {
		t.Error("a reversed relationship went unseen")
	}
}

// A fingerprint from Neo4j 4.4 must compare with one from a server that has valueType.
func TestWireTypesAgreeWithValueType(t *testing.T) {
	g := Neo4j(t)
	g.FillAwkward()
	for _, row := range g.Run("MATCH (n:Value) RETURN n.name AS name, n.value AS value, valueType(n.value) AS type") {
		if got, want := typeName(row["value"], nil), typeName(row["value"], row["type"]); got != want {
			t.Errorf("%s: %s on the wire, %s by valueType", row["name"], got, want)
		}
	}
}

func TestNorthwindIsWholeAndWiped(t *testing.T) {
	size := func(g *Graph) []int64 {
		return []int64{
			g.Int("MATCH (n) RETURN count(n)"),
			g.Int("MATCH ()-[r]->() RETURN count(r)"),
			int64(len(g.Run("SHOW INDEXES WHERE type <> 'LOOKUP'"))),
		}
	}
	if got, want := size(Northwind(t)), []int64{1035, 3139, 5}; !slices.Equal(got, want) {
		t.Errorf("nodes, relationships and indexes are %v, want %v", got, want)
	}
	if got := size(Neo4j(t)); slices.Max(got) != 0 {
		t.Errorf("the next user finds %v", got)
	}
}

func TestArchiveIsRemovedAfterItsTest(t *testing.T) {
	observer := Elasticsearch(t)
	t.Run("user", func(t *testing.T) {
		a := Elasticsearch(t)
		observer.Prefix = a.Prefix
		a.Do(http.MethodPut, a.Prefix+"-x/_doc/1", "{}")
		if got := a.Count(a.Prefix + "-x"); got != 1 || len(observer.Indices()) != 1 {
			t.Errorf("%d documents in %v, want 1", got, observer.Indices())
		}
	})
	if left := observer.Indices(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestProxyCutsAndRefuses(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	p := Proxy(t, server.Listener.Addr().String())
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", p.Addr)
		check(t, "dial", err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	answers := func(conn net.Conn) bool {
		_, _ = io.WriteString(conn, "HEAD / HTTP/1.1\r\nHost: test\r\n\r\n")
		_, err := conn.Read(make([]byte, 1024))
		return err == nil
	}

	open := dial()
	got := []bool{answers(open)}
	p.Refuse(true)
	got = append(got, answers(dial()), answers(open))
	p.Cut()
	p.Refuse(false)
	got = append(got, answers(open), answers(dial()))
	if want := []bool{true, false, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("answered %v, want %v", got, want)
	}
}
