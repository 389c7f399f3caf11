package neo4jdb

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/coldgraph/coldgraph/internal/retry"
)

// statementTimeout is how long the server lets a statement run, unless the caller sets another limit.
const statementTimeout = 30 * time.Minute

type parameters = map[string]any

// A rowVisitor is given each row of a result. Its error ends the statement, and is returned.
type rowVisitor = func(row []any) error

// A runner runs one statement, and passes each row to visit, which may be nil.
type runner func(ctx context.Context, cypher string, values parameters, visit rowVisitor) error

// recordsPerFetch is how many records of a stream the server sends before it waits to be asked for more.
const recordsPerFetch = 2000

// read is the runner for statements that the server must not let write. The server sends the whole result at once, and
// buffers what has not been read yet, so the result must be bounded.
func (db *Database) read(ctx context.Context, cypher string, values parameters, visit rowVisitor) error {
	return db.autocommit(ctx, db.session(ctx, neo4j.AccessModeRead), statementTimeout, cypher, values, visit)
}

// stream is read for a result of any size.
func (db *Database) stream(ctx context.Context, cypher string, values parameters, visit rowVisitor) error {
	return db.autocommit(ctx, db.streamingSession(ctx), statementTimeout, cypher, values, visit)
}

// write is the runner for statements that must go to the server that takes writes. Each is a transaction of its own.
func (db *Database) write(ctx context.Context, cypher string, values parameters, visit rowVisitor) error {
	return db.autocommit(ctx, db.session(ctx, neo4j.AccessModeWrite), statementTimeout, cypher, values, visit)
}

// readByDeadline is stream, except that the server too gives up, a second after the deadline of ctx.
func (db *Database) readByDeadline(ctx context.Context, cypher string, values parameters, visit rowVisitor) error {
	timeout := statementTimeout
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline {
		timeout = max(time.Until(deadline), 0) + time.Second
	}
	return db.autocommit(ctx, db.streamingSession(ctx), timeout, cypher, values, visit)
}

// autocommit runs one statement, and closes the session.
func (db *Database) autocommit(
	ctx context.Context, session neo4j.SessionWithContext, timeout time.Duration,
	cypher string, values parameters, visit rowVisitor,
) error {
	defer func() { _ = session.Close(ctx) }()
	result, err := session.Run(ctx, cypher, values, neo4j.WithTxTimeout(timeout), withMetadata(nil))
	if err != nil {
		return db.explain(ctx, err)
	}
	return db.visitRows(ctx, result, visit)
}

// visitRows marks a lost connection as retry.AfterProgress, since the server was there to accept the statement.
func (db *Database) visitRows(ctx context.Context, result neo4j.ResultWithContext, visit rowVisitor) error {
	steps := int64(1) // The statement itself is the first, and each row is another.
	var err error
	for err == nil && result.Next(ctx) {
		steps++
		if visit != nil {
			err = visit(result.Record().Values)
		}
	}
	if err == nil {
		_, err = result.Consume(ctx)
		err = db.explain(ctx, err)
	}
	if Failed(err, Unreachable) {
		return retry.AfterProgress(steps, err)
	}
	return err
}

func (db *Database) session(ctx context.Context, mode neo4j.AccessMode) neo4j.SessionWithContext {
	return db.openSession(ctx, mode, neo4j.FetchAll)
}

func (db *Database) streamingSession(ctx context.Context) neo4j.SessionWithContext {
	return db.openSession(ctx, neo4j.AccessModeRead, recordsPerFetch)
}

// openSession lets all sessions share bookmarks, so that in a cluster a read sees what this process wrote.
func (db *Database) openSession(ctx context.Context, mode neo4j.AccessMode, fetchSize int) neo4j.SessionWithContext {
	return db.driver.NewSession(ctx, neo4j.SessionConfig{
		AccessMode:      mode,
		DatabaseName:    db.Name,
		FetchSize:       fetchSize,
		BookmarkManager: db.driver.ExecuteQueryBookmarkManager(),
	})
}

// withMetadata marks a transaction as coldgraph's, so that a purge and a DBA can tell it in SHOW TRANSACTIONS.
func withMetadata(more map[string]any) func(*neo4j.TransactionConfig) {
	metadata := map[string]any{"app": "coldgraph"}
	maps.Copy(metadata, more)
	return neo4j.WithTxMetadata(metadata)
}

// readInteger runs a statement that returns one integer, with retries. Null gives zero.
func (db *Database) readInteger(ctx context.Context, cypher string, values parameters) (int64, error) {
	var result int64
	err := Retry(ctx, func() error {
		return db.read(ctx, cypher, values, func(row []any) error {
			if n, ok := row[0].(int64); ok {
				result = n
			}
			return nil
		})
	})
	return result, err
}

// readTexts returns the first column of a statement, sorted. It tries once, and only until the deadline of ctx.
func (db *Database) readTexts(ctx context.Context, cypher string, values parameters) ([]string, error) {
	var column []string
	err := db.readByDeadline(ctx, cypher, values, func(row []any) error {
		column = append(column, as[string](row[0]))
		return nil
	})
	slices.Sort(column)
	return column, err
}

// as returns a column's value, or the zero value for null.
func as[T any](column any) T {
	value, _ := column.(T)
	return value
}

// asList returns the elements of a column that holds a list. Null gives an empty list.
func asList[T any](column any) []T {
	list := as[[]any](column)
	values := make([]T, len(list))
	for i, element := range list {
		values[i] = as[T](element)
	}
	return values
}
