package neo4jdb

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Server is a version of Neo4j. From 2025 on, Major is the year.
type Server struct {
	Version      string
	Major, Minor int
}

func (s Server) String() string { return "Neo4j " + s.Version }

// AtLeast reports whether the server is of this version or a later one.
func (s Server) AtLeast(major, minor int) bool {
	return s.Major > major || (s.Major == major && s.Minor >= minor)
}

// greet begins a transaction, which even a busy server does at once.
func (db *Database) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, connectLimit, db.unreachable(errors.New("no answer in "+connectLimit.String())))
	defer cancel()
	session := db.session(ctx, neo4j.AccessModeRead)
	defer func() { _ = session.Close(ctx) }()
	_, err := session.BeginTransaction(ctx, tagged(nil))
	// A server that requires TLS just hangs up.
	scheme, _, _ := strings.Cut(db.url, ":")
	encrypted := strings.Contains(scheme, "+")
	if !encrypted && isHangUp(err) {
		return usererror.WithHint(db.explain(ctx, err), "if it requires TLS, write "+scheme+"+s://")
	}
	return db.explain(ctx, err)
}

func (db *Database) identify(ctx context.Context) error {
	if err := db.greet(ctx); err != nil {
		return err
	}
	// A server that has just started takes many seconds to plan its first statement.
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, db.unreachable(errors.New("no answer in a minute")))
	defer cancel()
	// The components procedure is in every version, so a server that is too old can still be named.
	err := db.autocommit(ctx, neo4j.AccessModeRead, "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]", nil, func(row []any) error {
		db.Server.Version = as[string](row[0])
		return nil
	})
	if err != nil {
		return err
	}
	// Aura calls itself "5.27-aura" or "4-aura"; a missing minor number reads as zero.
	_, _ = fmt.Sscanf(db.Server.Version, "%d.%d", &db.Server.Major, &db.Server.Minor)
	if !db.Server.AtLeast(4, 4) {
		return usererror.New(
			fmt.Sprintf("%s is too old: a safe purge needs SHOW TRANSACTIONS, which came with 4.4", db.Server),
			"upgrade it")
	}
	return db.read(ctx, "CALL db.info() YIELD id, name RETURN id, name", nil, func(row []any) error {
		db.StoreID, db.Name = as[string](row[0]), as[string](row[1])
		return nil
	})
}

// count is the number of matches of a pattern. For one hop from a node, the server reads it from the node's degree.
func (s Server) count(pattern string) string {
	if s.AtLeast(5, 0) {
		return "COUNT { " + pattern + " }"
	}
	return "size(" + pattern + ")"
}

// degree counts the relationships of the node n, and a loop twice.
func (s Server) degree() string { return s.count("(n)-->()") + " + " + s.count("(n)<--()") }
