// Command floor measures what the servers alone cost, with no safety and no bookkeeping. It works on a graph from
// scripts/tools/graphgen, in the stack whose variables `scripts/stack env` printed.
//
//	floor copy CUTOFF     stream the due entities, then bulk-write them, then scroll them back
//	floor restore CUTOFF  delete them with a batched DETACH DELETE, then create them again with a batched
//	                      UNWIND … CREATE
//
// CUTOFF is in epoch seconds. It prints one JSON object: "entities", and the seconds that "read", "write" and "scroll",
// or "delete" and "restore", took.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

const (
	workers  = 2 // one for each query, and for each half of the time range
	pageSize = 5000
)

// The queries give the id, the time and the properties of each due entity, and then a node's labels, or a
// relationship's type and the ids of its ends.
const (
	dueNodes = "MATCH (n:DATA) WHERE n.inSightsTime < $cutoff RETURN id(n), n.inSightsTime, properties(n), labels(n)"

	dueRelationships = `MATCH (a)-[r]->(b) WHERE a.inSightsTime < $cutoff OR b.inSightsTime < $cutoff
	 RETURN id(r), b.inSightsTime, properties(r), [type(r), id(a), id(b)]`
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("floor: ")
	measures := map[string]func(source) map[string]any{"copy": measureCopy, "restore": measureRestore}
	address := os.Getenv("COLDGRAPH_TEST_NEO4J_URL")
	if len(os.Args) != 3 || measures[os.Args[1]] == nil || address == "" {
		log.Fatal(`usage: eval "$(scripts/stack env NAME)"; floor copy|restore CUTOFF`)
	}
	login := neo4j.BasicAuth("neo4j", os.Getenv("COLDGRAPH_TEST_NEO4J_PASSWORD"), "")
	s := source{
		driver: must(neo4j.NewDriverWithContext(address, login)),
		cutoff: must(strconv.ParseInt(os.Args[2], 10, 64)),
	}
	measure := measures[os.Args[1]]
	fmt.Printf("%s\n", must(json.Marshal(measure(s))))
}

// A source is the Neo4j server, with the cutoff in epoch seconds.
type source struct {
	driver neo4j.DriverWithContext
	cutoff int64
}

// stream runs a query with $cutoff, passes each row to a function, and returns what the query changed.
func (s source) stream(query string, row func([]any)) neo4j.Counters {
	// The limit is the server's: a context that can end would add the driver's own work to every read.
	ctx := context.Background()
	session := s.driver.NewSession(ctx, neo4j.SessionConfig{FetchSize: neo4j.FetchAll})
	defer session.Close(ctx)
	result := must(session.Run(ctx, query, map[string]any{"cutoff": s.cutoff}, neo4j.WithTxTimeout(time.Hour)))
	for result.Next(ctx) {
		row(result.Record().Values)
	}
	return must(result.Consume(ctx)).Counters()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
