package testbed

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	neo4jconfig "github.com/neo4j/neo4j-go-driver/v5/neo4j/config"
)

// Graph is a connection to a Neo4j database as the user neo4j. Its methods fail the test on any error.
type Graph struct {
	URL       string
	Password  string
	Container string // empty after Connect

	t           testing.TB
	driver      neo4j.DriverWithContext
	hasBlockIDs bool
}

// sourceOwner is the name of the test in this process that has locked the shared source.
var sourceOwner struct {
	sync.Mutex
	name string
}

// Neo4j returns the shared source, empty. The Community edition has one database, so it waits until no other test, in
// any process, has it. That test and its subtests may call it again, and get it emptied again.
func Neo4j(t testing.TB) *Graph {
	t.Helper()
	address := variable(t, "NEO4J_URL")
	lockSource(t, address)
	g := Connect(t, address, variable(t, "NEO4J_PASSWORD"))
	g.Container = variable(t, "NEO4J_CONTAINER")
	g.Wipe()
	if blockIDsEverywhere {
		return g.WithBlockIDs()
	}
	return g
}

func lockSource(t testing.TB, address string) {
	t.Helper()
	sourceOwner.Lock()
	alreadyOwned := strings.HasPrefix(t.Name()+"/", sourceOwner.name+"/")
	sourceOwner.Unlock()
	if alreadyOwned {
		return
	}
	setOwner := func(name string) {
		sourceOwner.Lock()
		defer sourceOwner.Unlock()
		sourceOwner.name = name
	}
	lock, err := lockFile(url.QueryEscape(address), 0)
	check(t, "wait for the source", err)
	setOwner(t.Name())
	t.Cleanup(func() {
		setOwner("")
		_ = lock.Close()
	})
}

// Connect reaches any server, such as a snapshot. It neither locks nor empties it.
func Connect(t testing.TB, address, password string) *Graph {
	t.Helper()
	return ConnectAs(t, address, "neo4j", password, nil)
}

// ConnectAs is Connect for any user. Under TLS it trusts the given authority, which may be nil.
func ConnectAs(t testing.TB, address, user, password string, authority *Authority) *Graph {
	t.Helper()
	trust := func(settings *neo4jconfig.Config) {
		if authority != nil {
			settings.TlsConfig = &tls.Config{RootCAs: authority.Pool}
		}
	}
	driver, err := neo4j.NewDriverWithContext(address, neo4j.BasicAuth(user, password, ""), trust)
	check(t, "connect to "+address, err)
	t.Cleanup(func() {
		ctx, cancel := timeoutContext()
		defer cancel()
		_ = driver.Close(ctx)
	})
	return &Graph{URL: address, Password: password, t: t, driver: driver}
}

// Driver returns the driver, which is closed when the test ends.
func (g *Graph) Driver() neo4j.DriverWithContext { return g.driver }

// Try runs one statement in an implicit transaction, and returns its rows or its error. Any goroutine may call it.
func (g *Graph) Try(cypher string, params ...map[string]any) ([]map[string]any, error) {
	return g.tryIn(neo4j.SessionConfig{FetchSize: neo4j.FetchAll}, func() {}, cypher, params...)
}

// TryAs is Try under another login, for which the driver uses a connection that it has open.
func (g *Graph) TryAs(user, password, cypher string) ([]map[string]any, error) {
	return g.tryIn(neo4j.SessionConfig{Auth: new(neo4j.BasicAuth(user, password, ""))}, func() {}, cypher)
}

// TryAndPause is Try, with a call of pause between the statement and the reading of its rows.
func (g *Graph) TryAndPause(pause func(), cypher string, params ...map[string]any) ([]map[string]any, error) {
	return g.tryIn(neo4j.SessionConfig{}, pause, cypher, params...)
}

func (g *Graph) tryIn(
	settings neo4j.SessionConfig, pause func(), cypher string, params ...map[string]any,
) ([]map[string]any, error) {
	ctx, cancel := timeoutContext()
	defer cancel()
	session := g.driver.NewSession(ctx, settings)
	defer session.Close(ctx)
	var parameters map[string]any
	if len(params) > 0 {
		parameters = params[0]
	}
	result, err := session.Run(ctx, cypher, parameters)
	pause()
	if err != nil {
		return nil, err
	}
	var rows []map[string]any
	for result.Next(ctx) {
		rows = append(rows, result.Record().AsMap())
	}
	return rows, result.Err()
}

