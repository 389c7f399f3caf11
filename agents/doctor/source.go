package doctor

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func (v *visit) sourceChecks() []check {
	connected := func(name string, run func(context.Context, *neo4jdb.Database) findings) check {
		return check{"Neo4j", name, []string{"neo4j"}, with(v.source, errNoSource, run)}
	}
	return []check{
		{"Neo4j", "login", []string{"neo4j"}, v.checkSourceLogin},
		connected("version", func(_ context.Context, db *neo4jdb.Database) findings {
			return version(db.Server, db.Server.Tested(), neo4jdb.TestedVersions)
		}),
		connected("privileges", v.checkRights),
		connected("transactions", v.checkTransactions),
		connected("writes", v.checkWrites),
	}
}

func (v *visit) checkSourceLogin(context.Context) findings {
	db, err := v.source()
	if err != nil {
		return foundError(Fault, err)
	}
	return ok("%s, as %s, database %s", v.Config.Neo4j.URL, v.Config.Neo4j.User, db.Name)
}

// deleting is the status of what stands in the way of a purge alone.
func (v *visit) deleting() Status { return faultIf(v.Config.Archive.Delete) }

func (v *visit) checkRights(ctx context.Context, db *neo4jdb.Database) findings {
	rights, err := db.Rights(ctx)
	switch {
	case err == nil:
		return judgeRights(rights, v.deleting())
	case ctx.Err() != nil:
		return unchecked(err)
	}
	const mend = "use a server and a login on which SHOW USER PRIVILEGES works"
	return found(v.deleting(), "a purge refuses to run, since it cannot %v", err).withHint(mend)
}

// judgeRights reports every obstacle to a purge in the purge's own words, and what else the login lacks.
func judgeRights(rights neo4jdb.Rights, deleting Status) (all findings) {
	if !rights.Enterprise {
		return ok("on the Community edition every login has all")
	}
	for _, denial := range rights.Denials {
		all = append(all, foundError(deleting, denial)...)
	}
	for _, privilege := range rights.Missing {
		status := Fault
		if privilege.ToChange {
			status = deleting
		}
		all = append(all, foundError(status, privilege.Lack(rights.Database))...)
	}
	for _, hindrance := range rights.Hindrances {
		all = append(all, foundError(Warning, hindrance)...)
	}
	if all == nil {
		return ok("enough to copy, delete and restore")
	}
	return all
}

func (v *visit) checkTransactions(ctx context.Context, db *neo4jdb.Database) findings {
	err := db.TryTransactions(ctx)
	if neo4jdb.Failed(err, neo4jdb.Denied, neo4jdb.Refused) {
		return foundError(v.deleting(), usererror.Wrap("a purge needs SHOW TRANSACTIONS, which failed", err))
	} else if err != nil {
		return unchecked(err)
	}
	return ok("the server lists them, as a purge needs")
}

func (v *visit) checkWrites(ctx context.Context, db *neo4jdb.Database) findings {
	readOnly, err := db.ReadOnly(ctx)
	switch {
	case err != nil:
		return unchecked(err)
	case readOnly && v.Config.Archive.Delete:
		return fault("the database is read-only, and archive.delete is on").
			withHint("make it writable, or switch archive.delete off")
	case readOnly:
		return ok("the database is read-only, which is enough to copy but not to delete or restore")
	}
	return ok("the database takes them")
}
