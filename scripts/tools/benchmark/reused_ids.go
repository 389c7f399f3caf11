package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

// reusedIDs purges night after night, while each night's nodes take the ids that the one before has freed. It counts
// the bytes that a night reads from the archive.
func (b *bench) reusedIDs(nights int) string {
	const (
		create = `MATCH (branch:GIT_BRANCH) WITH branch LIMIT 1 UNWIND range(1, 200) AS i
			CREATE (branch)-[:BRANCH_HAS_COMMITS]->(:DATA:GIT {
				uuid: randomUUID(), toolName: 'GIT', inSightsTime: 1500000000 + %d * 86400 + i})`
		firstShown = 5
	)
	b.fill(1000)
	b.newArchive()
	b.coldgraph("archive", "--delete", "--yes")
	var read atomic.Int64
	proxy := countingProxy(&read)
	defer proxy.Close()

	table := []string{"| Night | Bytes read | Against night 5 | Time |", "|--:|--:|--:|--:|"}
	var first int64
	for night := 1; night <= nights; night++ {
		onSource(fmt.Sprintf(create, night))
		command := b.command("archive", "--delete", "--yes")
		command.Env = append(command.Env, "COLDGRAPH_ELASTICSEARCH_URL="+proxy.URL)
		read.Store(0)
		purge := runToEnd(command)
		if night == firstShown {
			first = read.Load()
		}
		if slices.Contains([]int{firstShown, 60, 250, nights}, night) {
			row := fmt.Sprintf("| %d | %d | %.2f | %.2f s |",
				night, read.Load(), float64(read.Load())/float64(first), purge.took.Seconds())
			log.Print(row)
			table = append(table, row)
		}
	}
	return strings.Join(table, "\n")
}

// countingProxy stands before Elasticsearch, and adds the bytes of each answer to read.
func countingProxy(read *atomic.Int64) *httptest.Server {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(stackVariable("ELASTICSEARCH_URL"))))
	proxy.ModifyResponse = func(answer *http.Response) error {
		answer.Body = countedBody{ReadCloser: answer.Body, read: read}
		return nil
	}
	return httptest.NewServer(proxy)
}

type countedBody struct {
	io.ReadCloser
	read *atomic.Int64
}

func (c countedBody) Read(into []byte) (int, error) {
	count, err := c.ReadCloser.Read(into)
	c.read.Add(int64(count))
	return count, err
}
