package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// courtesy is how long a purge waits for statements that may have found a node and not yet asked for its lock.
	courtesy = 250 * time.Millisecond
	// A statement that has run for longer than reportAge is taken for a report, which would starve the purge.
	reportAge = 2 * time.Second
)

type transaction struct {
	id, status, query string
	purge             string // the name that BeginPurge or Insert gave it
	ours              bool
	age               time.Duration
}

// transactions goes to the server that takes writes.
func (db *Database) transactions(ctx context.Context) ([]transaction, error) {
	const cypher = `SHOW TRANSACTIONS YIELD transactionId, status, currentQueryId, metaData, elapsedTime, database WHERE database = $database
		RETURN transactionId, status, currentQueryId, coalesce(metaData.purge, metaData.restore), metaData.app = 'coldgraph', elapsedTime.milliseconds`
	var all []transaction
	err := db.write(ctx, cypher, parameters{"database": db.Name}, func(row []any) error {
		all = append(all, transaction{
			as[string](row[0]), as[string](row[1]), as[string](row[2]), as[string](row[3]), as[bool](row[4]),
			time.Duration(as[int64](row[5])) * time.Millisecond,
		})
		return nil
	})
	return all, err
}

// waitsFor reads a status such as "Blocked by: [neo4j-transaction-7, neo4j-transaction-9]".
func (t transaction) waitsFor(other transaction) bool {
	return slices.Contains(strings.FieldsFunc(t.status, func(r rune) bool { return strings.ContainsRune("[], ", r) }), other.id)
}

// giveWay fails as Contended if a writer waits for the purge. Neo4j would acknowledge that write, and then drop it.
func (db *Database) giveWay(ctx context.Context, name string) error {
	var awaited []string
	for began, first := time.Now(), true; ; first = false {
		all, err := db.transactions(ctx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(all, func(t transaction) bool { return t.purge == name })
		if at < 0 {
			return &Error{Failure: Contended, message: "the server ended the transaction"}
		}
		var running []string
		for _, other := range all {
			if other.waitsFor(all[at]) {
				return &Error{Failure: Contended, message: "gave way to " + other.id}
			}
			if !other.ours && other.query != "" && other.age < reportAge && (first || slices.Contains(awaited, other.query)) {
				running = append(running, other.query)
			}
		}
		if awaited = running; len(awaited) == 0 || time.Since(began) > courtesy {
			return nil
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// AwaitPurge returns once the server no longer has the named transaction, whose outcome is then final.
func (db *Database) AwaitPurge(ctx context.Context, name string) error {
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		var all []transaction
		err := Retry(ctx, func() (err error) {
			all, err = db.transactions(ctx)
			return err
		})
		// A transaction that was ended stays listed for as long as its paused client keeps the connection.
		at := slices.IndexFunc(all, func(t transaction) bool { return t.purge == name && !strings.HasPrefix(t.status, "Terminated") })
		if err != nil || at < 0 {
			return err
		}
		if time.Since(began) > 4*PurgeLimit {
			return fmt.Errorf("the transaction %s of an earlier run is still open; end it with TERMINATE TRANSACTION, and run the same command", all[at].id)
		}
	}
}
