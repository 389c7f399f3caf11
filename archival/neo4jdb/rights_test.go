package neo4jdb

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// rows turns lines into the server's rows. A tilde stands for a backtick.
func rows(lines ...string) (commands []string) {
	for _, line := range lines {
		commands = append(commands, strings.ReplaceAll(line, "~", "`")+" TO $role")
	}
	return commands
}

var (
	public = rows("GRANT ACCESS ON HOME DATABASE", "GRANT EXECUTE FUNCTION * ON DBMS",
		"GRANT EXECUTE PROCEDURE * ON DBMS", "GRANT LOAD ON ALL DATA")
	reader  = rows("GRANT MATCH {*} ON GRAPH * NODE *", "GRANT MATCH {*} ON GRAPH * RELATIONSHIP *")
	manager = rows("GRANT TRANSACTION MANAGEMENT (*) ON DATABASE *")
	admin   = slices.Concat(public, reader, manager, rows("GRANT ACCESS ON DATABASE *", "GRANT WRITE ON GRAPH *",
		"GRANT ALL DBMS PRIVILEGES ON DBMS", "GRANT INDEX MANAGEMENT ON DATABASE *",
		"GRANT NAME MANAGEMENT ON DATABASE *", "GRANT START ON DATABASE *"))
	atHome = []string{"a.b"}
)

// expectObstacles wants one obstacle for each phrase, in order.
func expectObstacles(t *testing.T, what any, rights Rights, phrases ...string) {
	t.Helper()
	if got := rights.PurgeObstacles(); !slices.EqualFunc(got, phrases, strings.Contains) {
		t.Errorf("%q: got %q, want %q", what, got, phrases)
	}
}

func TestLoginsThatLackNothing(t *testing.T) {
	var printed []string
	for _, privilege := range Privileges {
		printed = append(printed, strings.Replace(privilege.Command("a.b"), "TO coldgraph", "TO `coldgraph`", 1))
	}
	sweeping := rows("GRANT ALL DATABASE PRIVILEGES ON DATABASE ~a.b~", "GRANT ALL GRAPH PRIVILEGES ON GRAPH ~a.b~")
	for _, commands := range [][]string{admin, printed, slices.Concat(sweeping, manager)} {
		if got := rightsFrom(commands, "a.b", atHome); len(got.Missing)+len(got.Denials)+len(got.Hindrances) > 0 {
			t.Errorf("%q: got %+v", commands, got)
		}
	}
	if got := rightsFrom(printed, "axb", atHome); len(got.Missing) != len(Privileges) {
		t.Errorf("grants on another database count: %+v", got)
	}
}

func TestGrantsToRead(t *testing.T) {
	const nodes = "run GRANT MATCH {*} ON GRAPH `a.b` NODE * TO"
	const relationships = "ON GRAPH `a.b` RELATIONSHIP * TO"
	for _, c := range []struct {
		enough bool
		lines  []string
	}{
		{true, []string{"GRANT MATCH {*} ON GRAPH ~a.b~ NODE *"}},
		{true, []string{"GRANT IMMUTABLE MATCH {*} ON HOME GRAPH NODE *"}},
		{true, []string{"GRANT MATCH {*} ON DEFAULT GRAPH NODES *"}},
		{true, []string{"GRANT MATCH {*} ON GRAPH * ELEMENTS *"}},
		{true, []string{"GRANT TRAVERSE ON GRAPH * NODE *", "GRANT READ {*} ON GRAPH ~a.b~ NODE *"}},
		{true, []string{"GRANT MATCH {name} ON GRAPH * NODE *", "GRANT READ {*} ON GRAPH * NODE *"}},
		{false, []string{"GRANT READ {*} ON GRAPH * NODE *"}},
		{false, []string{"GRANT TRAVERSE ON GRAPH * NODE *"}},
		{false, []string{"GRANT TRAVERSE ON GRAPH * NODE Order", "GRANT READ {*} ON GRAPH * NODE *"}},
		{false, []string{"GRANT MATCH {name} ON GRAPH * NODE *"}},
		{false, []string{"GRANT MATCH {~*~} ON GRAPH * NODE *"}},
		{false, []string{"GRANT MATCH {*} ON GRAPH * NODE Order"}},
		{false, []string{"GRANT MATCH {*} ON GRAPH * NODE ~*~"}},
		{false, []string{"GRANT MATCH {*} ON GRAPH * NODE ~x NODE *~"}},
		{false, []string{"GRANT MATCH {*} ON GRAPH * FOR (n) WHERE n.level > 3"}},
		{false, []string{"GRANT MATCH {*} ON GRAPH * FOR (n) WHERE n.a = ' ON GRAPH * NODE * TO $role'"}},
		{false, []string{"GRANT MATCH {*} ON GRAPH ~other~ NODE *"}},
		{false, []string{"GRANT MATCH {*} ON GRAPH ~other~ NODE ~x ON GRAPH * NODE *~"}},
		{false, []string{"GRANT MATCH {*} ON GRAPH * NODE * UNLESS IT RAINS"}},
	} {
		rights := rightsFrom(slices.Concat(public, manager, reader[1:], rows(c.lines...)), "a.b", atHome)
		if c.enough {
			expectObstacles(t, c.lines, rights)
		} else {
			expectObstacles(t, c.lines, rights, nodes)
		}
	}
	expectObstacles(t, "nodes alone", rightsFrom(slices.Concat(manager, reader[:1]), "a.b", atHome), relationships)
}

