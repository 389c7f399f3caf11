package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"
	"time"
)

var dueQueries = [workers]string{dueNodes, dueRelationships}

// measureCopy times streaming the due entities, writing them to an index, and scrolling them back.
func measureCopy(s source) map[string]any {
	// This pass is not timed. It also warms the source.
	bulks, entities, earliest := encodeBulks(s)

	read := timed(func(worker int) { s.stream(dueQueries[worker], func([]any) {}) })

	index := createIndex(os.Getenv("COLDGRAPH_TEST_ELASTICSEARCH_URL"))
	write := timed(func(worker int) {
		for i := worker; i < len(bulks); i += workers {
			index.write(bulks[i])
		}
		index.refresh()
	})

	middleMillis := (earliest + s.cutoff) / 2 * 1000
	comparisons := [workers]string{"lt", "gte"}
	var rows [workers]int
	var scrolls [3]float64 // for their median
	for i := range scrolls {
		scrolls[i] = timed(func(worker int) { rows[worker] = index.scroll(comparisons[worker], middleMillis) })
	}
	slices.Sort(scrolls[:])
	index.drop()
	if rows[0]+rows[1] != entities {
		log.Fatalf("scrolled %v of %d documents", rows, entities)
	}
	return map[string]any{"entities": entities, "read": read, "write": write, "scroll": scrolls[1]}
}

// encodeBulks returns the due entities as bodies of bulk requests, their number, and the earliest of their times.
func encodeBulks(s source) (bulks [][]byte, entities int, earliest int64) {
	earliest = s.cutoff
	for kind, query := range dueQueries {
		s.stream(query, func(row []any) {
			if entities%pageSize == 0 {
				bulks = append(bulks, nil)
			}
			id := row[0]
			at := row[1].(int64)
			document := must(json.Marshal(map[string]any{"id": id, "time": at * 1000, "body": row[2:]}))
			last := len(bulks) - 1
			bulks[last] = fmt.Appendf(bulks[last], `{"create":{"_id":"%d-%d-%d"}}`+"\n%s\n", id, at, kind, document)
			entities++
			earliest = min(earliest, at)
		})
	}
	return bulks, entities, earliest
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
