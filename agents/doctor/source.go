package doctor

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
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
		return fault("%v", err)
	}
	return ok("%s, as %s, database %s", v.Config.Neo4j.URL, v.Config.Neo4j.User, db.Name)
}

// deleting is the status of what stands in the way of a purge alone.
func (v *visit) deleting() Status { return faultIf(v.Config.Archive.Delete) }

func (v *visit) checkRights(ctx context.Context, db *neo4jdb.Database) (all findings) {
	rights, err := db.Rights(ctx)
	switch {
	case err != nil:
		return unchecked(err)
	case !rights.Enterprise:
		return ok("on the Community edition every login has all")
	}
	for _, privilege := range rights.Missing {
		if !privilege.ToChange {
			all = append(all, fault("the login lacks a privilege for copying; run %s", privilege.Command(db.Name))...)
		} else if privilege != neo4jdb.SeeTransactions {
			all = append(all, found(v.deleting(), "the login lacks a privilege for deleting and restoring; run %s", privilege.Command(db.Name))...)
		}
	}
	if len(rights.Denials) > 0 {
		all = append(all, found(v.deleting(), "what the login cannot read is not archived, and yet is deleted with its node (%s); use a login without a DENY", few(rights.Denials))...)
	}
	if all == nil {
		return ok("enough to copy, delete and restore")
	}
	return all
}

func (v *visit) checkTransactions(ctx context.Context, db *neo4jdb.Database) findings {
	err := db.TryTransactions(ctx)
	if neo4jdb.Failed(err, neo4jdb.Denied, neo4jdb.Refused) {
		return found(v.deleting(), "a purge needs SHOW TRANSACTIONS, which failed: %v", err)
	} else if err != nil {
		return unchecked(err)
	}
	rights, err := db.Rights(ctx)
	switch {
	case err != nil:
		return unchecked(err)
	case slices.Contains(rights.Missing, neo4jdb.SeeTransactions):
		return found(v.deleting(), "the login sees only its own, so a purge could not give way to a writer; run %s", neo4jdb.SeeTransactions.Command(db.Name))
	}
	return ok("the login sees those of other users, as a purge must")
}

func (v *visit) checkWrites(ctx context.Context, db *neo4jdb.Database) findings {
	readOnly, err := db.ReadOnly(ctx)
	switch {
	case err != nil:
		return unchecked(err)
	case readOnly && v.Config.Archive.Delete:
		return fault("the database is read-only, and archive.delete is on; make it writable, or switch archive.delete off")
	case readOnly:
		return ok("the database is read-only, which is enough to copy but not to delete or restore")
	}
	return ok("the database takes them")
}
