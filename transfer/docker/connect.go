package docker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	// startTimeout is how long a container or a server may take to start.
	startTimeout = 10 * time.Minute
	// answerTimeout is how long a server that says it has started may stay out of reach.
	answerTimeout    = time.Minute
	boltPollInterval = 50 * time.Millisecond

	browserTimeout      = 15 * time.Second
	browserPollInterval = 20 * time.Millisecond
)

// connect waits for the server that is starting, and refuses it unless it is of the Community edition.
func (s *session) connect(ctx context.Context, password config.Secret) (*neo4jdb.Database, error) {
	db, err := s.awaitLogin(ctx, password)
	if err != nil {
		return nil, err
	}
	if err := s.checkRunningEdition(ctx, db); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// awaitLogin waits until the server takes the login. It notes the address in s.container.
func (s *session) awaitLogin(ctx context.Context, password config.Secret) (*neo4jdb.Database, error) {
	var err error
	s.container.Address, err = s.addressOf(ctx, s.container)
	if err != nil {
		return nil, err
	}
	address := s.container.Address.Bolt
	login := config.Neo4j{URL: "bolt://" + address, User: snapshot.User, Password: password, Database: "neo4j"}
	began := time.Now()
	for {
		db, err := neo4jdb.Connect(ctx, login)
		if ctx.Err() != nil || !neo4jdb.Failed(err, neo4jdb.Unreachable, neo4jdb.Denied) {
			return db, err
		}
		cause := errors.Unwrap(err) // The hint in err is about the source database, and would mislead.
		if neo4jdb.Failed(err, neo4jdb.Denied) {
			return nil, fmt.Errorf("the snapshot's server refused coldgraph (%w); "+
				"check snapshots.image and snapshots.env", cause)
		}
		startedAt, started := s.output.serverStarted()
		if (started && time.Since(startedAt) > answerTimeout) || time.Since(began) > startTimeout {
			return nil, fmt.Errorf("the snapshot's server does not answer at %s (%w); %s",
				address, cause, s.reachHint())
		}
		time.Sleep(boltPollInterval)
	}
}

// reachHint says what may keep this process from a server that has started.
func (s *session) reachHint() string {
	const hint = "if coldgraph runs in a container, set snapshots.network to a network that it is on"
	if s.settings.Network != "" || s.container.Ports.IsPublished() {
		return hint
	}
	return hint + "; a host with Docker Desktop or a rootless engine reaches containers only by snapshots.ports"
}

// awaitBrowser waits until the server logs that it has started, since HTTP comes up after Bolt. An image may log in
// other words, so it is no error if that line never comes. It fails only if ctx ends.
func (s *session) awaitBrowser(ctx context.Context) error {
	deadline := time.Now().Add(browserTimeout)
	for ctx.Err() == nil && time.Now().Before(deadline) {
		if _, started := s.output.serverStarted(); started {
			break
		}
		time.Sleep(browserPollInterval)
	}
	return context.Cause(ctx)
}
