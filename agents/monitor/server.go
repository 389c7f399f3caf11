// Package monitor serves the health and the metrics of the agents over HTTP.
package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const monitorLimit = 15 * time.Second

// An ArchiveSource returns the archive, or why it cannot be reached yet. The caller does not close it.
type ArchiveSource func(context.Context) (archival.Archive, error)

// Serve serves /metrics and /healthz for an agent that runs alone, until stop is called. Neither has a login, so a
// failing /healthz leaves the cause, which names servers, to the log.
func Serve(address string, archive ArchiveSource, health func() error) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, usererror.Invalid("metrics.listen", err.Error(),
			"choose a free port, and another for each agent on this host")
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", Metrics(archive))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		status, answer := http.StatusServiceUnavailable, map[string]string{}
		switch connected, err := archive(r.Context()); {
		case err != nil || connected.Ping(r.Context()) != nil:
			answer["error"] = "Elasticsearch cannot be reached; the log says why"
		case health() != nil:
			answer["error"] = "the agent cannot use Docker, the broker or the archive; the log says why"
		default:
			status, answer["status"] = http.StatusOK, "ok"
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(answer)
	})
	server := &http.Server{Handler: routes, ReadTimeout: monitorLimit, WriteTimeout: monitorLimit}
	go func() { _ = server.Serve(listener) }()
	slog.Info("serving /metrics and /healthz", "address", listener.Addr().String())
	return func() { _ = server.Close() }, nil
}

// AskHealth asks /healthz at the first of some listen addresses where a process listens.
func AskHealth(ctx context.Context, addresses ...string) error {
	client := &http.Client{Timeout: monitorLimit, Transport: &http.Transport{}} // with no proxy
	for _, address := range addresses {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/healthz", nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if errors.Is(err, syscall.ECONNREFUSED) {
			continue
		} else if err != nil {
			return err
		}
		answer, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s: %s", address, response.Status, answer)
		}
		return nil
	}
	return fmt.Errorf("nothing listens at %s; an agent that runs alone needs metrics.listen", strings.Join(addresses, " or "))
}
