// Command floor measures what the servers alone cost, with no safety and no bookkeeping. It works on a graph from
// scripts/tools/graphgen, in the stack whose variables `scripts/stack env` printed.
//
//	floor copy CUTOFF     stream the due entities, then bulk-write them, then scroll them back
//	floor restore CUTOFF  delete them with a batched DETACH DELETE, then create them again with a batched UNWIND … CREATE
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
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

const (
	workers  = 2 // one for each query, and for each half of the time range
	pageSize = 5000
)

// dueQueries give the id, the time and the body of each due node and relationship.
var dueQueries = [workers]string{
	"MATCH (n:DATA) WHERE n.inSightsTime < $cutoff RETURN id(n), n.inSightsTime, properties(n), labels(n)",
	`MATCH (a)-[r]->(b) WHERE a.inSightsTime < $cutoff OR b.inSightsTime < $cutoff
	 RETURN id(r), b.inSightsTime, properties(r), [type(r), id(a), id(b)]`,
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("floor: ")
	measures := map[string]func(source) map[string]any{"copy": measureCopy, "restore": measureRestore}
	address := os.Getenv("COLDGRAPH_TEST_NEO4J_URL")
	if len(os.Args) != 3 || measures[os.Args[1]] == nil || address == "" {
		log.Fatal(`usage: eval "$(scripts/stack env NAME)"; floor copy|restore CUTOFF`)
	}
	login := neo4j.BasicAuth("neo4j", os.Getenv("COLDGRAPH_TEST_NEO4J_PASSWORD"), "")
	s := source{driver: must(neo4j.NewDriverWithContext(address, login)), cutoff: must(strconv.ParseInt(os.Args[2], 10, 64))}
	fmt.Printf("%s\n", must(json.Marshal(measures[os.Args[1]](s))))
}

func measureCopy(s source) map[string]any {
	// This pass is not timed. It encodes the requests and warms the source.
	var bulks [][]byte
	entities, earliest := 0, s.cutoff
	for kind, query := range dueQueries {
		s.stream(query, func(row []any) {
			if entities%pageSize == 0 {
				bulks = append(bulks, nil)
			}
			id, at, bulk := row[0], row[1].(int64), &bulks[len(bulks)-1]
			document := must(json.Marshal(map[string]any{"id": id, "time": at * 1000, "body": row[2:]}))
			*bulk = fmt.Appendf(*bulk, `{"create":{"_id":"%d-%d-%d"}}`+"\n%s\n", id, at, kind, document)
			entities, earliest = entities+1, min(earliest, at)
		})
	}

	read := timed(func(worker int) { s.stream(dueQueries[worker], func([]any) {}) })

	index := createIndex(os.Getenv("COLDGRAPH_TEST_ELASTICSEARCH_URL"))
	write := timed(func(worker int) {
		for i := worker; i < len(bulks); i += workers {
			index.write(bulks[i])
		}
		index.refresh()
	})

	var rows [workers]int
	var scrolls [3]float64 // for their median
	for i := range scrolls {
		scrolls[i] = timed(func(worker int) {
			rows[worker] = index.scroll([workers]string{"lt", "gte"}[worker], (earliest+s.cutoff)/2*1000)
		})
	}
	slices.Sort(scrolls[:])
	index.drop()
	if rows[0]+rows[1] != entities {
		log.Fatalf("scrolled %v of %d documents", rows, entities)
	}
	return map[string]any{"entities": entities, "read": read, "write": write, "scroll": scrolls[1]}
}

type source struct {
	driver neo4j.DriverWithContext
	cutoff int64
}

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

// timed runs the workers side by side and returns the seconds that they took.
func timed(work func(worker int)) float64 {
	start := time.Now()
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() { work(worker) })
	}
	group.Wait()
	return time.Since(start).Seconds()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
