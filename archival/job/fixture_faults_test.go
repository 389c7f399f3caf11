package job

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/internal/sleep"
)

// startWriter runs a statement in the background, and returns once it waits for a lock or has ended. The channel gives
// its outcome.
func (f *fixture) startWriter(cypher string) chan error {
	const blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status"
	written := make(chan error, 1)
	go func() {
		_, err := f.Try(dates.Replace(cypher))
		written <- err
	}()
	f.eventually("the writer waits", func() bool { return len(written) > 0 || len(f.Run(blocked)) > 0 })
	return written
}

func isDeadlock(err error) bool {
	return err != nil && strings.Contains(err.Error(), "DeadlockDetected")
}

// reuseNodeID gives a freed id to a new node. The argument set is a SET clause for it, in which it is called n.
func (f *fixture) reuseNodeID(id int64, set string) {
	f.t.Helper()
	f.createUntilID(id, "", "(x:Filler)")
	f.do(fmt.Sprintf("MATCH (n) WHERE id(n) = %d REMOVE n:Filler SET %s", id, set),
		"MATCH (n:Filler) CALL { WITH n DELETE n } IN TRANSACTIONS")
}

// reuseRelationshipID gives a freed id to a new relationship of the type T between two named nodes.
func (f *fixture) reuseRelationshipID(id int64, start, end string, v int) {
	f.t.Helper()
	match := fmt.Sprintf("MATCH (a {name: '%s'}), (b {name: '%s'})", start, end)
	f.createUntilID(id, match, fmt.Sprintf("(a)-[x:T {v: %d, filler: true}]->(b)", v))
	f.do(fmt.Sprintf("MATCH ()-[r]->() WHERE id(r) = %d REMOVE r.filler", id),
		"MATCH ()-[r {filler: true}]->() CALL { WITH r DELETE r } IN TRANSACTIONS")
}

// createUntilID creates a pattern, in ever larger batches, until the entity that it calls x gets the id. Neo4j frees an
// id a moment after its deletion.
func (f *fixture) createUntilID(id int64, match, pattern string) {
	f.t.Helper()
	const (
		create   = "%s UNWIND range(1, %d) AS i CREATE %s RETURN %d IN collect(id(x)) AS got, min(id(x)) AS low"
		maxBatch = 5000
		giveUpAt = 1 << 40 // The size gets there in about 110 tries.
	)
	for size := 8; size < giveUpAt; size += size/4 + 1 {
		row := f.Run(fmt.Sprintf(create, match, min(size, maxBatch), pattern, id))[0]
		if row["got"] == true {
			return
		}
		if lowest, _ := row["low"].(int64); lowest > id { // The id is not free yet.
			f.check(sleep.For(f.t.Context(), 125*time.Millisecond))
		}
	}
	f.t.Fatalf("Neo4j did not use the id %d again", id)
}

// tamper passes each document of an index that mentions text to change, and stores what that returns. An empty result
// deletes the document.
func (f *fixture) tamper(index, text string, change func(source string) string) {
	f.t.Helper()
	index = f.server.Prefix + "-" + index
	f.server.Count(index) // Counting refreshes the index.
	var answer struct {
		Hits struct {
			Hits []struct {
				ID     string          `json:"_id"`
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	f.check(json.Unmarshal(f.server.Do("GET", index+"/_search?size=1000", ""), &answer))
	tampered := false
	for _, hit := range answer.Hits.Hits {
		if !strings.Contains(string(hit.Source), text) {
			continue
		}
		tampered = true
		path := index + "/_doc/" + hit.ID + "?refresh=true"
		if changed := change(string(hit.Source)); changed == "" {
			f.server.Do("DELETE", path, "")
		} else {
			f.server.Do("PUT", path, changed)
		}
	}
	if !tampered {
		f.t.Fatalf("no document in %s has %s", index, text)
	}
}

// deleteDocument is a change for tamper.
func deleteDocument(string) string { return "" }
