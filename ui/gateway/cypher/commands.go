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

// Abilities says what a query may do to the server, beyond reading its graph.
type Abilities struct {
	// ChangesUsers says that it may add, change or remove a user. A snapshot's graph is read-only, but its users are
	// not: a new one could log in past the gateway, and a new password would lock the gateway out.
	ChangesUsers bool
	// ReachesOtherQueries says that it may list or end the running queries, or their connections. The server takes
	// everyone for the same user, so it would show anyone's queries, with their values.
	ReachesOtherQueries bool
}

// AbilitiesOf reads the whole of a query, even an invalid one.
func AbilitiesOf(query string) Abilities {
	var changesUsers, reachesOthers bool
	var joined strings.Builder // the query without its spaces, backticks and literals
	previous := ""
	for current := range tokens(query) {
		if current.kind == space {
			continue
		}
		text := strings.ToUpper(current.text)
		changesUsers = changesUsers || changingUsers.hasCommand(previous, text)
		reachesOthers = reachesOthers || reachingOtherQueries.hasCommand(previous, text)
		if current.kind != literal {
			joined.WriteString(strings.Trim(text, "`"))
		}
		previous = text
	}
	return Abilities{
		ChangesUsers:        changesUsers || changingUsers.isCalledIn(joined.String()),
		ReachesOtherQueries: reachesOthers || reachingOtherQueries.isCalledIn(joined.String()),
	}
}

func (a ability) hasCommand(first, second string) bool {
	return slices.Contains(a.commands, [2]string{first, second})
}

func (a ability) isCalledIn(joined string) bool {
	return countAll(joined, a.procedures) > countAll(joined, a.harmless)
}

func countAll(text string, parts []string) (count int) {
	for _, part := range parts {
		count += strings.Count(text, part)
	}
	return count
}
