package neo4jdb

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func connectTo(t *testing.T, graph *testbed.Graph) *Database {
	t.Helper()
	settings := config.Neo4j{URL: graph.URL, User: "neo4j", Password: config.Secret(graph.Password)}
	db, err := Connect(t.Context(), settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

func TestOnlySlowStatementsMakeATransactionTooBig(t *testing.T) {
	db := connectTo(t, testbed.Neo4j(t))
	ctx := t.Context()
	begin := func() *writeTransaction {
		tx, err := db.beginWrite(ctx, time.Second, nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { tx.close(ctx) })
		return tx
	}
	idleBeforeStatement := begin()
	idleBeforeCommit := begin()

	// The server ends the idle transactions no later than this one, which is younger. Its statement reads the store,
	// since Neo4j 4.4 never stops one that only computes.
	const endless = `UNWIND range(1, 1000000) AS i UNWIND range(1, 1000000) AS j
		OPTIONAL MATCH (n) WHERE id(n) = j RETURN count(n)`
	if err := begin().run(ctx, endless, nil, nil); !Failed(err, TooBig) {
		t.Errorf("a slow statement gave %v", err)
	}
	if err := idleBeforeStatement.run(ctx, "CREATE ()", nil, nil); !Failed(err, Contended) {
		t.Errorf("a statement after a long wait gave %v", err)
	}
	if err := idleBeforeCommit.commit(ctx); !Failed(err, Contended) {
		t.Errorf("a commit after a long wait gave %v", err)
	}
}
