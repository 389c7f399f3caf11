package ui

import (
	"net/http"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/gateway"
)

// An accessPage is the data of templates/access.html.
type accessPage struct {
	gateway.Access
	Name       string // of the snapshot
	FirstQuery string
}

// grantAccess gives the sender of a request a login for a driver.
func (s *Site) grantAccess(r *http.Request, service *snapshot.Service) (accessPage, error) {
	ctx := r.Context()
	target, err := service.Target(ctx, r.PathValue("name"))
	if err != nil {
		return accessPage{}, err
	}
	if target.Status != snapshot.Active {
		return accessPage{}, refuse(http.StatusConflict,
			"%s is %s; only an active snapshot gives a login", target.Name, strings.ToLower(string(target.Status)))
	}
	until := time.Now().Add(gateway.MaxLoginLife)
	if target.Expires.Before(until) {
		until = target.Expires
	}
	access, err := s.gateway.Grant(ctx, personOf(r), target, until)
	if err != nil {
		return accessPage{}, err
	}
	entry := audit.Entry{Caller: callerOf(r), Action: audit.Access, Outcome: audit.Done, Snapshot: target.Name}
	entry.Detail = "until " + access.Expires.Format(time.RFC3339)
	page := accessPage{Access: access, Name: target.Name, FirstQuery: target.FirstQuery}
	return page, audit.Write(ctx, service.Archive, entry)
}

func (s *Site) createAccess(r *http.Request, service *snapshot.Service) (any, error) {
	if err := readJSON(r, &struct{}{}, "{}"); err != nil {
		return nil, err
	}
	page, err := s.grantAccess(r, service)
	return page.Access, err
}

func (s *Site) showAccess(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	page, err := s.grantAccess(r, service)
	if err != nil {
		return err
	}
	s.render(w, r, http.StatusOK, "access", frame{Title: "Connect to " + page.Name, Tab: "/", Page: page})
	return nil
}
