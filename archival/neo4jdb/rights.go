package neo4jdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Privilege is one grant that the login needs on the Enterprise edition. The Community edition has no roles.
type Privilege struct {
	Grant    string // with DB for the database
	ToChange bool   // only deleting and restoring need it

	// harm says what a purge would do without it. It is empty if the server's own error is safeguard enough.
	harm string
	// heldBy reports whether these grants include it.
	heldBy func(grants) bool
}

// The harms that a missing privilege or a denial can do.
const (
	hidesData           = "a purge could delete data that it cannot see"
	hidesWriters        = "a purge could not see the writers that wait for it"
	preventsTerminating = "a purge could not end the transactions of other users"
)

// Privileges are the least that the statements of this package need, besides the procedures that PUBLIC may execute.
var Privileges = []*Privilege{
	{Grant: "ACCESS ON DATABASE DB", heldBy: anyOf("ACCESS", allOnDatabase)},
	{Grant: "MATCH {*} ON GRAPH DB NODE *", harm: hidesData, heldBy: readsEvery("NODE")},
	{Grant: "MATCH {*} ON GRAPH DB RELATIONSHIP *", harm: hidesData, heldBy: readsEvery("RELATIONSHIP")},
	{Grant: "SHOW INDEX ON DATABASE DB", heldBy: anyOf("SHOW INDEX", "INDEX MANAGEMENT", allOnDatabase)},
	{Grant: "WRITE ON GRAPH DB", ToChange: true, heldBy: anyOf("WRITE", allOnGraph)},
	{Grant: "NAME MANAGEMENT ON DATABASE DB", ToChange: true, heldBy: anyOf("NAME MANAGEMENT", allOnDatabase)},
	SeeTransactions,
	{
		Grant:    "TERMINATE TRANSACTION (*) ON DATABASE DB",
		ToChange: true,
		harm:     preventsTerminating,
		heldBy:   anyOf("TERMINATE TRANSACTION (*)", allOnTransactions),
	},
}

// SeeTransactions lets a purge notice the writers that wait for it. Without it the server lists only our own
// transactions, and gives no error.
var SeeTransactions = &Privilege{
	Grant:    "SHOW TRANSACTION (*) ON DATABASE DB",
	ToChange: true,
	harm:     hidesWriters,
	heldBy:   anyOf("SHOW TRANSACTION (*)", allOnTransactions),
}

// Command returns the statement that grants the privilege to the role coldgraph.
func (p *Privilege) Command(database string) string {
	return "GRANT " + strings.Replace(p.Grant, "DB", Quote(database), 1) + " TO coldgraph"
}

// Lack says what follows if the login lacks the privilege, and how to grant it.
func (p *Privilege) Lack(database string) *usererror.Error {
	cause := "the login lacks a privilege for copying"
	switch {
	case p.harm != "":
		cause = "the login lacks a privilege, so " + p.harm
	case p.ToChange:
		cause = "the login lacks a privilege for deleting and restoring"
	}
	return usererror.New(cause, "run "+p.Command(database))
}

// Rights are what the login may do in one database. The zero value is the Community edition's: it may do everything.
type Rights struct {
	Enterprise bool
	Database   string
	Missing    []*Privilege
	// Denials make a purge unsafe, and Hindrances make some statements fail with an error.
	Denials, Hindrances []*usererror.Error
}

// PurgeObstacles gives each reason why a purge must refuse to run, with the command that removes it.
func (r Rights) PurgeObstacles() []string {
	var obstacles []string
	for _, denial := range r.Denials {
		obstacles = append(obstacles, denial.Error())
	}
	for _, privilege := range r.Missing {
		if privilege.harm != "" {
			obstacles = append(obstacles, privilege.Lack(r.Database).Error())
		}
	}
	return obstacles
}

// Rights asks the server what the login may do. It fails whenever the answer leaves that open.
func (db *Database) Rights(ctx context.Context) (rights Rights, err error) {
	err = Retry(ctx, func() (err error) {
		rights, err = readRights(db.Name, func(cypher string) ([]string, error) {
			return db.readTexts(ctx, cypher, nil)
		})
		return err
	})
	if err != nil {
		return Rights{}, fmt.Errorf("read the login's privileges: %w", err)
	}
	return rights, nil
}

