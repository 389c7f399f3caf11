package cypher

import (
	"slices"
	"strings"
)

// userCommands are the words with which the commands begin that change a user.
var userCommands = [][]string{
	{"CREATE", "USER"},
	{"REPLACE", "USER"},
	{"ALTER", "USER"},
	{"ALTER", "CURRENT"},
	{"RENAME", "USER"},
	{"DROP", "USER"},
}

// ChangesUsers reports whether a query may add, change or remove a user of the server. A snapshot's graph is read-only,
// but its users are not: a new one could log in past the gateway, and a new password would lock the gateway out.
func ChangesUsers(query string) bool {
	var joined strings.Builder // the query without its spaces, backticks and literals
	previous := ""
	for current := range tokens(query) {
		if current.kind == space {
			continue
		}
		text := strings.ToUpper(current.text)
		isCommand := func(command []string) bool { return command[0] == previous && command[1] == text }
		if slices.ContainsFunc(userCommands, isCommand) {
			return true
		}
		if current.kind != literal {
			joined.WriteString(strings.Trim(text, "`"))
		}
		previous = text
	}
	const procedures = "DBMS.SECURITY." // of Neo4j 4.4
	calls := joined.String()
	return strings.Count(calls, procedures) > strings.Count(calls, procedures+"SHOWCURRENTUSER(")
}
