package neo4jdb

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	_ "time/tzdata" // the driver looks up every named zone that it reads

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	driverconfig "github.com/neo4j/neo4j-go-driver/v5/neo4j/config"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const loginTimeout = 8 * time.Second

// The driver builds local datetimes in time.Local, which would shift those that fall in a daylight saving gap.
func init() { time.Local = time.UTC } //nolint:gochecknoinits // must hold before any value is read

// A Database is one database on a Neo4j server. It is safe for concurrent use.
type Database struct {
	Name    string
	StoreID string // survives a dump and a load; new after an import
	Server  Server

	url    string
	names  config.Names // what errors call the settings
	driver neo4j.DriverWithContext
	// packingOff is set once the server has had no memory for a pack of rows. See readPacks.
	packingOff atomic.Bool
	// applicationSeen is set once SHOW TRANSACTIONS has listed a transaction of another program.
	applicationSeen atomic.Bool
	// markerNodeID is where the marker was last seen. It spares a scan of all nodes where labels have no lookup index.
	markerNodeID atomic.Int64
	// hiddenLabels are those that Hide has taken from nodes lately.
	hiddenLabels labelUnion
}

// Connect logs in and identifies the server and the store. It tries once, so that a wrong setting is reported in
// seconds.
func Connect(ctx context.Context, settings config.Neo4j) (*Database, error) {
	driver, err := newDriver(settings)
	if err != nil {
		return nil, err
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

func newDriver(settings config.Neo4j) (neo4j.DriverWithContext, error) {
	authorities, err := config.Authorities(settings.Names().CAFile, settings.CAFile)
	if err != nil {
		return nil, err
	}
	login := neo4j.BasicAuth(settings.User, string(settings.Password), "")
	driver, err := neo4j.NewDriverWithContext(settings.URL, login, func(c *driverconfig.Config) {
		c.TlsConfig = &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}
		c.ReadBufferSize = 128 << 10
		c.ConnectionLivenessCheckTimeout = 30 * time.Second
		c.TelemetryDisabled = true
		c.UserAgent = "coldgraph"
	})
	if err != nil {
		return nil, usererror.Invalid(settings.Names().URL, err.Error(), "write it as bolt://host:7687")
	}
	return driver, nil
}

// identify fills in the server's version, the store's id and the database's name.
func (db *Database) identify(ctx context.Context) error {
	if err := db.checkLogin(ctx); err != nil {
		return err
	}
	// A server that has just started takes many seconds to plan its first statement.
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, db.unreachable(errors.New("no answer in a minute")))
	defer cancel()
	if err := db.readVersion(ctx); err != nil {
		return err
	}
	if !db.Server.AtLeast(4, 4) {
		return usererror.New(
			fmt.Sprintf("%s is too old: a safe purge needs SHOW TRANSACTIONS, which came with 4.4", db.Server),
			"upgrade it")
	}
	return db.read(ctx, "CALL db.info() YIELD id, name RETURN id, name", nil, func(row []any) error {
		db.StoreID = as[string](row[0])
		db.Name = as[string](row[1])
		return nil
	})
}

// checkLogin begins a transaction, which even a busy server does at once.
func (db *Database) checkLogin(ctx context.Context) error {
	noAnswer := db.unreachable(errors.New("no answer in " + loginTimeout.String()))
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, noAnswer)
	defer cancel()
	session := db.session(ctx, neo4j.AccessModeRead)
	defer func() { _ = session.Close(ctx) }()
	_, err := session.BeginTransaction(ctx, withMetadata(nil))
	// A server that requires TLS just hangs up.
	scheme, _, _ := strings.Cut(db.url, ":")
	encrypted := strings.Contains(scheme, "+")
	if !encrypted && isHangUp(err) {
		return usererror.WithHint(db.explain(ctx, err), "if it requires TLS, write "+scheme+"+s://")
	}
	return db.explain(ctx, err)
}

// readVersion uses a procedure that every version has, so that a server that is too old can still be named.
func (db *Database) readVersion(ctx context.Context) error {
	const cypher = "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]"
	return db.read(ctx, cypher, nil, func(row []any) error {
		db.Server = parseServer(as[string](row[0]))
		return nil
	})
}