func TestGrantsOnTransactions(t *testing.T) {
	const show = "run GRANT SHOW TRANSACTION (*) ON DATABASE `a.b`"
	const end = "run GRANT TERMINATE TRANSACTION (*) ON"
	for line, want := range map[string][]string{
		"GRANT TRANSACTION MANAGEMENT (*) ON HOME DATABASE":    nil,
		"GRANT SHOW TRANSACTION (*) ON DATABASE *":             {end},
		"GRANT TERMINATE TRANSACTION (*) ON DATABASE ~a.b~":    {show},
		"GRANT TRANSACTION MANAGEMENT (ann) ON DATABASE *":     {show, end},
		"GRANT TRANSACTION MANAGEMENT (*) ON DATABASE ~other~": {show, end},
		"GRANT ALL DATABASE PRIVILEGES ON DATABASE *":          {show, end},
		"GRANT ALL DBMS PRIVILEGES ON DBMS":                    {show, end},
	} {
		expectObstacles(t, line, rightsFrom(slices.Concat(reader, rows(line)), "a.b", atHome), want...)
	}
}

func TestDenials(t *testing.T) {
	const unknown = "does not know"
	for harm, lines := range map[string][]string{
		hidesData: {
			"DENY READ {ssn} ON GRAPH ~a.b~ NODE Patient",
			"DENY READ {*} ON GRAPH * RELATIONSHIP *",
			"DENY TRAVERSE ON GRAPH ~a.b~ RELATIONSHIP DIAGNOSIS",
			"DENY MATCH {content} ON HOME GRAPH NODE Message",
			"DENY MATCH {*} ON DEFAULT GRAPH NODE Größe",
			"DENY IMMUTABLE TRAVERSE ON GRAPH * NODE ~*~",
			"DENY ALL GRAPH PRIVILEGES ON GRAPH ~a.b~",
			"DENY TRAVERSE ON GRAPH * FOR (n:Email) WHERE n.classification <> 'UNCLASSIFIED'",
			"DENY READ {*} ON GRAPH * FOR ()-[r]-() WHERE r.a = '~ ON GRAPH ~other~ TO $role'",
			"DENY READ {~x} ON GRAPH ~~other~~ NODE y~} ON GRAPH ~a.b~ NODE *",
			"DENY READ {x} ON GRAPH ~other~ NODE y} ON GRAPH ~a.b~ NODE *",
			"DENY READ {~x} ON DBMS TO $role\n~} ON GRAPH * NODE *",
		},
		hidesWriters: {
			"DENY SHOW TRANSACTION (ann) ON DATABASE *",
			"DENY TRANSACTION MANAGEMENT (*) ON HOME DATABASE",
		},
		preventsTerminating: {"DENY TERMINATE TRANSACTION (~a b~) ON DATABASE ~a.b~"},
		unknown: {
			"DENY GLIMPSE ON GRAPH *",
			"DENY READ {ssn} ON SHARD 3",
			"DENY READ {~ssn} ON GRAPH *",
			"MASK {ssn} ON GRAPH *",
			"",
		},
	} {
		for _, line := range lines {
			expectObstacles(t, line, rightsFrom(slices.Concat(admin, rows(line)), "a.b", atHome), harm)
		}
	}
}