// Run is Try for a statement that must succeed.
func (g *Graph) Run(cypher string, params ...map[string]any) []map[string]any {
	g.t.Helper()
	rows, err := g.Try(cypher, params...)
	check(g.t, fmt.Sprintf("%.300s", cypher), err)
	return rows
}

// An OpenTransaction is an application's transaction that keeps its locks until it is committed.
type OpenTransaction struct {
	ID string // as SHOW TRANSACTIONS has it

	t  testing.TB
	tx neo4j.ExplicitTransaction
}

// Begin runs a statement in a transaction that stays open, at most until the test ends.
func (g *Graph) Begin(cypher string) *OpenTransaction {
	g.t.Helper()
	ctx := context.Background()
	name := randomName()
	session := g.driver.NewSession(ctx, neo4j.SessionConfig{})
	g.t.Cleanup(func() { _ = session.Close(ctx) })
	tx, err := session.BeginTransaction(ctx, neo4j.WithTxMetadata(map[string]any{"test": name}))
	check(g.t, "begin a transaction", err)
	open := &OpenTransaction{t: g.t, tx: tx}
	open.Run(cypher)
	const findID = "SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.test = $name RETURN transactionId"
	rows := g.Run(findID, map[string]any{"name": name})
	open.ID = fmt.Sprint(rows[0]["transactionId"])
	return open
}

// CanBegin reports whether a transaction begins, and rolls that back.
func (g *Graph) CanBegin() bool {
	ctx, cancel := timeoutContext()
	defer cancel()
	session := g.driver.NewSession(ctx, neo4j.SessionConfig{})
	defer session.Close(ctx)
	_, err := session.BeginTransaction(ctx)
	return err == nil
}

// Run runs another statement, and returns how many rows it gave.
func (o *OpenTransaction) Run(cypher string) int {
	o.t.Helper()
	ctx, cancel := timeoutContext()
	defer cancel()
	result, err := o.tx.Run(ctx, cypher, nil)
	check(o.t, cypher, err)
	rows, err := result.Collect(ctx)
	check(o.t, cypher, err)
	return len(rows)
}

// Commit ends the transaction.
func (o *OpenTransaction) Commit() {
	o.t.Helper()
	check(o.t, "commit a transaction", o.TryCommit())
}

// TryCommit is Commit for a transaction that may be the victim of a deadlock.
func (o *OpenTransaction) TryCommit() error {
	ctx, cancel := timeoutContext()
	defer cancel()
	return o.tx.Commit(ctx)
}

// Int runs a statement that returns one integer.
func (g *Graph) Int(cypher string, params ...map[string]any) int64 {
	g.t.Helper()
	rows := g.Run(cypher, params...)
	if len(rows) == 1 && len(rows[0]) == 1 {
		for _, value := range rows[0] {
			if n, ok := value.(int64); ok {
				return n
			}
		}
	}
	g.t.Fatalf("%s: got %v, want one integer", cypher, rows)
	return 0
}

// Wipe removes all data, constraints and indexes, but for the two lookup indexes of a new database.
func (g *Graph) Wipe() {
	g.t.Helper()
	for _, row := range g.Run("SHOW CONSTRAINTS YIELD name") {
		g.Run("DROP CONSTRAINT " + quote(row["name"]))
	}
	for _, row := range g.Run("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP'") {
		g.Run("DROP INDEX " + quote(row["name"]))
	}
	g.Run("CREATE LOOKUP INDEX IF NOT EXISTS FOR (n) ON EACH labels(n)")
	g.Run("CREATE LOOKUP INDEX IF NOT EXISTS FOR ()-[r]-() ON EACH type(r)")
	// Small batches, with relationships first, stay under the transaction memory limit whatever a node's degree.
	for _, pattern := range []string{"()-[e]->()", "(e)"} {
		for deleted := int64(1); deleted > 0; {
			deleted = g.Int("MATCH " + pattern + " WITH e LIMIT 4000 DELETE e RETURN count(*)")
		}
	}
}

// quote makes a Cypher identifier of a name.
func quote(name any) string {
	return "`" + strings.ReplaceAll(fmt.Sprint(name), "`", "``") + "`"
}

// texts converts a list of strings from the driver.
func texts(list any) []string {
	items, _ := list.([]any)
	converted := make([]string, len(items))
	for i, item := range items {
		converted[i] = fmt.Sprint(item)
	}
	return converted
}