const (
	editionQuery = "CALL dbms.components() YIELD name, edition WHERE name = 'Neo4j Kernel' RETURN edition"
	// The commands quote their names. The plain columns do not, so there a label named * looks like every label.
	privilegesQuery = "SHOW USER PRIVILEGES AS COMMANDS"
	homeQuery       = "SHOW HOME DATABASE YIELD name"
	authQuery       = `CALL dbms.listConfig('dbms.security.auth_enabled') YIELD name, value
		WHERE name = 'dbms.security.auth_enabled' RETURN value`
)

// readRights asks the server for the login's rights. ask runs a statement, and returns its first column.
func readRights(database string, ask func(cypher string) ([]string, error)) (Rights, error) {
	editions, err := ask(editionQuery)
	if err != nil || slices.Equal(editions, []string{Community}) {
		return Rights{}, err
	}
	commands, err := ask(privilegesQuery)
	if err == nil && len(commands) == 0 { // even a login with no other right has been granted ACCESS
		err = errors.New("the server lists none; use a login for which SHOW USER PRIVILEGES lists them")
	}
	if err != nil {
		// A server without authentication has no user to list, and restricts nobody.
		enabled, authErr := ask(authQuery)
		if authErr == nil && slices.Equal(enabled, []string{"false"}) {
			return Rights{Enterprise: true, Database: database}, nil
		}
		return Rights{}, err
	}
	homes, err := ask(homeQuery)
	if err != nil {
		return Rights{}, err
	}
	return rightsFrom(commands, database, homes), nil
}

// rightsFrom works out the rights from the rows of privilegesQuery. homes has the name of the login's home database,
// and is empty if the server withholds that.
func rightsFrom(commands []string, database string, homes []string) Rights {
	rights := Rights{Enterprise: true, Database: database}
	var granted grants
	for _, command := range commands {
		rule, understood := parseRule(command)
		switch {
		case !understood && strings.HasPrefix(command, "GRANT "):
			continue // It is safe to overlook a grant.
		case !understood:
			rights.Denials = append(rights.Denials, unknownRule(command))
		case !rule.appliesTo(database, homes):
			continue
		case rule.denies:
			rights.noteDenial(rule, command)
		default:
			granted = append(granted, rule)
		}
	}
	for _, privilege := range Privileges {
		if !privilege.heldBy(granted) {
			rights.Missing = append(rights.Missing, privilege)
		}
	}
	return rights
}

// noteDenial files a DENY by what it would do to a run. One that is not known to be harmless counts as unsafe.
func (r *Rights) noteDenial(rule accessRule, command string) {
	switch {
	case rule.harm() != "":
		denial := usererror.New("the login has a DENY, so "+rule.harm(), revokeHint(command))
		r.Denials = append(r.Denials, denial)
	case rule.isOneOf(hinderingActions):
		hindrance := usererror.New("the login has a DENY that may stop a run", revokeHint(command))
		r.Hindrances = append(r.Hindrances, hindrance)
	case !rule.isOneOf(irrelevantActions):
		r.Denials = append(r.Denials, unknownRule(command))
	}
}

func unknownRule(command string) *usererror.Error {
	const cause = "the login has a rule that coldgraph does not know, and that may hide data"
	return usererror.New(cause, revokeHint(command))
}

// revokeHint says how to get rid of a denial. The server writes $role in place of the role's name.
func revokeHint(command string) string {
	rest, denies := strings.CutPrefix(command, "DENY ")
	to := strings.LastIndex(rest, " TO ")
	if !denies || to < 0 {
		return fmt.Sprintf("use a login without %q", command)
	}
	rest = rest[:to] + " FROM " + rest[to+len(" TO "):]
	if rest, immutable := strings.CutPrefix(rest, "IMMUTABLE "); immutable {
		return "use a login without that role, or with authentication off run REVOKE IMMUTABLE DENY " + rest
	}
	return "use a login without that role, or run REVOKE DENY " + rest
}
