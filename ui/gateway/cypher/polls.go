package cypher

import (
	"slices"
	"strings"
)

// polls are the queries that an open Neo4j Browser repeats every 20 seconds, as Redact leaves them. Whatever their
// literals are, they give only names and totals.
var polls = []string{
	"CALL db.labels() YIELD label RETURN {name:?, data:COLLECT(label)[..?]} AS result " +
		"UNION ALL CALL db.relationshipTypes() YIELD relationshipType " +
		"RETURN {name:?, data:COLLECT(relationshipType)[..?]} AS result " +
		"UNION ALL CALL db.propertyKeys() YIELD propertyKey RETURN {name:?, data:COLLECT(propertyKey)[..?]} AS result",
	"MATCH () RETURN { name:?, data:count(*) } AS result " +
		"UNION ALL MATCH ()-[]->() RETURN { name:?, data: count(*)} AS result",
	"SHOW DATABASES",
	"SHOW FUNCTIONS yield name, description, signature",
	"SHOW PROCEDURES yield name, description, signature",
	"CALL dbms.functions()",
	"CALL dbms.procedures()",
	"CALL dbms.showCurrentUser()",
	"CALL dbms.security.showCurrentUser()",
}

// IsPoll reports whether a redacted query is one that Neo4j Browser sends by itself, again and again.
func IsPoll(redacted string) bool {
	return slices.Contains(polls, strings.Join(strings.Fields(redacted), " "))
}
