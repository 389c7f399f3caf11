package neo4jdb

import (
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// This file has the Cypher that people run themselves, in cypher-shell or in Browser.

// SizeQuery returns one text, such as "2 nodes, 1 relationships". It may stand between double quotes in a shell script.
const SizeQuery = "CALL { MATCH (n) RETURN count(n) AS nodes } CALL { MATCH ()-[r]->() RETURN count(r) AS links } " +
	"RETURN nodes + ' nodes, ' + links + ' relationships' AS size"

// SampleQuery is a first query for Browser, which draws a part of any graph.
func SampleQuery(hasRelationships bool) string {
	if hasRelationships {
		return "MATCH path = ()-->() RETURN path LIMIT 50"
	}
	return "MATCH (n) RETURN n LIMIT 50"
}

// IndexScript returns statements for `cypher-shell --fail-at-end`. Each constraint is followed by a plain index of the
// same name, which is made only if the constraint could not be.
func IndexScript(definitions []format.IndexDefinition) string {
	var script strings.Builder
	for _, definition := range definitions {
		script.WriteString(indexStatement(definition) + ";\n")
		if definition.Unique {
			definition.Unique = false
			script.WriteString(indexStatement(definition) + ";\n")
		}
	}
	return script.String() + "CALL db.awaitIndexes(86400);\n"
}

// PatchScript returns statements for cypher-shell that do what AddToNodes and CreateRelationships do. Cypher has no
// way to write a byte array, so each becomes a list of integers; byteArrays counts them.
func PatchScript(additions []Addition, connections []Connection) (script string, byteArrays int64) {
	var literals literalWriter
	var groups clauseGroups[string]
	for i, addition := range additions {
		row := fmt.Sprintf("[%d, %s, %d]", i, literals.properties(addition.Properties), addition.ID)
		groups.add(additionClause(addition.Labels), row)
	}
	for i, connection := range connections {
		properties := literals.properties(connection.Properties)
		row := fmt.Sprintf("[%d, %s, %d, %d]", len(additions)+i, properties, connection.Start, connection.End)
		groups.add(connectionClause(connection.Type), row)
	}
	var text strings.Builder
	for _, clause := range groups.clauses {
		fmt.Fprintf(&text, "UNWIND [\n  %s\n] AS row %s;\n", strings.Join(groups.rows[clause], ",\n  "), clause)
	}
	return text.String(), literals.byteArrays
}
