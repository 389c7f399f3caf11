package snapshot

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"github.com/coldgraph/coldgraph/config"
)

// A Target is what the gateway needs to know of a snapshot. Only an active one has the fields from Build on.
type Target struct {
	Name   string
	Status Status
	// Requested tells this snapshot from an earlier or a later one of the same name.
	Requested time.Time

	Build      string // changes whenever the container is replaced
	Expires    time.Time
	Address    Address // as this machine reaches it
	Server     Server  // zero in a record of format 1
	Password   config.Secret
	FirstQuery string // draws a part of the graph
}

// Target returns the latest state of a snapshot, with its password whoever the caller is.
func (s *Service) Target(ctx context.Context, name string) (Target, error) {
	record, err := s.load(ctx, name)
	if err != nil {
		return Target{}, err
	}
	target := Target{Name: name, Status: record.Status, Requested: record.Requested}
	if record.Status == Active {
		target.Build = record.Location.Build
		target.Expires = record.Expires
		target.Address = record.addressFromHere()
		target.Server = record.Location.Server
		target.Password = config.Secret(record.Password)
		target.FirstQuery = record.firstQuery()
	}
	return target, nil
}

// addressFromHere returns the agent's address for the container, unless that is unknown or holds only on the agent's
// own machine. It then returns the one that people are given.
func (r *Record) addressFromHere() Address {
	address := r.Location.Address
	host, _, _ := net.SplitHostPort(address.Bolt)
	thisMachine, _ := os.Hostname()
	isUnusable := host == "" || (config.IsLoopback(host) && r.Location.AgentHost != thisMachine)
	if isUnusable && r.Ports.IsPublished() {
		return Address{HTTP: r.address(r.Ports.HTTP), Bolt: r.address(r.Ports.Bolt)}
	}
	return address
}

// ServerVersions returns the Neo4j versions of the active snapshots, as far as they are known.
func (s *Service) ServerVersions(ctx context.Context) ([]string, error) {
	records, err := s.store().ListOpen(ctx)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return nil, err
	}
	var versions []string
	for _, record := range records {
		if record.Status == Active && record.Location.Server.Version != "" {
			versions = append(versions, record.Location.Server.Version)
		}
	}
	return versions, nil
}
