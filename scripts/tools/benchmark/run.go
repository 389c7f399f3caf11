package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/tidwall/gjson"
)

// An outcome is what a run of a program cost, from its start to its exit, and what it printed.
type outcome struct {
	took time.Duration
	peak int64 // resident bytes
	gjson.Result
}

func (o outcome) seconds(member string) time.Duration {
	return time.Duration(o.Get(member).Float() * float64(time.Second))
}

// total adds a report's counter for nodes to that for relationships.
func (o outcome) total(counter string) float64 {
	return o.Get("nodes."+counter).Float() + o.Get("relationships."+counter).Float()
}

// runToEnd runs a command that must succeed, or else exit with one of the allowed codes.
func runToEnd(command *exec.Cmd, allowed ...int) outcome {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	start := time.Now()
	printed, err := command.Output()
	took := time.Since(start)
	if err != nil && !slices.Contains(allowed, command.ProcessState.ExitCode()) {
		log.Fatalf("%s: %v\n%s%s", command, err, printed, &stderr)
	}
	return outcome{took: took, peak: peakOf(command), Result: gjson.ParseBytes(printed)}
}

// peakOf returns the most resident bytes of a command that has ended.
func peakOf(command *exec.Cmd) int64 {
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "linux" {
		return usage.Maxrss << 10 // Linux counts kilobytes
	}
	return usage.Maxrss
}

// median measures three times, since one measure of a few seconds is too noisy.
func median(measure func() outcome) outcome {
	tries := []outcome{measure(), measure(), measure()}
	slices.SortFunc(tries, func(a, b outcome) int { return cmp.Compare(a.took, b.took) })
	return tries[1]
}

func run(program string, args ...string) outcome { return runToEnd(exec.Command(program, args...)) }

func (b *bench) floor(work string) outcome {
	return run(filepath.Join(b.folder, "floor"), work, cutoffSeconds)
}

// command prepares a run of coldgraph. The settings are the defaults, but for the servers, the cutoff, and cut_links,
// which does what the baselines do.
func (b *bench) command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(b.folder, "coldgraph"), append(args, "--json")...)
	command.Dir = b.folder
	command.Env = append(os.Environ(),
		"COLDGRAPH_NEO4J_URL="+stackVariable("NEO4J_URL"),
		"COLDGRAPH_NEO4J_PASSWORD="+stackVariable("NEO4J_PASSWORD"),
		"COLDGRAPH_ELASTICSEARCH_URL="+stackVariable("ELASTICSEARCH_URL"),
		"COLDGRAPH_ELASTICSEARCH_PREFIX="+b.prefix,
		"COLDGRAPH_BACKUP_REPOSITORY="+b.repository,
		"COLDGRAPH_ARCHIVE_BEFORE="+cutoff,
		"COLDGRAPH_ARCHIVE_CUT_LINKS=true",
		"COLDGRAPH_ARCHIVE_MAX_DELETE_PERCENT=100",
		"COLDGRAPH_SNAPSHOTS_IMAGE="+stackVariable("IMAGE"),
		"COLDGRAPH_SNAPSHOTS_WORK_DIR="+filepath.Join(b.folder, "work"))
	return command
}

func (b *bench) coldgraph(args ...string) outcome { return runToEnd(b.command(args...)) }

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
