package doctor

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func (e *examiner) neo4jArea() area {
	withSource := func(run func(context.Context, *neo4jdb.Database) findings) checkFunc {
		return ifConnected(e.source, errNoNeo4j, run)
	}
	return area{
		name:  "Neo4j",
		needs: []string{"neo4j"},
		checks: []check{
			{name: "login", run: e.checkNeo4jLogin},
			{name: "version", run: withSource(checkNeo4jVersion)},
			{name: "privileges", run: withSource(e.checkNeo4jPrivileges)},
			{name: "transactions", run: withSource(e.checkShowTransactions)},
			{name: "writes", run: withSource(e.checkWritable)},
		},
	}
}

func (e *examiner) checkNeo4jLogin(context.Context) findings {
	source, err := e.source()
	if err != nil {
		return foundError(Fault, err)
	}
	return ok("%s, as %s, database %s", e.config.Neo4j.URL, e.config.Neo4j.User, source.Name)
}

func checkNeo4jVersion(_ context.Context, source *neo4jdb.Database) findings {
	return versionFinding(source.Server, source.Server.Tested(), neo4jdb.TestedVersions)
}

func (e *examiner) checkNeo4jPrivileges(ctx context.Context, source *neo4jdb.Database) findings {
	rights, err := source.Rights(ctx)
	switch {
	case err == nil:
		return rightsFindings(rights, e.purgeObstacleStatus())
	case ctx.Err() != nil:
		return unchecked(err)
	default:
		return found(e.purgeObstacleStatus(), "a purge refuses to run, since it cannot %v", err).
			withHint("use a server and a login on which SHOW USER PRIVILEGES works")
	}
}

// rightsFindings reports every obstacle to a purge, in the words that the purge would use and with the given status. It
// also reports what else the login lacks.
func rightsFindings(rights neo4jdb.Rights, purgeObstacle Status) findings {
	if !rights.Enterprise {
		return ok("on the Community edition every login has all")
	}
	var all findings
	for _, denial := range rights.Denials {
		all = append(all, foundError(purgeObstacle, denial)...)
	}
	for _, privilege := range rights.Missing {
		status := Fault
		if privilege.ToChange {
			status = purgeObstacle
		}
		all = append(all, foundError(status, privilege.Lack(rights.Database))...)
	}
	for _, hindrance := range rights.Hindrances {
		all = append(all, foundError(Warning, hindrance)...)
	}
	if len(all) == 0 {
		return ok("enough to copy, delete and restore")
	}
	return all
}

func (e *examiner) checkShowTransactions(ctx context.Context, source *neo4jdb.Database) findings {
	err := source.TryTransactions(ctx)
	switch {
	case neo4jdb.Failed(err, neo4jdb.Denied, neo4jdb.Refused):
		return foundError(e.purgeObstacleStatus(), usererror.Wrap("a purge needs SHOW TRANSACTIONS, which failed", err))
	case err != nil:
		return unchecked(err)
	default:
		return ok("the server lists them, as a purge needs")
	}
}

func (e *examiner) checkWritable(ctx context.Context, source *neo4jdb.Database) findings {
	readOnly, err := source.ReadOnly(ctx)
	switch {
	case err != nil:
		return unchecked(err)
	case readOnly && e.config.Archive.Delete:
		return fault("the database is read-only, and archive.delete is on").
			withHint("make it writable, or switch archive.delete off")
	case readOnly:
		return ok("the database is read-only, which is enough to copy but not to delete or restore")
	default:
		return ok("the database takes them")
	}
}
