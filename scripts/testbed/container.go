package testbed

import (
	"maps"
	"strings"
	"testing"
	"time"
)

// StartNeo4j starts an empty server of the test's own from Image, and removes it when the test ends. It takes about 15
// seconds. The variables in env, such as NEO4J_db_transaction_timeout, go to the container.
func StartNeo4j(t testing.TB, env map[string]string) *Graph {
	t.Helper()
	g := createNeo4j(t, env)
	g.boot("start")
	return g
}

// Restart adds lines such as "server.databases.default_to_read_only=true" to the configuration of a server from
// StartNeo4j, and restarts it. The data and the URL stay.
func (g *Graph) Restart(settings ...string) {
	g.t.Helper()
	if !strings.HasPrefix(g.Container, throwAwayPrefix) {
		g.t.Fatal("only a server from StartNeo4j may be restarted")
	}
	script := `printf '%s\n' "$@" >>"$NEO4J_HOME/conf/neo4j.conf"`
	g.docker(append([]string{"exec", g.Container, "sh", "-c", script, "sh"}, settings...)...)
	g.boot("restart")
}

// Clone starts a second server on a copy of the data folder of one from StartNeo4j, as for staging. It has the same
// store id and password.
func (g *Graph) Clone() *Graph {
	g.t.Helper()
	clone := createNeo4j(g.t, nil)
	g.docker("stop", g.Container)
	_, err := run(nil, "sh", "-c", `docker cp "$0:/data/." - | docker cp --archive - "$1:/data"`, g.Container, clone.Container)
	check(g.t, "copy a data folder", err)
	container := clone.Container
	clone = Connect(g.t, clone.URL, g.Password)
	clone.Container = container
	g.boot("start")
	clone.boot("start")
	return clone
}

const throwAwayPrefix = "coldgraph-testbed-"

// createNeo4j creates a container without starting it. A command replaces the image's own.
func createNeo4j(t testing.TB, env map[string]string, command ...string) *Graph {
	t.Helper()
	image, password := Image(t), randomName()
	address := loopback(reservePorts(t, 1))
	variables := map[string]string{
		"NEO4J_AUTH":                         "neo4j/" + password,
		"NEO4J_server_memory_heap_max__size": "512m",
		"NEO4J_server_jvm_additional":        "-XX:TieredStopAtLevel=1",
		"NEO4J_dbms_usage__report_enabled":   "false",
		"NEO4J_internal_dbms_bolt_netty__server__shutdown__quiet__period": "0",
	}
	if strings.Contains(image, ":2026.") {
		variables["NEO4J_dbms_fleet__manager_enabled"] = "false"
		variables["NEO4J_server_fleet__discovery_enabled"] = "false"
	}
	maps.Copy(variables, env)

	name := throwAwayPrefix + randomName()
	args := []string{"create", "--name", name, "--label", throwAwayLabel(t), "--publish", address + ":7687"}
	var values []string
	for key, value := range variables {
		args, values = append(args, "--env", key), append(values, key+"="+value)
	}
	_, err := run(values, "docker", append(append(args, image), command...)...)
	check(t, "create a Neo4j container", err)

	g := Connect(t, "bolt://"+address, password)
	g.Container = name
	t.Cleanup(func() { g.docker("rm", "--force", "--volumes", name) })
	return g
}

// boot starts or restarts the container and waits until its database answers.
func (g *Graph) boot(verb string) {
	g.t.Helper()
	g.docker(verb, g.Container)
	for deadline := time.Now().Add(patience); ; time.Sleep(500 * time.Millisecond) {
		_, err := g.Try("MATCH (n) RETURN count(n)")
		if err == nil {
			return
		}
		if time.Now().After(deadline) || g.docker("inspect", "--format", "{{.State.Running}}", g.Container) != "true" {
			log, _ := run(nil, "sh", "-c", `docker logs --tail 30 "$0" 2>&1`, g.Container)
			g.t.Fatalf("Neo4j did not start: %v\n%s", err, log)
		}
	}
}

func (g *Graph) docker(args ...string) string {
	g.t.Helper()
	return docker(g.t, args...)
}
