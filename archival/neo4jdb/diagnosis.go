package neo4jdb

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// TryTransactions runs the statement by which a purge looks for waiting writers, to see whether the server allows it.
func (db *Database) TryTransactions(ctx context.Context) error {
	_, err := db.showTransactions(ctx)
	return err
}

// Community is what Edition returns for the Community edition.
const Community = "community"

// Edition returns the edition that the server reports.
func (db *Database) Edition(ctx context.Context) (string, error) {
	editions, err := db.readTexts(ctx, editionQuery, nil)
	return strings.Join(editions, ", "), err
}

// ReadOnly reports whether the server lists the database as one that refuses writes.
func (db *Database) ReadOnly(ctx context.Context) (bool, error) {
	const cypher = "SHOW DATABASES YIELD name, access WHERE name = $name RETURN access"
	access, err := db.readTexts(ctx, cypher, parameters{"name": db.Name}) // a row for each member of a cluster
	return len(access) > 0 && !slices.Contains(access, "read-write"), err
}

// CheckReadOnly tries a write, and fails unless the database refuses it. It commits nothing.
func (db *Database) CheckReadOnly(ctx context.Context) error {
	tx, err := db.beginWrite(ctx, statementTimeout, nil)
	if err != nil {
		return err
	}
	defer tx.close(ctx)
	err = tx.run(ctx, "CREATE ()", nil, nil)
	if err == nil {
		return errors.New("the database takes writes, although it was started read-only")
	}
	if refusal, ok := errors.AsType[*Error](err); ok && strings.Contains(refusal.Code, "ReadOnly") {
		return nil
	}
	return err
}
