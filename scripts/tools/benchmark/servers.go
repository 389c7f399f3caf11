package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/tidwall/gjson"
)

// stackVariable returns one of the variables that `scripts/stack env` prints.
func stackVariable(name string) string { return os.Getenv("COLDGRAPH_TEST_" + name) }

// fill gives the source a fresh graph. The server restarts, and so is cold.
func (b *bench) fill(nodes int, flags ...string) {
	log.Print("filling the source")
	run("scripts/stack", append([]string{"fill", b.stack, strconv.Itoa(nodes)}, flags...)...)
}

func (b *bench) newArchive() {
	b.dropArchive()
	b.prefix = fmt.Sprint("bench", time.Now().UnixMilli())
}

func (b *bench) dropArchive() {
	if b.prefix == "" {
		return
	}
	for index := range strings.FieldsSeq(onElasticsearch("GET", "/_cat/indices/"+b.prefix+"-*?h=index")) {
		onElasticsearch("DELETE", "/"+index)
	}
}

// awaitMerges waits for Elasticsearch's merges, so that one measure does not pay for the one before.
func awaitMerges() {
	onElasticsearch("POST", "/_flush")
	for gjson.Get(onElasticsearch("GET", "/_stats/merge"), "_all.total.merges.current").Int() > 0 {
		time.Sleep(250 * time.Millisecond)
	}
	time.Sleep(time.Second)
}

func onElasticsearch(method, path string) string {
	return request(method, stackVariable("ELASTICSEARCH_URL")+path, "")
}

// request returns the body of an answer that must be 200. The bearer token is optional.
func request(method, url, token string) string {
	r := must(http.NewRequest(method, url, nil))
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		log.Fatal(err)
	}
	body := must(io.ReadAll(response.Body))
	_ = response.Body.Close()
	if response.StatusCode != http.StatusOK {
		log.Fatalf("%s %s: %s: %s", method, url, response.Status, body)
	}
	return string(body)
}

// cypher returns a statement's first row as JSON.
func cypher(url, password, statement string) (gjson.Result, error) {
	ctx := context.Background()
	driver := must(neo4j.NewDriverWithContext(url, neo4j.BasicAuth("neo4j", password, "")))
	defer driver.Close(ctx)
	session := driver.NewSession(ctx, neo4j.SessionConfig{})
	defer session.Close(ctx)
	result, err := session.Run(ctx, statement, nil)
	if err != nil {
		return gjson.Result{}, err
	}
	rows, err := result.Collect(ctx)
	if err != nil || len(rows) == 0 {
		return gjson.Result{}, err
	}
	return gjson.ParseBytes(must(json.Marshal(rows[0].Values))), nil
}

func onSource(statement string) gjson.Result {
	return must(cypher(stackVariable("NEO4J_URL"), stackVariable("NEO4J_PASSWORD"), statement))
}