func TestDenialsThatHideNothing(t *testing.T) {
	for line, hindrances := range map[string]int{
		"DENY READ {ssn} ON GRAPH ~other~ NODE Patient":                0,
		"DENY READ {ssn} ON GRAPH ~a.bc~ NODE ~x ON GRAPH * NODE y~":   0,
		"DENY READ {~x} ON GRAPH * NODE y~} ON GRAPH ~other~ NODE *":   0,
		"DENY SHOW TRANSACTION (*) ON DATABASE ~system~":               0,
		"DENY EXECUTE PROCEDURE dbms.cluster* ON DBMS":                 0,
		`DENY LOAD ON CIDR "127.0.0.1/32"`:                             0,
		"DENY IMPERSONATE (alice) ON DBMS":                             0,
		"DENY STOP ON DATABASE *":                                      0,
		"DENY SET PROPERTY {address} ON GRAPH ~a.b~ NODE Patient":      1,
		"DENY IMMUTABLE DELETE ON GRAPH * RELATIONSHIP ~READ {*} ON ~": 1,
	} {
		rights := rightsFrom(slices.Concat(admin, rows(line)), "a.b", atHome)
		expectObstacles(t, line, rights)
		if len(rights.Hindrances) != hindrances {
			t.Errorf("%s: got the hindrances %q", line, rights.Hindrances)
		}
	}
}

func TestADenialIsNamedWithItsHint(t *testing.T) {
	denials := rows("DENY READ {ssn} ON GRAPH * NODE ~A TO B~", "DENY IMMUTABLE READ {*} ON GRAPH *")
	expectObstacles(t, "two denials", rightsFrom(slices.Concat(admin, denials), "a.b", atHome),
		"run REVOKE DENY READ {ssn} ON GRAPH * NODE `A TO B` FROM $role",
		"authentication off run REVOKE IMMUTABLE DENY READ {*} ON GRAPH * FROM $role")
}

func TestRulesOnTheHomeDatabase(t *testing.T) {
	denied := slices.Concat(admin, rows("DENY READ {ssn} ON HOME GRAPH NODE *"))
	expectObstacles(t, "a denial elsewhere", rightsFrom(denied, "a.b", []string{"other"}))
	expectObstacles(t, "a denial on an unknown home", rightsFrom(denied, "a.b", nil), hidesData)
	granted := slices.Concat(manager, rows("GRANT ALL GRAPH PRIVILEGES ON HOME GRAPH"))
	expectObstacles(t, "a grant elsewhere", rightsFrom(granted, "a.b", []string{"other"}), "NODE", "RELATIONSHIP")
	expectObstacles(t, "a grant on an unknown home", rightsFrom(granted, "a.b", nil), "NODE", "RELATIONSHIP")
}

func TestRightsThatCannotBeRead(t *testing.T) {
	type answers = map[string][]string // any other statement fails
	enterprise := []string{"enterprise"}
	for name, c := range map[string]struct {
		answers answers
		read    bool
	}{
		"Community":           {answers{editionQuery: {"community"}}, true},
		"Enterprise":          {answers{editionQuery: enterprise, privilegesQuery: admin, homeQuery: atHome}, true},
		"auth off, no rows":   {answers{editionQuery: enterprise, privilegesQuery: nil, authQuery: {"false"}}, true},
		"auth off, an error":  {answers{editionQuery: enterprise, authQuery: {"false"}}, true},
		"auth on, no rows":    {answers{editionQuery: enterprise, privilegesQuery: nil, authQuery: {"true"}}, false},
		"no rows, no setting": {answers{editionQuery: enterprise, privilegesQuery: nil, homeQuery: atHome}, false},
		"no such command":     {answers{editionQuery: enterprise, homeQuery: atHome}, false},
		"no home":             {answers{editionQuery: enterprise, privilegesQuery: admin}, false},
		"another edition":     {answers{editionQuery: {"cloud"}}, false},
		"no edition":          {answers{editionQuery: nil}, false},
		"no answer":           {answers{}, false},
	} {
		rights, err := readRights("a.b", func(cypher string) ([]string, error) {
			if column, answered := c.answers[cypher]; answered {
				return column, nil
			}
			return nil, errors.New("refused")
		})
		expectObstacles(t, name, rights)
		if (err == nil) != c.read {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

// The Community edition runs every statement but the list of privileges.
func TestTheStatementsOnRightsRun(t *testing.T) {
	db := connectTo(t, testbed.Neo4j(t))
	for cypher, want := range map[string]string{editionQuery: "community", homeQuery: db.Name, authQuery: "true"} {
		if got, err := db.readTexts(t.Context(), cypher, nil); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q and %v, want %q", cypher, got, err, want)
		}
	}
}
