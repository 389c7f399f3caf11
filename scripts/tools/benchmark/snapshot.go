package main

import (
	"log"
	"os/exec"
	"strings"
	"time"
)

const createIndex = "CREATE INDEX commits IF NOT EXISTS FOR (n:GIT) ON (n.ref)"

func (b *bench) snapshots() {
	onSource(createIndex)
	b.coldgraph("archive", "--before", "2000") // records the index
	onSource("DROP INDEX commits")

	b.awaitClasses()

	// The graph has the same number of nodes in every hour.
	from := time.Date(2021, time.June, 1, 0, 0, 0, 0, time.UTC)
	to := from.Add(4 * 365 * 24 * time.Hour / time.Duration(b.nodes) * 200)
	b.snapshot("A 200-node snapshot, request to ACTIVE", 0.25,
		"--from", from.Format(time.RFC3339), "--to", to.Format(time.RFC3339))
	b.snapshot("The whole archive as a snapshot", 1, "--all")
}

// awaitClasses has the engine keep the image's classes, as it does from the first snapshot on.
func (b *bench) awaitClasses() {
	b.coldgraph("snapshot", "create", "first", "--from", "2021-06-01", "--to", "2021-06-01")
	b.coldgraph("snapshot", "terminate", "first")
	for docker("ps", "--quiet", "--filter", "label=coldgraph.classes") != "" {
		time.Sleep(time.Second)
	}
}

func (b *bench) snapshot(work string, target float64, args ...string) {
	files, _ := b.export("files", args...)
	byHand := b.byHand(files)
	ours := b.coldgraph(append([]string{"snapshot", "create", "bench"}, args...)...)
	b.coldgraph("snapshot", "terminate", "bench")
	b.compare(work, ours, "Import, start and index, stop, start read-only; from ready files", byHand, target)
}

// byHand times what a person would do with exported files and the image's default settings: import, start and index,
// stop, and start read-only.
func (b *bench) byHand(files string) time.Duration {
	const password = "benchmark-password"
	name := b.prefix + "-by-hand"
	serve := func(statement string, env ...string) {
		args := []string{
			"run", "--detach", "--name", name, "--volume", name + ":/data", "--publish", "127.0.0.1::7687",
			"--env", "NEO4J_AUTH=neo4j/" + password, "--env", "NEO4J_dbms_usage__report_enabled=false",
		}
		args = append(args, env...)
		docker(append(args, stackVariable("IMAGE"))...)
		url := "bolt://" + docker("port", name, "7687")
		retryCypher(url, password, statement)
		must(cypher(url, password, "CALL db.awaitIndexes(600)"))
	}
	run("chmod", "-R", "a+rX", files)
	defer docker("volume", "rm", name)
	defer docker("rm", "--force", "--volumes", name)

	start := time.Now()
	docker("run", "--rm", "--volume", name+":/data", "--volume", files+":/files:ro",
		stackVariable("IMAGE"), "/files/load.sh", "import")
	serve(createIndex)
	docker("stop", "--time", "120", name)
	docker("rm", "--volumes", name)
	serve("MATCH (n) RETURN count(n)", "--env", "NEO4J_server_databases_default__to__read__only=true")
	return time.Since(start)
}

// retryCypher runs a statement as soon as a server that is starting takes it.
func retryCypher(url, password, statement string) {
	deadline := time.Now().Add(5 * time.Minute)
	for {
		_, err := cypher(url, password, statement)
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			log.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// docker runs a command that must succeed, and returns what it printed.
func docker(args ...string) string {
	return strings.TrimSpace(string(must(exec.Command("docker", args...).Output())))
}
