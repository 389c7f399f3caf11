package cypher

import (
	"strings"
	"testing"
)

var redactions = map[string]string{
	"MATCH (c:Customer {name: 'Ada'}) RETURN c.age > 36": "MATCH (c:Customer {name: ?}) RETURN c.age > ?",
	`RETURN "it's", 'say "no"', 'it\'s', 'ends in \\'`:   "RETURN ?, …",
	"RETURN -1.5e-3 + .5 + 0x1F + 1_000":                 "RETURN -?-? + ? + ? + ?",
	"RETURN TRUE, n.true, null, $iban, $1":               "RETURN ?, n.true, null, $iban, $1",
	"MATCH (n1:`It's 4`)-[*1..3]->() RETURN n1.line2":    "MATCH (n1:`It's 4`)-[*?..?]->() RETURN n1.line2",
	"WHERE n.id IN [1, 2, -3, 4, 5]":                     "WHERE n.id IN [?, …]",
	"RETURN 1 // Ada's order\n/* of 'Ada' */ AS x":       "RETURN ?  \n  AS x",
	"RETURN 'http://host/*' AS url":                      "RETURN ? AS url",
	"RETURN 'Ada'AS name":                                "RETURN ?AS name",
	`RETURN \u0027Ada\u0027, '\\u0027'`:                  "RETURN ?, ?",

	// As people mistype them.
	"WHERE n.name = 'Ada RETURN n":                     "WHERE n.name = …",
	"WHERE n.name = 'O'Brien' RETURN n":                "WHERE n.name = ?…",
	"WHERE n.name = 'Ada AND n.key =~ '(?i)ada l.*'":   "WHERE n.name = ?…",
	"WHERE n.name IN ['Ada, '12 Baker Street', 'Bob']": "WHERE n.name IN [?…",
	`WHERE n.path = 'C:\' AND n.url = '/home/ada'`:     "WHERE n.path = ?…",
	"-- Ada\nRETURN 1":                                 "…",
	"RETURN 1 # Ada":                                   "RETURN ? …",
	"WHERE n.name = “Ada” RETURN n":                    "WHERE n.name = …",
	"WHERE n.mail = ada.l@example.com RETURN":          "WHERE n.mail = …",
}

func TestRedact(t *testing.T) {
	for query, want := range redactions {
		if got := Redact(query); got != want {
			t.Errorf("%s\n got %q\nwant %q", query, got, want)
		}
	}
}

func TestChangesUsers(t *testing.T) {
	for query, want := range map[string]bool{
		"CREATE USER x SET PASSWORD 'y'":                              true,
		"CYPHER 5 USE system create or replace/**/user x":             true,
		"ALTER CURRENT USER SET PASSWORD FROM 'a' TO 'b'":             true,
		`\u0044ROP USER neo4j`:                                        true,
		"RENAME\u00a0USER neo4j TO x":                                 true,
		"CALL `dbms` . security.createUser('x', 'y')":                 true,
		"CALL dbms.security.showCurrentUser()":                        false,
		"SHOW CURRENT USER":                                           false,
		"MATCH (user:User) WHERE user.note = 'DROP USER' RETURN user": false,
	} {
		if got := AbilitiesOf(query).ChangesUsers; got != want {
			t.Errorf("%s: got %t", query, got)
		}
	}
}

func TestReachesOtherQueries(t *testing.T) {
	for query, want := range map[string]bool{
		"SHOW TRANSACTIONS YIELD currentQuery, parameters":            true,
		"USE system show /* one */ transaction 'neo4j-transaction-4'": true,
		"TERMINATE TRANSACTIONS $ids":                                 true,
		"CALL dbms.listQueries":                                       true,
		"CALL dbms.`killConnections`(['bolt-1'])":                     true,
		"SHOW INDEXES":           false,
		"CALL dbms.listConfig()": false,
		"MATCH (show)-->(transaction) RETURN show, transaction":        false,
		"MATCH (n) CALL { WITH n RETURN 1 AS x } IN TRANSACTIONS":      false,
		"MATCH (n) WHERE n.note = 'SHOW TRANSACTIONS' RETURN count(n)": false,
	} {
		if got := AbilitiesOf(query).ReachesOtherQueries; got != want {
			t.Errorf("%s: got %t", query, got)
		}
	}
}

// FuzzRedact requires that any text is split whole, and that what a string holds does not show in the log.
func FuzzRedact(f *testing.F) {
	for query := range redactions {
		f.Add(query)
	}
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	f.Fuzz(func(t *testing.T, text string) {
		var joined strings.Builder
		for current := range tokens(text) {
			joined.WriteString(current.text)
		}
		if joined.String() != decodeEscapes(text) {
			t.Errorf("the tokens of %q are %q", text, joined.String())
		}
		hasQuotedName := strings.Contains(decodeEscapes(text), "`")
		if redacted := Redact(text); !hasQuotedName && strings.ContainsAny(redacted, `'"`) {
			t.Errorf("%q is logged as %q", text, redacted)
		}
		asString := "RETURN '" + escape.Replace(text) + "' AS x"
		if got := Redact(asString); got != "RETURN ? AS x" || AbilitiesOf(asString).ChangesUsers {
			t.Errorf("%q is logged as %q, or refused", asString, got)
		}
	})
}
