package ui

import (
	"errors"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/auth"
	"github.com/coldgraph/coldgraph/ui/gateway"
)

// A linkPage is the data of templates/link.html, which a snapshot's link shows when it cannot show Neo4j Browser.
type linkPage struct {
	Snapshot       snapshotView
	TransferAgents transferAgents
	Problem        string // why an active snapshot cannot be opened
}

func browserPath(name string) string { return snapshot.GatewayPath(name) + "/browser/" }

// leadToBrowser redirects to Neo4j Browser once the snapshot is active.
func (s *Site) leadToBrowser(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	target, err := service.Target(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	if target.Status != snapshot.Active {
		return s.showLink(w, r, service, nil)
	}
	s.redirect(w, r, browserPath(target.Name))
	return nil
}

// showBrowser opens Neo4j Browser on a snapshot, logged in as the visitor.
func (s *Site) showBrowser(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	target, err := service.Target(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	if target.Status != snapshot.Active {
		return s.showLink(w, r, service, nil)
	}
	page, err := s.gateway.OpenBrowser(r.Context(), personOf(r), target)
	if err != nil {
		slog.Warn("Neo4j Browser cannot be opened", "snapshot", target.Name, "error", err)
		return s.showLink(w, r, service, err)
	}
	entry := audit.Entry{Caller: callerOf(r), Action: audit.Open, Outcome: audit.Done, Snapshot: target.Name}
	if err := audit.Write(r.Context(), service.Archive, entry); err != nil {
		return err
	}
	page.Send(w)
	return nil
}

// showLink says what has become of a snapshot. problem is why Neo4j Browser could not be had, if it was asked for.
func (s *Site) showLink(w http.ResponseWriter, r *http.Request, service *snapshot.Service, problem error) error {
	snap, err := service.Get(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	page := linkPage{Snapshot: s.viewOf(snap)}
	page.TransferAgents, err = readTransferAgents(r.Context(), service)
	if err != nil {
		return err
	}
	data := frame{Title: snap.Name, Tab: "/", Page: &page}
	status := http.StatusServiceUnavailable
	switch {
	case snap.Status.Ended():
		status = http.StatusGone
	case problem != nil:
		page.Problem = describeProblem(problem, personOf(r))
	default:
		data.PollPath = snapshot.GatewayPath(snap.Name)
		data.PollInterval = pollWhileBusy
	}
	s.render(w, r, status, "link", data)
	return nil
}

// describeProblem keeps addresses and settings from analysts, who can do nothing about them.
func describeProblem(problem error, reader auth.Person) string {
	if reader.IsAdmin() || errors.Is(problem, gateway.ErrUnknownBrowser) {
		return problem.Error()
	}
	return "the gateway cannot reach its server; try again in a minute, or tell whoever runs this site"
}

// serveBrowserFile takes a ticket in place of the login.
func (s *Site) serveBrowserFile(w http.ResponseWriter, r *http.Request) error {
	err := s.gateway.ServeFile(w, r, r.PathValue("name"), r.PathValue("ticket"), r.PathValue("file"))
	switch {
	case err == nil:
		return nil
	case auth.IsRefusal(err):
		return errAnonymous
	case errors.Is(err, fs.ErrNotExist):
		return refuse(http.StatusNotFound, "the snapshot has no file %.100q", r.PathValue("file"))
	}
	slog.Warn("a file of Neo4j Browser cannot be sent", "error", err)
	return errors.New("the file cannot be had; the log of coldgraph says why") // The sender may be a stranger.
}
