package neo4jdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// courtesy is how long a purge waits for statements that may have found an entity and not yet asked for its lock.
	courtesy = 250 * time.Millisecond
	// A statement that has run for longer than reportAge is taken for a report, which would starve the purge.
	reportAge = 2 * time.Second
	// lockPatience is how long a purge waits for a lock, and how old a transaction must be to count as in its way.
	lockPatience = 500 * time.Millisecond
)

// A Blocker is an application's transaction for which a purge waits. It has no statement, since that may hold data.
type Blocker struct {
	ID, User, Client string
	Age              time.Duration
}

func (b Blocker) String() string {
	return fmt.Sprintf("%s (user %s, from %s, open for %s)", b.ID, cmp.Or(b.User, "unknown"), cmp.Or(b.Client, "the server"), b.Age.Round(time.Second))
}

// NameBlockers words the first few of a list.
func NameBlockers(blockers []Blocker) string {
	const most = 3
	var names []string
	for _, blocker := range blockers[:min(most, len(blockers))] {
		names = append(names, blocker.String())
	}
	if len(blockers) > most {
		names = append(names, fmt.Sprintf("and %d more", len(blockers)-most))
	}
	return strings.Join(names, ", ")
}

// A Resource is a node or a relationship that can be locked.
type Resource struct {
	Relationship bool
	ID           int64
}

// A transaction is a row of SHOW TRANSACTIONS.
type transaction struct {
	Blocker
	status             string
	queryID, statement string // empty between statements
	name               string // what Begin or Insert called it
	ours               bool
	locks              int64
	wants              *Resource // what it waits for, if that is an entity
}

// transactions lists the database's transactions, oldest first. It goes to the server that takes writes.
func (db *Database) transactions(ctx context.Context) ([]transaction, error) {
	const cypher = `SHOW TRANSACTIONS YIELD database, transactionId, username, clientAddress, elapsedTime, status, currentQueryId,
		currentQuery, metaData, activeLockCount, resourceInformation WHERE database = $database
		RETURN transactionId, username, clientAddress, elapsedTime.milliseconds, status, currentQueryId, currentQuery,
		coalesce(metaData.purge, metaData.restore), metaData.app = 'coldgraph', activeLockCount, resourceInformation`
	var all []transaction
	err := db.write(ctx, cypher, parameters{"database": db.Name}, func(row []any) error {
		all = append(all, transaction{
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
			locks:     as[int64](row[9]),
			wants:     resourceFrom(as[map[string]any](row[10])),
		})
		return nil
	})
	// One that has just ended may be listed without its client and its metadata.
	if slices.ContainsFunc(all, func(t transaction) bool { return !t.ours && t.Client != "" }) {
		db.shared.Store(true)
	}
	slices.SortFunc(all, func(a, b transaction) int { return cmp.Compare(b.Age, a.Age) })
	return all, err
}

func (db *Database) transactionsWithRetry(ctx context.Context) (all []transaction, err error) {
	err = Retry(ctx, func() (err error) {
		all, err = db.transactions(ctx)
		return err
	})
	return all, err
}

func resourceFrom(information map[string]any) *Resource {
	ids := as[[]any](information["resourceIds"])
	if len(ids) == 0 {
		return nil
	}
	switch information["resourceType"] {
	case "NODE", "NODE_RELATIONSHIP_GROUP_DELETE":
		return &Resource{ID: as[int64](ids[0])}
	case "RELATIONSHIP", "RELATIONSHIP_DELETE":
		return &Resource{Relationship: true, ID: as[int64](ids[0])}
	}
	return nil
}

// ended reports whether the transaction can no longer change anything. One that was terminated stays listed for as long
// as its client keeps the connection, and one that was terminated during its commit keeps its locks and goes on.
func (t transaction) ended() bool { return strings.HasPrefix(t.status, "Terminated") && t.locks == 0 }

// waitsFor reads a status such as "Blocked by: [neo4j-transaction-7, neo4j-transaction-9]".
func (t transaction) waitsFor(other transaction) bool {
	words := strings.FieldsFunc(t.status, func(r rune) bool { return strings.ContainsRune("[], ", r) })
	return slices.Contains(words, other.ID)
}

// mayHoldUp reports whether the transaction is an application's that has had locks for long.
func (t transaction) mayHoldUp() bool { return !t.ours && t.locks > 0 && t.Age >= lockPatience }

// named returns the transaction with this name, unless it has ended.
func named(all []transaction, name string) (transaction, bool) {
	at := slices.IndexFunc(all, func(t transaction) bool { return t.name == name && !t.ended() })
	if at < 0 {
		return transaction{}, false
	}
	return all[at], true
}

func blockersAmong(all []transaction, counts func(transaction) bool) (blockers []Blocker) {
	for _, t := range all {
		if counts(t) {
			blockers = append(blockers, t.Blocker)
		}
	}
	return blockers
}

// suspects lists the transactions that a commit may be waiting for. Neo4j does not say which it is.
func suspects(all []transaction, committing transaction) []Blocker {
	return blockersAmong(all, func(t transaction) bool { return t.mayHoldUp() && !t.waitsFor(committing) })
}

// OpenTransactions lists the applications' transactions that can still write, oldest first.
func (db *Database) OpenTransactions(ctx context.Context) ([]Blocker, error) {
	all, err := db.transactionsWithRetry(ctx)
	return blockersAmong(all, func(t transaction) bool { return !t.ours && !t.ended() }), err
}

// giveWay fails as Contended if a writer waits for the named transaction. all is a list that was just read.
func (db *Database) giveWay(ctx context.Context, name string, all []transaction) (err error) {
	var awaited []string
	for began, first := time.Now(), true; err == nil; first = false {
		own, open := named(all, name)
		if !open {
			return &Error{Failure: Contended, message: "the server ended the transaction"}
		}
		var running []string
		for _, other := range all {
			if other.waitsFor(own) {
				return &Error{Failure: Contended, message: "gave way to " + other.String()}
			}
			if !other.ours && other.queryID != "" && other.Age < reportAge && (first || slices.Contains(awaited, other.queryID)) {
				running = append(running, other.queryID)
			}
		}
		awaited = running
		if len(awaited) == 0 || time.Since(began) > courtesy {
			return nil
		}
		time.Sleep(2 * time.Millisecond)
		all, err = db.transactions(ctx)
	}
	return err
}

// Await returns once the server no longer has the named transaction, whose outcome is then final. Its commit may be
// held up for any length of time; heldUp, if not nil, hears by whom. Meanwhile it stands in for the watcher.
func (db *Database) Await(ctx context.Context, name string, heldUp func([]Blocker)) error {
	for began := time.Now(); ; time.Sleep(heldUpPause) {
		all, err := db.transactionsWithRetry(ctx)
		awaited, open := named(all, name)
		if err != nil || !open {
			return err
		}
		db.protectWriters(ctx, all, awaited, func(r Resource) bool { return r.Relationship })
		if heldUp != nil && time.Since(began) > commitPatience {
			heldUp(append(suspects(all, awaited), awaited.Blocker))
		}
	}
}

func (db *Database) terminate(ctx context.Context, ids []string) error {
	return db.write(ctx, "TERMINATE TRANSACTIONS $ids", parameters{"ids": ids}, nil)
}
