package app

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// An Archive is an archive whose connections its user must close.
type Archive interface {
	archival.Archive
	Close()
}

// OpenArchive connects to the archive. The caller closes it.
func OpenArchive(ctx context.Context, settings config.Elasticsearch) (Archive, error) {
	archive, err := elastic.Connect(ctx, settings)
	if err != nil {
		return nil, err
	}
	return archive, nil
}

// A ForeignCluster is a cluster that another program wrote to. Its user must close it.
type ForeignCluster interface {
	archival.ForeignCluster
	Close()
}

// OpenForeignCluster connects to a cluster that is only read, for an import. The caller closes it.
func OpenForeignCluster(ctx context.Context, settings config.Elasticsearch) (ForeignCluster, error) {
	cluster, err := elastic.ConnectForeign(ctx, settings)
	if err != nil {
		return nil, err
	}
	return cluster, nil
}

// OpenSource connects to a Neo4j database. The caller closes it.
func OpenSource(ctx context.Context, settings config.Neo4j) (*neo4jdb.Database, error) {
	return neo4jdb.Connect(ctx, settings)
}

// Servers are the source and the archive, both connected.
type Servers struct {
	Source  *neo4jdb.Database
	Archive Archive
}

// Connect connects to the source, and then to the archive. The caller closes them.
func Connect(ctx context.Context, settings *config.Config) (Servers, error) {
	source, err := OpenSource(ctx, settings.Neo4j)
	if err != nil {
		return Servers{}, err
	}
	archive, err := OpenArchive(ctx, settings.Elasticsearch)
	if err != nil {
		source.Close()
		return Servers{}, err
	}
	return Servers{Source: source, Archive: archive}, nil
}

// Close closes both.
func (s Servers) Close() {
	s.Source.Close()
	s.Archive.Close()
}
