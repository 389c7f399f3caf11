package probe

import (
	"slices"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// Counting these ids on the server would take several times the memory that a transaction has.
func TestSurveyOfALargeGraph(t *testing.T) {
	testbed.SkipUnlessLong(t)
	g := testbed.StartNeo4j(t, map[string]string{"NEO4J_db_memory_transaction_max": "64m"})
	g.Run("CREATE (:Hub {name: 'a'})")
	for first := 0; first < 2_400_000; first += 20_000 {
		g.Run(`MATCH (h:Hub) UNWIND range($first, $first + 19999) AS i
			CREATE (h)-[:SAW]->(:Event {id: i, at: 1577836800 + i * 52})`, map[string]any{"first": first})
	}
	login := config.Neo4j{URL: g.URL, User: "neo4j", Password: config.Secret(g.Password)}
	db, err := neo4jdb.Connect(t.Context(), login)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	// A busy machine must not decide the result.
	defer func(usual time.Duration) { stepTimeout = usual }(stepTimeout)
	stepTimeout = time.Hour

	survey, err := SurveyGraph(t.Context(), db, time.UTC, &progress.Meter{})
	if err != nil {
		t.Fatal(err)
	}
	events, hub := survey.Labels[0], survey.Labels[1]
	if !slices.Equal(events.Key, []string{"id"}) || !slices.Equal(hub.Key, []string{"name"}) {
		t.Errorf("the keys are %v (%s) and %v (%s)", events.Key, events.KeyReason, hub.Key, hub.KeyReason)
	}
	if events.Proposal != Archive {
		t.Fatalf("the proposal for the events is %s: %s", events.Proposal, events.Reason)
	}
	const month = "2006-01"
	at := events.ruleTime()
	if at.Property != "at" || at.Oldest.Format(month) != "2020-01" || at.Readable != events.Count {
		t.Errorf("the check does not span the label: %s is from %s to %s", at.Property, at.Oldest, at.Newest)
	}
}
