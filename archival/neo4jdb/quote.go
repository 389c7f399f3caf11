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
