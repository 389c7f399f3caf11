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
	startLimit = 10 * time.Minute
	// answerLimit is how long a server that says it has started may stay out of reach.
	answerLimit = time.Minute
)

func (s *session) boltAddress(ctx context.Context) (string, error) {
	if s.settings.Network == "" {
		host, err := s.publishedHost()
		return net.JoinHostPort(host, strconv.Itoa(s.container.Ports.Bolt)), err
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	found, err := s.client.ContainerInspect(ctx, s.container.ID)
	if err != nil {
		return "", s.explain("inspect the container", err)
	}
	for _, network := range found.NetworkSettings.Networks {
		if network.IPAddress != "" {
			return net.JoinHostPort(network.IPAddress, boltPort.Port()), nil
		}
	}
	return "", fmt.Errorf("the container has no address on the network %s; set snapshots.network to a bridge or overlay network", s.settings.Network)
}

// connect waits until the server that is starting takes the login.
func (s *session) connect(ctx context.Context, password config.Secret) (*neo4jdb.Database, error) {
	address, err := s.boltAddress(ctx)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		db, err := neo4jdb.Connect(ctx, config.Neo4j{URL: "bolt://" + address, User: snapshot.User, Password: password, Database: "neo4j"})
		// The advice in these errors is about the source, so only their causes are passed on.
		switch since, started := s.sinceStarted(); {
		case ctx.Err() != nil || !neo4jdb.Failed(err, neo4jdb.Unreachable, neo4jdb.Denied):
			return db, err
		case neo4jdb.Failed(err, neo4jdb.Denied):
			return nil, fmt.Errorf("the snapshot's server refused coldgraph (%w); check snapshots.image and snapshots.env", errors.Unwrap(err))
		case (started && since > answerLimit) || time.Since(began) > startLimit:
			return nil, fmt.Errorf("the snapshot's server does not answer at %s (%w); if coldgraph runs in a container, set snapshots.network to a network that it is on",
				address, errors.Unwrap(err))
		}
	}
}

// awaitBrowser gives HTTP, which starts after Bolt, a moment. An image may log in other words, so it cannot fail.
func (s *session) awaitBrowser(ctx context.Context) {
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < 15*time.Second; time.Sleep(20 * time.Millisecond) {
		if _, started := s.sinceStarted(); started {
			return
		}
	}
}
