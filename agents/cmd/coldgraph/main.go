// Command coldgraph moves old data from Neo4j into Elasticsearch, and brings time ranges back as Neo4j containers.
package main

import (
	"os"

	"github.com/coldgraph/coldgraph/agents/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
