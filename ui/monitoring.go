package ui

import (
	"context"
	"errors"
	"net/http"
)

func (s *Site) serveMetrics(w http.ResponseWriter, r *http.Request) error {
	if s.Metrics == nil {
		return s.notFound(w, r)
	}
	s.Metrics.ServeHTTP(w, r)
	return nil
}

// serveHealth needs no login, but names the cause of a failure only to admins, since it may hold addresses.
func (s *Site) serveHealth(w http.ResponseWriter, r *http.Request) error {
	component, err := s.checkHealth(r.Context())
	if err == nil {
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
		return nil
	}
	if person, _ := s.authenticate(r); person.IsAdmin() {
		return err
	}
	return errors.New(component + " is not working; ask with the token to see why")
}

// checkHealth returns the first component that is not working, and why.
func (s *Site) checkHealth(ctx context.Context) (component string, err error) {
	if _, err := s.openService(ctx); err != nil {
		return "Elasticsearch", err
	}
	if s.Health == nil {
		return "", nil
	}
	if err := s.Health(ctx); err != nil {
		return "an agent", err
	}
	return "", nil
}
