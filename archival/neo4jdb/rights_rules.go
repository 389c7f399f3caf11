package neo4jdb

import (
	"regexp"
	"slices"
	"strings"
)

// An accessRule is one row of SHOW USER PRIVILEGES AS COMMANDS.
type accessRule struct {
	denies   bool
	action   string // with its qualifier, as in "READ {ssn}" or "SHOW TRANSACTION (*)"
	home     bool   // it is on the login's home database; DEFAULT is the older word for HOME
	database string // otherwise "*" or a name as the server spells it; empty if the rule is not on a database
	elements string // such as "NODE Person" or "FOR (n) WHERE n.open"; empty for all
}

const (
	quotedName = "(?:`[^`]*`)+"
	anyName    = `(?:\*|` + quotedName + `|[\pL\pN\pM\p{Pc}\p{Sc}.-]+)`
)

// ruleForm captures GRANT or DENY, the action, HOME or DEFAULT, the database, and the elements. It reads from the left
// and steps over quoted names, so that no name and no value can pass for a keyword.
var ruleForm = regexp.MustCompile(`(?s)^(GRANT|DENY) (?:IMMUTABLE )?((?:` + quotedName + "|[^`])+?) ON " +
	`(?:(HOME|DEFAULT) (?:GRAPH|DATABASE)|(?:GRAPH|DATABASE)S? (` + anyName + `)|DBMS|ALL DATA|(?:CIDR|URL) "[^"]*")` +
	`(?: ((?:NODE|RELATIONSHIP|ELEMENT)S? ` + anyName + `|FOR \(.*))? TO (?:\$role|` + quotedName + `)$`)

func parseRule(command string) (_ accessRule, understood bool) {
	parts := ruleForm.FindStringSubmatch(command)
	if parts == nil {
		return accessRule{}, false
	}
	return accessRule{
		denies:   parts[1] == "DENY",
		action:   parts[2],
		home:     parts[3] != "",
		database: parts[4],
		elements: parts[5],
	}, true
}

// appliesTo reports whether the rule is on this database. It needs no list of aliases, since the server files a rule
// under the database that an alias stands for. If the home database is unknown, a denial on it counts and a grant does
// not.
func (r accessRule) appliesTo(database string, homes []string) bool {
	if r.home {
		return slices.Contains(homes, database) || (r.denies && len(homes) == 0)
	}
	return r.database == "*" || strings.EqualFold(strings.Trim(r.database, "`"), database)
}

// isOneOf reports whether the rule's action begins with one of these words or phrases.
func (r accessRule) isOneOf(actions []string) bool {
	return slices.ContainsFunc(actions, func(action string) bool { return strings.HasPrefix(r.action+" ", action+" ") })
}

// covers reports whether the rule is on every entity of a kind, which is NODE or RELATIONSHIP.
func (r accessRule) covers(kind string) bool {
	return slices.Contains([]string{"", "ELEMENT *", "ELEMENTS *", kind + " *", kind + "S *"}, r.elements)
}

const (
	allOnGraph        = "ALL GRAPH PRIVILEGES"
	allOnDatabase     = "ALL DATABASE PRIVILEGES" // it leaves out the privileges on transactions
	allOnTransactions = "TRANSACTION MANAGEMENT (*)"
)

// To deny an action in these lists hides nothing from a purge. A denial that is in neither list, and has no known
// harm, stops a purge all the same.
var (
	// irrelevantActions are in no statement of this package that runs on the source.
	irrelevantActions = []string{"START", "STOP", "ALTER", "DROP", "SHOW CONSTRAINT", "CONSTRAINT MANAGEMENT"}
	// hinderingActions fail with an error if they are denied.
	hinderingActions = []string{
		"ACCESS", allOnDatabase, "SHOW INDEX", "INDEX MANAGEMENT", "NAME MANAGEMENT",
		"WRITE", "CREATE", "DELETE", "MERGE", "SET", "REMOVE",
	}
)

// harm says what a purge would do if the rule's action were denied, whatever the label, property or user.
func (r accessRule) harm() string {
	switch {
	case r.isOneOf([]string{"TRAVERSE", "READ", "MATCH", allOnGraph}):
		return hidesData
	case r.isOneOf([]string{"SHOW TRANSACTION", "TRANSACTION MANAGEMENT"}):
		return hidesWriters
	case r.isOneOf([]string{"TERMINATE TRANSACTION"}):
		return preventsTerminating
	}
	return ""
}

// grants are the GRANT rules that apply to one database.
type grants []accessRule

// anyOf returns a test for a grant of one of these actions.
func anyOf(actions ...string) func(grants) bool {
	return func(all grants) bool {
		return slices.ContainsFunc(all, func(r accessRule) bool { return slices.Contains(actions, r.action) })
	}
}

// readsEvery returns a test for two rights, which may come from different rules: to find each entity of a kind, and to
// read all of its properties.
func readsEvery(kind string) func(grants) bool {
	return func(all grants) bool {
		var finds, reads bool
		for _, rule := range all {
			if !rule.covers(kind) {
				continue
			}
			if rule.isOneOf([]string{"TRAVERSE", "MATCH", allOnGraph}) {
				finds = true
			}
			if slices.Contains([]string{"READ {*}", "MATCH {*}", allOnGraph}, rule.action) {
				reads = true
			}
		}
		return finds && reads
	}
}
