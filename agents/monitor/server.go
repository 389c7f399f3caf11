// Package monitor serves the health and the metrics of the agents over HTTP.
package monitor

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const requestTimeout = 15 * time.Second

// An ArchiveSource returns the archive, or why it cannot be reached yet. The caller does not close it.
type ArchiveSource func(context.Context) (archival.Archive, error)

// Serve serves /metrics and /healthz in the background until stop is called. It is for an agent that runs without the
// web page, which has these routes too. Neither needs a login here.
func Serve(address string, archive ArchiveSource, agentHealth func() error) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, usererror.Invalid("metrics.listen", err.Error(),
			"choose a free port, and another for each agent on this host")
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", Metrics(archive))
	routes.Handle("GET /healthz", healthHandler{archive: archive, agentHealth: agentHealth})
	server := &http.Server{Handler: routes, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout}
	go func() { _ = server.Serve(listener) }()
	slog.Info("serving /metrics and /healthz", "address", listener.Addr().String())
	return func() { _ = server.Close() }, nil
}

// reachable returns the archive if it answers. A ping fails at once, where a read would wait for a server to restart.
func (connect ArchiveSource) reachable(ctx context.Context) (archival.Archive, error) {
	archive, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	return archive, archive.Ping(ctx)
}
