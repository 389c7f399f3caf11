package neo4jdb

import (
	"context"
	"errors"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// SampleQuery is a first query for Browser, which draws a part of any graph.
func SampleQuery(hasRelationships bool) string {
	if hasRelationships {
		return "MATCH path = ()-->() RETURN path LIMIT 50"
	}
	return "MATCH (n) RETURN n LIMIT 50"
}

// CheckReadOnly fails unless the database refuses a write. It commits nothing.
func (db *Database) CheckReadOnly(ctx context.Context) error {
	session := db.session(ctx, neo4j.AccessModeWrite)
	defer func() { _ = session.Close(ctx) }() // rolls back
	transaction, err := session.BeginTransaction(ctx, neo4j.WithTxTimeout(statementLimit), tagged(nil))
	if err != nil {
		return db.explain(ctx, err)
	}
	result, err := transaction.Run(ctx, "CREATE ()", nil)
	err = db.drain(ctx, result, err, nil)
	if err == nil {
		return errors.New("the database takes writes, although it was started read-only")
	}
	if refusal, ok := errors.AsType[*Error](err); ok && strings.Contains(refusal.Code, "ReadOnly") {
		return nil
	}
	return err
}
