package launch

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

	// browserTimeout is how long after Bolt a server's HTTP may come up.
	browserTimeout = 15 * time.Second
	// writableTimeout is how long after its last write a server may still be starting.
	writableTimeout     = time.Minute
	startedPollInterval = 20 * time.Millisecond
)

// connect waits for the server that is starting, and refuses it unless it is of the Community edition.
func (s *session) connect(ctx context.Context, password config.Secret) (*neo4jdb.Database, error) {
	db, err := s.awaitLogin(ctx, password)
	if err != nil {
		return nil, err
	}
	if err := checkRunningEdition(ctx, s.settings.Image, db); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// awaitLogin waits until the server takes the login. It notes the address in s.address.
func (s *session) awaitLogin(ctx context.Context, password config.Secret) (*neo4jdb.Database, error) {
	var err error
	s.address, err = s.container.Address(ctx)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	for {
		db, err := logIn(ctx, s.address, password)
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
				s.address.Bolt, cause, s.container.ReachHint())
		}
		time.Sleep(boltPollInterval)
	}
}

func logIn(ctx context.Context, address snapshot.Address, password config.Secret) (*neo4jdb.Database, error) {
	login := config.Neo4j{URL: "bolt://" + address.Bolt, User: snapshot.User, Password: password, Database: "neo4j"}
	return neo4jdb.Connect(ctx, login)
}

// awaitStarted waits until the server logs that it has started, which it does some time after Bolt is up. An image may
// log in other words, so it is no error if that line does not come in time. It fails only if ctx ends.
func (s *session) awaitStarted(ctx context.Context, timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	for ctx.Err() == nil && time.Now().Before(deadline) {
		if _, started := s.output.serverStarted(); started {
			break
		}
		time.Sleep(startedPollInterval)
	}
	return context.Cause(ctx)
}
