package neo4jdb

import "strings"

// Cypher replaces \uXXXX before it parses, even between backticks, so a backslash is itself written that way.
var nameEscapes = strings.NewReplacer("`", "``", `\`, `\u005C`)

// Quote makes any label, type or key a name in Cypher.
func Quote(name string) string { return "`" + nameEscapes.Replace(name) + "`" }

// labelList gives ":`A`:`B`".
func labelList(labels []string) string {
	var list strings.Builder
	for _, label := range labels {
		list.WriteString(":" + Quote(label))
	}
	return list.String()
}

// propertiesOf is properties(variable) with the variable hidden from the planner. Where a statement also tests
// `n.key IS NOT NULL`, Neo4j 5.26 answers a plain properties(n) with true in place of that key's value.
func propertiesOf(variable string) string { return "properties([" + variable + "][0])" }

// isInShare is true for $share of all entities. Multiples of the golden ratio spread evenly, and fall in step with no
// pattern of ids. The id is first reduced by a prime, because a float has no fraction left at 2^60. A test of rand()
// would not do: the planner may make it once for a node, and not for each of its relationships.
func isInShare(variable string) string {
	return "id(" + variable + ") % 2147483647 * 0.6180339887498949 % 1 < $share"
}

// clauseGroups collects rows under the piece of Cypher that they need. Labels and types cannot be parameters, so each
// distinct piece takes a statement of its own.
type clauseGroups[Row any] struct {
	clauses []string // in order of first use
	rows    map[string][]Row
}

func (g *clauseGroups[Row]) add(clause string, row Row) {
	if g.rows == nil {
		g.rows = map[string][]Row{}
	}
	if g.rows[clause] == nil {
		g.clauses = append(g.clauses, clause)
	}
	g.rows[clause] = append(g.rows[clause], row)
}

// joinMapped joins the text of each item.
func joinMapped[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}
