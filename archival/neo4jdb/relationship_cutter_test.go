package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// fillUneven makes 300 nodes with gaps between their ids. A few have hundreds of relationships, two of them next to
// each other and one last; others have a few or none. Some are loops, and some are parallel.
func fillUneven(graph *testbed.Graph) {
	graph.Run(`UNWIND range(0, 329) AS i CREATE (n:Node {i: i}) WITH n ORDER BY id(n) WITH collect(n) AS nodes
		UNWIND range(0, 329) AS i
		UNWIND range(1, CASE WHEN i IN [0, 100, 101, 329] THEN 700 WHEN i % 3 = 0 THEN 0 ELSE i % 7 END) AS k
		WITH nodes[i] AS a, nodes[(i + (k - 1) * k * 13) % 330] AS b, k ORDER BY k
		CREATE (a)-[:T {k: k}]->(b)`)
	graph.Run("MATCH (n:Node) WHERE 200 <= n.i < 230 DETACH DELETE n")
}

// inBothFormats runs a test on one graph, with the server's own relationship ids and with those of the block format.
func inBothFormats(t *testing.T, graph *testbed.Graph, test func(*testing.T, *testbed.Graph)) {
	t.Helper()
	t.Run("own ids", func(t *testing.T) { test(t, graph) })
	t.Run("block ids", func(t *testing.T) { test(t, graph.WithBlockIDs()) })
}

func placesOf(graph *testbed.Graph, cypher string) (places []Cursor) {
	for _, row := range graph.Run(cypher) {
		places = append(places, Cursor{Node: as[int64](row["node"]), Relationship: as[int64](row["id"])})
	}
	slices.SortFunc(places, Cursor.Compare)
	return places
}

func shortenLists(t *testing.T) {
	t.Helper()
	usual := maxListed
	maxListed = 200
	t.Cleanup(func() { maxListed = usual })
}

