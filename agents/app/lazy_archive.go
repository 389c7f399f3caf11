package app

import (
	"context"
	"sync/atomic"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/config"
)

// A lazyArchive connects when it is first needed, so that a daemon can start while Elasticsearch is down. It is safe
// for concurrent use.
type lazyArchive struct {
	settings  config.Elasticsearch
	connected atomic.Pointer[elastic.Archive]
}

// get returns the archive, and tries to connect if no earlier call has succeeded.
func (l *lazyArchive) get(ctx context.Context) (archival.Archive, error) {
	if archive := l.connected.Load(); archive != nil {
		return archive, nil
	}
	archive, err := elastic.Connect(ctx, l.settings)
	if err != nil {
		return nil, err
	}
	// There is no lock, so that no caller waits for another's attempt. Of those that succeed, the first is kept.
	isFirst := l.connected.CompareAndSwap(nil, archive)
	if !isFirst {
		archive.Close()
	}
	return l.connected.Load(), nil
}

func (l *lazyArchive) close() {
	if archive := l.connected.Load(); archive != nil {
		archive.Close()
	}
}
