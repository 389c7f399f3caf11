package neo4jdb

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// Tested reports whether coldgraph's tests run on this version.
func (s Server) Tested() bool {
	return slices.Contains([][2]int{{4, 4}, {5, 26}, {2026, 8}}, [2]int{s.Major, s.Minor})
}

// TestedVersions names the versions for which Tested is true.
const TestedVersions = "Neo4j 4.4, 5.26 and 2026.08"

// A Privilege is one grant that the login needs on the Enterprise edition. The Community edition has no roles.
type Privilege struct {
	Grant    string // with DB for the database
	ToChange bool   // only deleting and restoring need it
	// given matches the grants that include it, as the server lists them.
	given string
}

const readsAll = `(ALL GRAPH PRIVILEGES ON|(MATCH|READ) \{\*\} ON .* `

// Privileges are the least that the statements of this package need, besides the procedures that PUBLIC may execute.
var Privileges = []Privilege{
	{"ACCESS ON DATABASE DB", false, `(ACCESS|ALL DATABASE PRIVILEGES) ON`},
	{"MATCH {*} ON GRAPH DB NODE *", false, readsAll + `NODE \*)`},
	{"MATCH {*} ON GRAPH DB RELATIONSHIP *", false, readsAll + `RELATIONSHIP \*)`},
	{"SHOW INDEX ON DATABASE DB", false, `(SHOW INDEX|INDEX MANAGEMENT|ALL DATABASE PRIVILEGES) ON`},
	{"WRITE ON GRAPH DB", true, `(WRITE|ALL GRAPH PRIVILEGES) ON`},
	{"NAME MANAGEMENT ON DATABASE DB", true, `(NAME MANAGEMENT|ALL DATABASE PRIVILEGES) ON`},
	SeeTransactions,
}

// SeeTransactions lets a purge notice the writers that wait for it. Without it the server lists only our own, and no error.
var SeeTransactions = Privilege{"SHOW TRANSACTION (*) ON DATABASE DB", true, `(SHOW TRANSACTION|TRANSACTION MANAGEMENT) \(\*\) ON`}

// Command grants the privilege to the role coldgraph.
func (p Privilege) Command(database string) string {
	return "GRANT " + strings.Replace(p.Grant, "DB", Quote(database), 1) + " TO coldgraph"
}

// Rights are what the login may do.
type Rights struct {
	Enterprise bool
	Missing    []Privilege
	Denials    []string // DENY commands; those on reading hide data without an error
}

// Rights asks the server what the login may do.
func (db *Database) Rights(ctx context.Context) (Rights, error) {
	editions, err := db.glanceAtTexts(ctx, "CALL dbms.components() YIELD edition RETURN edition", nil)
	if err != nil || !slices.Contains(editions, "enterprise") {
		return Rights{}, err
	}
	commands, err := db.glanceAtTexts(ctx, "SHOW USER PRIVILEGES AS COMMANDS", nil)
	return rightsFrom(commands, db.Name), err
}

func rightsFrom(commands []string, database string) Rights {
	here := regexp.MustCompile(` ON (HOME |DEFAULT |(DATABASE|GRAPH) (\*|` + regexp.QuoteMeta(Quote(database)) + `) )`)
	commands = slices.DeleteFunc(slices.Clone(commands), func(command string) bool { return !here.MatchString(command) })
	rights := Rights{Enterprise: true}
	for _, privilege := range Privileges {
		if !slices.ContainsFunc(commands, regexp.MustCompile(`^GRANT (IMMUTABLE )?`+privilege.given).MatchString) {
			rights.Missing = append(rights.Missing, privilege)
		}
	}
	for _, command := range commands {
		if strings.HasPrefix(command, "DENY ") {
			rights.Denials = append(rights.Denials, command)
		}
	}
	return rights
}

// TryTransactions runs the statement by which a purge looks for waiting writers.
func (db *Database) TryTransactions(ctx context.Context) error {
	_, err := db.transactions(ctx)
	return err
}

// ReadOnly reports whether the database refuses writes.
func (db *Database) ReadOnly(ctx context.Context) (bool, error) {
	access, err := db.glanceAtTexts(ctx, "SHOW DATABASES YIELD name, access WHERE name = $name RETURN access", parameters{"name": db.Name})
	return len(access) > 0 && !slices.Contains(access, "read-write"), err
}
