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

// Stop kills a server from StartNeo4j before the test ends.
func (g *Graph) Stop() {
	g.t.Helper()
	g.docker("kill", g.Container)
}

// Clone starts a second server on a copy of the data folder of one from StartNeo4j, as for staging. It has the same
// store id and password.
func (g *Graph) Clone() *Graph {
	g.t.Helper()
	clone := createNeo4j(g.t, nil)
	g.docker("stop", g.Container)
	const copyData = `docker cp "$0:/data/." - | docker cp --archive - "$1:/data"`
	_, err := run(nil, "sh", "-c", copyData, g.Container, clone.Container)
	check(g.t, "copy a data folder", err)
	container := clone.Container
	clone = Connect(g.t, clone.URL, g.Password)
	clone.Container = container
	g.boot("start")
	clone.boot("start")
	return clone
}

// StartLoadedNeo4j is StartNeo4j for a server that first gets a copy of dir as /import, and runs a shell script.
func StartLoadedNeo4j(t testing.TB, dir, script string) *Graph {
	t.Helper()
	g := createNeo4j(t, nil, "sh", "-c", "JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 "+script+thenStartNeo4j)
	g.docker("cp", dir+"/.", g.Container+":/import")
	g.boot("start")
	return g
}

// Shell runs a script in the server's container, with the login that cypher-shell needs, and returns what it printed.
func (g *Graph) Shell(script string) (string, error) {
	return run([]string{"NEO4J_PASSWORD=" + g.Password}, "docker",
		"exec", "--env", "NEO4J_USERNAME=neo4j", "--env", "NEO4J_PASSWORD", g.Container, "sh", "-c", script)
}

// thenStartNeo4j ends a shell script that runs in place of the image's command.
const thenStartNeo4j = " && exec /startup/docker-entrypoint.sh neo4j"

// createNeo4j creates a container without starting it. A command replaces the image's own.
func createNeo4j(t testing.TB, env map[string]string, command ...string) *Graph {
	t.Helper()
	image := Image(t)
	password := randomName()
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
	// The values reach Docker through its environment, which keeps the password off the command line.
	var values []string
	for key, value := range variables {
		args = append(args, "--env", key)
		values = append(values, key+"="+value)
	}
	args = append(args, image)
	args = append(args, command...)
	_, err := run(values, "docker", args...)
	check(t, "create a Neo4j container", err)

	g := Connect(t, "bolt://"+address, password)
	g.Container = name
	removeAtCleanup(t, name)
	return g
}

// boot starts or restarts the container and waits until its database answers.
func (g *Graph) boot(verb string) {
	g.t.Helper()
	g.docker(verb, g.Container)
	if err := awaitContainer(g.t, g.Container, 500*time.Millisecond, g.ping); err != nil {
		g.t.Fatalf("Neo4j did not start: %v", err)
	}
}

// ping succeeds once the database answers a query.
func (g *Graph) ping() error {
	_, err := g.Try("MATCH (n) RETURN count(n)")
	return err
}

func (g *Graph) docker(args ...string) string {
	g.t.Helper()
	return docker(g.t, args...)
}
