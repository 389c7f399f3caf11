package neo4jdb

import (
	"context"
	"errors"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// A writeTransaction is an open transaction of several statements, on a session of its own. It is not safe for
// concurrent use.
type writeTransaction struct {
	db      *Database
	session neo4j.SessionWithContext
	tx      neo4j.ExplicitTransaction
	timeout time.Duration
	// statementTime is how long its statements have taken. For the rest of its life it was idle.
	statementTime time.Duration
}

// beginWrite opens a transaction that the server ends after timeout.
func (db *Database) beginWrite(
	ctx context.Context, timeout time.Duration, metadata map[string]any,
) (*writeTransaction, error) {
	session := db.session(ctx, neo4j.AccessModeWrite)
	tx, err := session.BeginTransaction(ctx, neo4j.WithTxTimeout(timeout), withMetadata(metadata))
	if err != nil {
		_ = session.Close(context.WithoutCancel(ctx))
		return nil, db.explain(ctx, err)
	}
	return &writeTransaction{db: db, session: session, tx: tx, timeout: timeout}, nil
}

// run is the runner for statements within the transaction.
func (t *writeTransaction) run(ctx context.Context, cypher string, values parameters, visit rowVisitor) error {
	began := time.Now()
	result, err := t.tx.Run(ctx, cypher, values)
	if err == nil {
		err = t.db.visitRows(ctx, result, visit)
	} else {
		err = t.db.explain(ctx, err)
	}
	t.statementTime += time.Since(began)
	return t.reclassifyIdleTimeout(err)
}

func (t *writeTransaction) commit(ctx context.Context) error {
	return t.reclassifyIdleTimeout(t.db.explain(ctx, t.tx.Commit(ctx)))
}

// close rolls back whatever was not committed.
func (t *writeTransaction) close(ctx context.Context) { _ = t.session.Close(ctx) }

// reclassifyIdleTimeout turns a timeout from TooBig into Contended if the transaction was idle for most of its time,
// as it is while the archive is away. Callers blame TooBig on the entities in the transaction, and retry Contended.
func (t *writeTransaction) reclassifyIdleTimeout(err error) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok || !failure.timedOut() || t.statementTime > t.timeout/2 {
		return err
	}
	return Contention("a transaction timed out while coldgraph waited for something else, such as the archive")
}
