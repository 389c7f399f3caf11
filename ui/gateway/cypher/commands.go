package cypher

import (
	"slices"
	"strings"
)

// An ability is something that a query can do to the server, by a command or by a procedure. All is in capitals.
type ability struct {
	commands   [][2]string // two words that follow each other
	procedures []string    // how their names begin
	harmless   []string    // calls that begin alike, up to their parenthesis
}

var changingUsers = ability{
	commands: [][2]string{
		{"CREATE", "USER"},
		{"REPLACE", "USER"},
		{"ALTER", "USER"},
		{"ALTER", "CURRENT"},
		{"RENAME", "USER"},
		{"DROP", "USER"},
	},
	procedures: []string{"DBMS.SECURITY."},
	harmless:   []string{"DBMS.SECURITY.SHOWCURRENTUSER("},
}

var reachingOtherQueries = ability{
	commands: [][2]string{
		{"SHOW", "TRANSACTION"},
		{"SHOW", "TRANSACTIONS"},
		{"TERMINATE", "TRANSACTION"},
		{"TERMINATE", "TRANSACTIONS"},
	},
	procedures: []string{"DBMS.LISTQUERIES", "DBMS.LISTTRANSACTIONS", "DBMS.LISTCONNECTIONS", "DBMS.KILL"},
}

// ChangesUsers reports whether a query may add, change or remove a user of the server. A snapshot's graph is read-only,
// but its users are not: a new one could log in past the gateway, and a new password would lock the gateway out.
func ChangesUsers(query string) bool { return changingUsers.isUsedBy(query) }

// ReachesOtherQueries reports whether a query may list or end the server's running queries, or their connections. The
// server takes everyone for the same user, so it would show anyone's queries, with their values.
func ReachesOtherQueries(query string) bool { return reachingOtherQueries.isUsedBy(query) }

func (a ability) isUsedBy(query string) bool {
	var joined strings.Builder // the query without its spaces, backticks and literals
	previous := ""
	for current := range tokens(query) {
		if current.kind == space {
			continue
		}
		text := strings.ToUpper(current.text)
		if slices.Contains(a.commands, [2]string{previous, text}) {
			return true
		}
		if current.kind != literal {
			joined.WriteString(strings.Trim(text, "`"))
		}
		previous = text
	}
	return countAll(joined.String(), a.procedures) > countAll(joined.String(), a.harmless)
}

func countAll(text string, parts []string) (count int) {
	for _, part := range parts {
		count += strings.Count(text, part)
	}
	return count
}
