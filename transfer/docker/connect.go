package docker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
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

// awaitLogin waits until the server takes the login.
func (s *session) awaitLogin(ctx context.Context, password config.Secret) (*neo4jdb.Database, error) {
	address, err := s.boltAddress(ctx)
	if err != nil {
		return nil, err
	}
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
			return nil, fmt.Errorf("the snapshot's server does not answer at %s (%w); "+
				"if coldgraph runs in a container, set snapshots.network to a network that it is on", address, cause)
		}
		time.Sleep(boltPollInterval)
	}
}

// boltAddress returns the container's address on snapshots.network if that is set, and otherwise its published port.
func (s *session) boltAddress(ctx context.Context) (string, error) {
	if s.settings.Network == "" {
		host, err := s.publishedHost()
		if err != nil {
			return "", err
		}
		return net.JoinHostPort(host, strconv.Itoa(s.container.Ports.Bolt)), nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	details, err := s.client.ContainerInspect(ctx, s.container.ID)
	if err != nil {
		return "", s.explain("inspect the container", err)
	}
	for _, network := range details.NetworkSettings.Networks {
		if network.IPAddress != "" {
			return net.JoinHostPort(network.IPAddress, boltPort.Port()), nil
		}
	}
	return "", fmt.Errorf("the container has no address on the network %s; "+
		"set snapshots.network to a bridge or overlay network", s.settings.Network)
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
