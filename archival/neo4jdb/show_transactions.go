package neo4jdb

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// blockerAge is how old a transaction must be to count as in a purge's way. So it is also about as long as a purge
// waits for a lock.
const blockerAge = 500 * time.Millisecond

// A serverTransaction is a row of SHOW TRANSACTIONS.
type serverTransaction struct {
	Blocker
	status             string
	queryID, statement string // empty between statements
	name               string // what Begin or Insert called it
	ours               bool   // whether it is of any coldgraph process
	lockCount          int64
	awaited            *Element // the entity whose lock it waits for, if any
}

// serverTransactions are the transactions of a database at one moment, oldest first.
type serverTransactions []serverTransaction

// OpenTransactions lists the applications' transactions that can still write, oldest first.
func (db *Database) OpenTransactions(ctx context.Context) ([]Blocker, error) {
	listed, err := db.showTransactionsWithRetry(ctx)
	return listed.blockersWhere(func(t serverTransaction) bool { return !t.ours && !t.ended() }), err
}

// showTransactions lists the database's transactions. It asks the server that takes writes.
func (db *Database) showTransactions(ctx context.Context) (serverTransactions, error) {
	const cypher = `SHOW TRANSACTIONS
		YIELD database, transactionId, username, clientAddress, elapsedTime, status, currentQueryId, currentQuery,
			metaData, activeLockCount, resourceInformation
		WHERE database = $database
		RETURN transactionId, username, clientAddress, elapsedTime.milliseconds, status, currentQueryId, currentQuery,
			coalesce(metaData.purge, metaData.restore), metaData.app = 'coldgraph', activeLockCount,
			resourceInformation`
	var listed serverTransactions
	err := db.write(ctx, cypher, parameters{"database": db.Name}, func(row []any) error {
		listed = append(listed, serverTransaction{
			Blocker: Blocker{
				ID:     as[string](row[0]),
				User:   as[string](row[1]),
				Client: as[string](row[2]),
				Age:    time.Duration(as[int64](row[3])) * time.Millisecond,
			},
			status:    as[string](row[4]),
			queryID:   as[string](row[5]),
			statement: as[string](row[6]),
			name:      as[string](row[7]),
			ours:      as[bool](row[8]),
			lockCount: as[int64](row[9]),
			awaited:   elementFrom(as[map[string]any](row[10])),
		})
		return nil
	})
	// A transaction that has just ended may be listed without its client and its metadata, and may then be ours.
	if slices.ContainsFunc(listed, func(t serverTransaction) bool { return !t.ours && t.Client != "" }) {
		db.applicationSeen.Store(true)
	}
	slices.SortFunc(listed, func(a, b serverTransaction) int { return cmp.Compare(b.Age, a.Age) })
	return listed, err
}

func (db *Database) showTransactionsWithRetry(ctx context.Context) (listed serverTransactions, err error) {
	err = Retry(ctx, func() (err error) {
		listed, err = db.showTransactions(ctx)
		return err
	})
	return listed, err
}

func (db *Database) terminateTransactions(ctx context.Context, ids []string) error {
	return db.write(ctx, "TERMINATE TRANSACTIONS $ids", parameters{"ids": ids}, nil)
}

// elementFrom reads the column resourceInformation. It returns nil unless that names a node or a relationship.
func elementFrom(information map[string]any) *Element {
	ids := as[[]any](information["resourceIds"])
	if len(ids) == 0 {
		return nil
	}
	switch information["resourceType"] {
	case "NODE", "NODE_RELATIONSHIP_GROUP_DELETE":
		return &Element{ID: as[int64](ids[0])}
	case "RELATIONSHIP", "RELATIONSHIP_DELETE":
		return &Element{Relationship: true, ID: as[int64](ids[0])}
	}
	return nil
}

// ended reports whether the transaction can no longer change anything. One that was terminated stays listed for as long
// as its client keeps the connection, and one that was terminated during its commit keeps its locks and goes on.
func (t serverTransaction) ended() bool {
	return strings.HasPrefix(t.status, "Terminated") && t.lockCount == 0
}

// waitsFor reports whether the transaction waits for a lock of the other. Its status then reads like
// "Blocked by: [neo4j-transaction-7, neo4j-transaction-9]".
func (t serverTransaction) waitsFor(other serverTransaction) bool {
	words := strings.FieldsFunc(t.status, func(r rune) bool { return strings.ContainsRune("[], ", r) })
	return slices.Contains(words, other.ID)
}

// mayHoldUpCommit reports whether the transaction is an application's, has locks, and has been open for long.
func (t serverTransaction) mayHoldUpCommit() bool {
	return !t.ours && t.lockCount > 0 && t.Age >= blockerAge
}

// findOpen returns the transaction with this name, unless it has ended.
func (listed serverTransactions) findOpen(name string) (_ serverTransaction, open bool) {
	for _, t := range listed {
		if t.name == name && !t.ended() {
			return t, true
		}
	}
	return serverTransaction{}, false
}

// blockersWhere returns the transactions that pass a test.
func (listed serverTransactions) blockersWhere(test func(serverTransaction) bool) []Blocker {
	var blockers []Blocker
	for _, t := range listed {
		if test(t) {
			blockers = append(blockers, t.Blocker)
		}
	}
	return blockers
}

// possibleBlockersOf lists the transactions that a commit may be waiting for. Neo4j does not say which it is.
func (listed serverTransactions) possibleBlockersOf(committing serverTransaction) []Blocker {
	return listed.blockersWhere(func(t serverTransaction) bool {
		return t.mayHoldUpCommit() && !t.waitsFor(committing)
	})
}