func TestEachRelationshipIsInOneWindow(t *testing.T) {
	const size = 150
	shortenLists(t)
	source := testbed.Neo4j(t)
	fillUneven(source)
	inBothFormats(t, source, func(t *testing.T, graph *testbed.Graph) {
		db := connectTo(t, graph)
		want := placesOf(graph, "MATCH (a)-[r]->() RETURN id(a) AS node, id(r) AS id")
		limit, err := db.NodeIDLimit(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, resumeEachTime := range []bool{false, true} {
			db.packingOff.Store(resumeEachTime) // so that both forms of each statement run
			var got []Cursor
			var cursor Cursor
			for windows := db.RelationshipWindows(cursor, limit); !windows.Done(); {
				window, err := windows.Next(t.Context(), size)
				if err != nil {
					t.Fatal(err)
				}
				found := placesIn(t, db, window)
				if window.From != cursor || len(found) > size || len(found) != int(window.Size) {
					t.Fatalf("after %v, the window from %v has %d of %d", cursor, window.From, len(found), window.Size)
				}
				got = append(got, found...)
				cursor = window.To
				if resumeEachTime {
					windows = db.RelationshipWindows(cursor, limit)
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("resumed %v (-want +got):\n%.2000s", resumeEachTime, diff)
			}
		}
	})
}

// placesIn reads a window, and requires each relationship to lie within it.
func placesIn(t *testing.T, db *Database, window Window) (places []Cursor) {
	t.Helper()
	query := relationshipQuery{columns: "id(a), id(r)"}
	err := db.readRelationshipsIn(t.Context(), db.read, window, query, func(row []any) error {
		place := Cursor{Node: as[int64](row[0]), Relationship: as[int64](row[1])}
		if place.Compare(window.From) < 0 || place.Compare(window.To) >= 0 {
			t.Errorf("%v is not from %v up to %v", place, window.From, window.To)
		}
		places = append(places, place)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(places, Cursor.Compare)
	return places
}

func TestAWindowCostsByItsSizeAndNotByTheDegree(t *testing.T) {
	const (
		size          = 100
		maxHitsForOne = 30
	)
	graph := testbed.Neo4j(t)
	// The other nodes make the average degree small, by which the planner goes.
	graph.Run(`CREATE (a:Start), (b:Start), (b)-[:T]->(a)
		FOREACH (i IN range(1, 3000) | CREATE (a)-[:T]->())`)
	graph.Run("CALL db.clearQueryCaches()")
	db := connectTo(t, graph)
	var hits int64
	profile := func(ctx context.Context, cypher string, values parameters, _ rowVisitor) error {
		result, err := neo4j.ExecuteQuery(ctx, db.driver, "PROFILE "+cypher, values, neo4j.EagerResultTransformer)
		if err == nil {
			hits = hitsOf(result.Summary.Profile())
		}
		return err
	}
	for _, node := range graph.Run("MATCH (n:Start) RETURN id(n) AS id") {
		id := as[int64](node["id"])
		window, err := db.RelationshipWindows(Cursor{Node: id}, id+1).Next(t.Context(), size)
		if err == nil {
			err = db.readRelationshipsIn(t.Context(), profile, window, relationshipQuery{columns: "type(r)"}, nil)
		}
		if err != nil || hits == 0 || hits > maxHitsForOne*window.Size {
			t.Errorf("%d relationships took %d hits of the store: %v", window.Size, hits, err)
		}
	}
}

// Time passes between finding the relationships of a window and reading them. A stream makes the server wait there.
func TestARelationshipThatIsDeletedMeanwhileIsLeftOut(t *testing.T) {
	const count = 2 * recordsPerFetch
	graph := testbed.Neo4j(t)
	graph.Run("CREATE (a), (b) FOREACH (i IN range(1, $count) | CREATE (a)-[:T {v: i}]->(b))",
		map[string]any{"count": count})
	start := graph.Int("MATCH (a)-->() RETURN max(id(a))")
	db := connectTo(t, graph)
	window, err := db.RelationshipWindows(Cursor{Node: start}, start+1).Next(t.Context(), count)
	if err != nil {
		t.Fatal(err)
	}
	db.packingOff.Store(true)
	query := relationshipQuery{columns: "type(r), properties(r)"}
	rows := 0
	err = db.readRelationshipsIn(t.Context(), db.stream, window, query, func(row []any) error {
		rows++
		if rows == 1 {
			graph.Run("MATCH ()-[r]->() DELETE r")
		}
		if live := relationshipFrom(row[0], row[1]); live.Type != "T" || len(live.Properties) != 1 {
			return fmt.Errorf("row %d is %+v", rows, live)
		}
		return nil
	})
	if err != nil || rows == count {
		t.Errorf("after %d rows: %v", rows, err)
	}
}

func hitsOf(plan neo4j.ProfiledPlan) int64 {
	hits := plan.DbHits()
	for _, child := range plan.Children() {
		hits += hitsOf(child)
	}
	return hits
}

// The order in which the server finds a node's relationships changes with each write.
func TestPagesResumeAfterTheNodeHasChanged(t *testing.T) {
	shortenLists(t)
	source := testbed.Neo4j(t)
	fillUneven(source)
	inBothFormats(t, source, func(t *testing.T, graph *testbed.Graph) {
		db := connectTo(t, graph)
		const around = "MATCH (n:Node {i: 100})-[r]-() WITH DISTINCT n, r "
		before := placesOf(graph, around+"RETURN id(n) AS node, id(r) AS id")
		cursor := Cursor{Node: before[0].Node}
		seen := map[int64]int{}
		for pages := 0; cursor.Node == before[0].Node; pages++ {
			paging := db.RelationshipsAround(cursor, int64(len(before)))
			ids, err := paging.Next(t.Context(), 100)
			if err != nil || len(paging.listed) > 2*int(maxListed) || pages > len(before) {
				t.Fatalf("page %d: %v, with %d more ids in memory", pages, err, len(paging.listed))
			}
			for _, id := range ids {
				seen[id]++
			}
			cursor = paging.Cursor()
			graph.Run(around + "WITH r WHERE r.k IS NOT NULL WITH r LIMIT 5 DELETE r")
			graph.Run("MATCH (n:Node {i: 100}) CREATE (n)-[:NEW]->(n)")
		}
		for _, lasting := range placesOf(graph, around+"WHERE r.k IS NOT NULL RETURN id(n) AS node, id(r) AS id") {
			if seen[lasting.Relationship] != 1 {
				t.Errorf("%v came %d times", lasting, seen[lasting.Relationship])
			}
		}
	})
}

func TestAHugeNodeIsListedInRanges(t *testing.T) {
	const degree = 20_000
	defer func(usual int64) { maxListed = usual }(maxListed)
	maxListed = degree / 4
	source := testbed.Neo4j(t)
	node := source.Int("CREATE (a), (b) FOREACH (i IN range(1, $degree) | CREATE (a)-[:T]->(b)) RETURN id(a)",
		map[string]any{"degree": degree})
	inBothFormats(t, source, func(t *testing.T, graph *testbed.Graph) {
		total := 0
		for pages := connectTo(t, graph).RelationshipsAround(Cursor{Node: node}, degree); !pages.Done(); {
			wholeRange, err := pages.Next(t.Context(), degree)
			if err != nil || len(wholeRange) > int(maxListed)*3/2 {
				t.Fatalf("a range has %d ids: %v", len(wholeRange), err)
			}
			total += len(wholeRange)
		}
		if total != degree {
			t.Errorf("got %d ids", total)
		}
	})
}

func TestTheChecksumDoesNotDependOnRelationshipIDs(t *testing.T) {
	source := testbed.Neo4j(t)
	fillUneven(source)
	source.Run("MATCH (n:Node {i: 7}) UNWIND range(1, $count) AS k CREATE (n)-[:U {k: k}]->(n)",
		map[string]any{"count": checksumWindowSize + 1})
	own, ownErr := connectTo(t, source).Checksum(t.Context())
	block, blockErr := connectTo(t, source.WithBlockIDs()).Checksum(t.Context())
	relationships := source.Int("MATCH ()-[r]->() RETURN count(r)")
	if ownErr != nil || blockErr != nil || own != block || own.Relationships != relationships {
		t.Errorf("got %+v (%v) and %+v (%v) for %d relationships", own, ownErr, block, blockErr, relationships)
	}
}
