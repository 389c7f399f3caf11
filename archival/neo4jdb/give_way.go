package neo4jdb

import (
	"context"
	"slices"
	"time"
)

const (
	// writerGrace is how long a purge waits for statements that may have found an entity and not yet asked for its
	// lock. It looks at them again after each writerGracePause.
	writerGrace      = 250 * time.Millisecond
	writerGracePause = 2 * time.Millisecond
	// A transaction that is older than maxWriterAge is taken for a long read. To wait for those would starve the purge.
	maxWriterAge = 2 * time.Second
)

// giveWay fails as Contended if a writer waits for a lock of the named transaction. A statement that is running may be
// about to, so giveWay keeps looking until those that were running at first have ended, or writerGrace has passed.
// listed must have just been read.
func (db *Database) giveWay(ctx context.Context, name string, listed serverTransactions) error {
	began := time.Now()
	pending := listed.possibleWriterQueries()
	for {
		if err := listed.checkNobodyWaitsFor(name); err != nil {
			return err
		}
		if len(pending) == 0 || time.Since(began) > writerGrace {
			return nil
		}
		time.Sleep(writerGracePause)
		var err error
		if listed, err = db.showTransactions(ctx); err != nil {
			return err
		}
		running := listed.possibleWriterQueries()
		pending = slices.DeleteFunc(pending, func(queryID string) bool { return !slices.Contains(running, queryID) })
	}
}

// checkNobodyWaitsFor fails as Contended if the named transaction has ended, or another waits for one of its locks.
func (listed serverTransactions) checkNobodyWaitsFor(name string) error {
	own, open := listed.findOpen(name)
	if !open {
		return Contention("the server ended the transaction")
	}
	for _, other := range listed {
		if other.waitsFor(own) {
			return Contention("gave way to " + other.String())
		}
	}
	return nil
}

// possibleWriterQueries returns the ids of the running statements of applications, except for long reads.
func (listed serverTransactions) possibleWriterQueries() []string {
	var queryIDs []string
	for _, t := range listed {
		if !t.ours && t.queryID != "" && t.Age < maxWriterAge {
			queryIDs = append(queryIDs, t.queryID)
		}
	}
	return queryIDs
}
