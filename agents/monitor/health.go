package monitor

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
)

// maxQuotedBytes limits how much of an unhealthy answer is repeated in an error.
const maxQuotedBytes = 500

// A healthHandler answers /healthz.
type healthHandler struct {
	archive     ArchiveSource
	agentHealth func() error
}

func (h healthHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status := http.StatusOK
	body := map[string]string{"status": "ok"}
	if problem := h.problem(r.Context()); problem != "" {
		status = http.StatusServiceUnavailable
		body = map[string]string{"error": problem}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}

// problem says what is not working, if anything. It leaves out the cause, which names servers, since anyone may ask.
func (h healthHandler) problem(ctx context.Context) string {
	if _, err := h.archive.reachable(ctx); err != nil {
		return "Elasticsearch cannot be reached; the log says why"
	}
	if err := h.agentHealth(); err != nil {
		return "the agent cannot use its engine, the broker or the archive; the log says why"
	}
	return ""
}

// AskHealth asks /healthz at the first of the sites where a process listens, and returns nil if that is healthy. Each
// site is a URL of this machine.
func AskHealth(ctx context.Context, sites ...string) error {
	// A certificate names the public host, and not the address that is listened on. The question holds no secret.
	withoutProxy := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	client := &http.Client{Timeout: requestTimeout, Transport: withoutProxy}
	for _, site := range sites {
		err := askHealthAt(ctx, client, site)
		if !errors.Is(err, syscall.ECONNREFUSED) {
			return err
		}
	}
	return fmt.Errorf("nothing listens at %s; an agent that runs alone needs metrics.listen",
		strings.Join(sites, " or "))
}

func askHealthAt(ctx context.Context, client *http.Client, site string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, site+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxQuotedBytes))
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s: %s", site, response.Status, answer)
	}
	return nil
}
