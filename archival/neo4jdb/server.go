package neo4jdb

import (
	"fmt"
	"slices"
)

// A Server is a version of Neo4j. From 2025 on, Major is the year.
type Server struct {
	Version      string
	Major, Minor int
}

// parseServer reads a version. Aura calls itself "5.27-aura" or "4-aura"; a missing minor number reads as zero.
func parseServer(version string) Server {
	server := Server{Version: version}
	_, _ = fmt.Sscanf(version, "%d.%d", &server.Major, &server.Minor)
	return server
}

func (s Server) String() string { return "Neo4j " + s.Version }

// AtLeast reports whether the server is of this version or a later one.
func (s Server) AtLeast(major, minor int) bool {
	return s.Major > major || (s.Major == major && s.Minor >= minor)
}

// TestedVersions names the versions for which Tested is true.
const TestedVersions = "Neo4j 4.4, 5.26 and 2026.08"

// Tested reports whether coldgraph's tests run on this version.
func (s Server) Tested() bool {
	type release struct{ major, minor int }
	tested := []release{{4, 4}, {5, 26}, {2026, 8}}
	return slices.Contains(tested, release{s.Major, s.Minor})
}

func (s Server) hasIndexType(indexType string) bool {
	switch indexType {
	case "RANGE", "TEXT", "FULLTEXT":
		return true
	case "POINT": // 4.4 takes the statement, but its planner never uses such an index
		return s.AtLeast(5, 0)
	case "VECTOR":
		return s.AtLeast(5, 15)
	}
	return false
}

// countCypher returns the expression that counts the matches of a pattern. For one hop from a node, the server reads
// the answer from the node's degree.
func (s Server) countCypher(pattern string) string {
	if s.AtLeast(5, 0) {
		return "COUNT { " + pattern + " }"
	}
	return "size(" + pattern + ")"
}

// degreeCypher returns the expression that counts the relationships of the node n. A loop counts twice.
func (s Server) degreeCypher() string {
	return s.countCypher("(n)-->()") + " + " + s.countCypher("(n)<--()")
}
