package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A randomGraph is an untidy graph without keys: any node may be linked to any other, lines are shared between orders,
// and some times and values cannot be read or stored. Each entity has a number of its own in the property n.
type randomGraph struct {
	*testbed.Graph
	random *rand.Rand
	count  int
}

// unarchivable is a time in a zone that Neo4j knows and Go does not.
const unarchivable = "datetime('2020-01-01T00:00[SystemV/AST4]')"

func (g *randomGraph) oneOf(choices ...string) string { return choices[g.random.IntN(len(choices))] }

// rarely returns the text one time in so many, and otherwise "".
func (g *randomGraph) rarely(oneIn int, text string) string {
	if g.random.IntN(oneIn) == 0 {
		return text
	}
	return ""
}

func (g *randomGraph) settings() string {
	return fmt.Sprintf(`archive: {before: 2023, cut_links: %s, batch_size: %s, max_delete_percent: %s, rules: [
		{label: Order, time: at, last_used: [seen], unless: {open: true}, take_along: ["-HAS->"]},
		{label: Event, time: at, take_along: ["<-ON-"]},
		{type: PAID, time: at, last_used: [seen]}]}`,
		g.oneOf("false", "false", "true"), g.oneOf("12", "5000"), g.oneOf("100", "100", "100", "45"))
}

// grow adds nodes and relationships. It also edits some nodes, and deletes some, whose ids the next ones may take.
func (g *randomGraph) grow() {
	g.Run("MATCH (n) WHERE n.n % 23 = $rest DETACH DELETE n", map[string]any{"rest": g.random.IntN(23)})
	g.Run("MATCH (n) WHERE n.n % 7 = $rest SET n.edited = $rest", map[string]any{"rest": g.random.IntN(7)})

	var patterns, owners, lines, all []string
	var matches string
	for i, row := range g.Run("MATCH (n) WHERE n.n % 11 = 0 RETURN n.n AS n ORDER BY n LIMIT 5") {
		all = append(all, fmt.Sprintf("(old%d)", i))
		matches += fmt.Sprintf("MATCH (old%d {n: %d}) WITH * ", i, row["n"])
	}
	for i := range 70 {
		labels := g.oneOf(":Order", ":Order", ":Order:Rush", ":Event", ":Line", ":Line", ":Customer:VIP", "")
		label, _, _ := strings.Cut(strings.TrimPrefix(labels, ":"), ":")
		node := fmt.Sprintf("(n%d)", i)
		patterns = append(patterns, fmt.Sprintf("(n%d%s {countedAs: '%s', %s})", i, labels, label, g.properties()))
		all = append(all, node)
		switch label {
		case "Order", "Event":
			owners = append(owners, node)
		case "Line", "":
			lines = append(lines, node)
		}
	}
	for range 30 {
		hop := g.oneOf("-[:HAS {%s}]->", "-[:HAS {%s}]->", "<-[:ON {%s}]-")
		patterns = append(patterns, g.oneOf(owners...)+fmt.Sprintf(hop, g.properties())+g.oneOf(lines...))
	}
	for range 45 {
		relationship := fmt.Sprintf("-[:%s {%s}]->", g.oneOf("T", "T", "PAID"), g.properties())
		patterns = append(patterns, g.oneOf(all...)+relationship+g.oneOf(all...))
	}
	g.Run(matches + "CREATE " + strings.Join(patterns, ", "))
}

func (g *randomGraph) properties() string {
	const old, recent = "date('2021-06-01')", "date('2024-06-01')"
	g.count++
	at := g.oneOf(old, old, old, old, old, old, "'2020-02-02'", "1600000000", recent, "null")
	if g.random.IntN(40) == 0 {
		at = "'soon'"
	}
	return fmt.Sprintf("n: %d, at: %s", g.count, at) +
		g.rarely(8, ", seen: "+g.oneOf(old, recent)) +
		g.rarely(20, ", open: true") +
		g.rarely(40, ", odd: "+unarchivable)
}
