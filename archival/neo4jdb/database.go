// Package neo4jdb reads and writes Neo4j databases. It alone uses the driver, and all Cypher is here.
package neo4jdb

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync/atomic"
	"time"
	_ "time/tzdata" // the driver looks up every named zone that it reads

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	driverconfig "github.com/neo4j/neo4j-go-driver/v5/neo4j/config"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	connectLimit   = 8 * time.Second
	statementLimit = 30 * time.Minute
)

// The driver builds local datetimes in time.Local, which would bend those that fall in a daylight saving gap.
func init() { time.Local = time.UTC } //nolint:gochecknoinits // must hold before any value is read

// A Database is one database on a Neo4j server. It is safe for concurrent use.
type Database struct {
	Name    string
	StoreID string // survives a dump and a load; new after an import
	Server  Server

	url      string
	names    config.Names // what errors call the settings
	driver   neo4j.DriverWithContext
	unpacked atomic.Bool // see readPacks
	shared   atomic.Bool // an application's transaction was seen
	// markerNode is where the marker was last seen. It spares a scan of all nodes where labels have no lookup index.
	markerNode atomic.Int64
}

// Connect logs in and identifies the server and the store. It tries once, so that a wrong setting is reported in seconds.
func Connect(ctx context.Context, settings config.Neo4j) (*Database, error) {
	authorities, err := config.Authorities(settings.Names().CAFile, settings.CAFile)
	if err != nil {
		return nil, err
	}
	login := neo4j.BasicAuth(settings.User, string(settings.Password), "")
	driver, err := neo4j.NewDriverWithContext(settings.URL, login, func(c *driverconfig.Config) {
		c.TlsConfig = &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}
		c.FetchSize = neo4j.FetchAll // records are still decoded one at a time, and TCP holds the server back
		c.ReadBufferSize = 128 << 10
		c.ConnectionLivenessCheckTimeout = 30 * time.Second
		c.TelemetryDisabled = true
		c.UserAgent = "coldgraph"
	})
	if err != nil {
		return nil, usererror.Invalid(settings.Names().URL, err.Error(), "write it as bolt://host:7687")
	}
	db := &Database{Name: settings.Database, url: settings.URL, names: settings.Names(), driver: driver}
	if err := db.identify(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Close ends all connections.
func (db *Database) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = db.driver.Close(ctx)
}

type parameters = map[string]any

// A runner runs one statement, and passes visit each row.
type runner func(ctx context.Context, cypher string, values parameters, visit func(row []any) error) error

// read is the runner for statements that the server must not let write.
func (db *Database) read(ctx context.Context, cypher string, values parameters, visit func([]any) error) error {
	return db.autocommit(ctx, neo4j.AccessModeRead, cypher, values, visit)
}

// write is the runner for statements that are a transaction of their own.
func (db *Database) write(ctx context.Context, cypher string, values parameters, visit func([]any) error) error {
	return db.autocommit(ctx, neo4j.AccessModeWrite, cypher, values, visit)
}

func (db *Database) autocommit(ctx context.Context, mode neo4j.AccessMode, cypher string, values parameters, visit func([]any) error) error {
	session := db.session(ctx, mode)
	defer func() { _ = session.Close(ctx) }()
	result, err := session.Run(ctx, cypher, values, neo4j.WithTxTimeout(statementLimit), tagged(nil))
	return db.drain(ctx, result, err, visit)
}

// session shares bookmarks, so that in a cluster a read sees what this process wrote.
func (db *Database) session(ctx context.Context, mode neo4j.AccessMode) neo4j.SessionWithContext {
	return db.driver.NewSession(ctx, neo4j.SessionConfig{
		AccessMode: mode, DatabaseName: db.Name, BookmarkManager: db.driver.ExecuteQueryBookmarkManager(),
	})
}

// tagged lets a DBA tell our transactions in SHOW TRANSACTIONS.
func tagged(more map[string]any) func(*neo4j.TransactionConfig) {
	metadata := map[string]any{"app": "coldgraph"}
	for key, value := range more {
		metadata[key] = value
	}
	return neo4j.WithTxMetadata(metadata)
}

func (db *Database) drain(ctx context.Context, result neo4j.ResultWithContext, err error, visit func([]any) error) error {
	if err != nil {
		return db.explain(ctx, err)
	}
	for result.Next(ctx) {
		if visit == nil {
			continue
		}
		if err := visit(result.Record().Values); err != nil {
			return err
		}
	}
	_, err = result.Consume(ctx)
	return db.explain(ctx, err)
}

// integer runs a statement that returns one integer, or else null, which gives fallback.
func (db *Database) integer(ctx context.Context, cypher string, values parameters, fallback int64) (int64, error) {
	err := Retry(ctx, func() error {
		return db.read(ctx, cypher, values, func(row []any) error {
			if n, ok := row[0].(int64); ok {
				fallback = n
			}
			return nil
		})
	})
	return fallback, err
}

// IDLimit returns a number above the id of every relationship, for format.Link, or else of every node.
func (db *Database) IDLimit(ctx context.Context, kind format.Kind) (int64, error) {
	cypher := "MATCH (n) RETURN max(id(n)) + 1"
	if kind == format.KindRelationship {
		cypher = "MATCH ()-[r]->() RETURN max(id(r)) + 1"
	}
	limit, err := db.integer(ctx, cypher, nil, 0)
	if err != nil {
		return 0, fmt.Errorf("find the highest id: %w", err)
	}
	return limit, nil
}

// as returns a column's value, or the zero value for null.
func as[T any](column any) T {
	value, _ := column.(T)
	return value
}

func listOf[T any](column any) []T {
	list := as[[]any](column)
	values := make([]T, len(list))
	for i, element := range list {
		values[i] = as[T](element)
	}
	return values
}

func texts(column any) []string { return listOf[string](column) }
