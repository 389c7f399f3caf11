package testbed

import "testing"

// StartLoadedNeo4j is StartNeo4j for a server that first gets a copy of dir as /import, and runs a shell script.
func StartLoadedNeo4j(t testing.TB, dir, script string) *Graph {
	t.Helper()
	g := createNeo4j(t, nil, "sh", "-c", "JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 "+script+" && exec /startup/docker-entrypoint.sh neo4j")
	g.docker("cp", dir+"/.", g.Container+":/import")
	g.boot("start")
	return g
}

// Shell runs a script in the server's container, with the login that cypher-shell needs, and returns what it printed.
func (g *Graph) Shell(script string) (string, error) {
	return run([]string{"NEO4J_PASSWORD=" + g.Password}, "docker",
		"exec", "--env", "NEO4J_USERNAME=neo4j", "--env", "NEO4J_PASSWORD", g.Container, "sh", "-c", script)
}
