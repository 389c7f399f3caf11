package ui

import (
	"context"
	"net/http"
	"strings"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A snapshotAction is a method of the service that takes a snapshot's name.
type snapshotAction func(*snapshot.Service, context.Context, string) (snapshot.Snapshot, error)

// button returns the handler of a snapshot's button, which carries out an action and leads back to its page.
//
// The buttons of a snapshot that has ended ask for no confirmation, and send the value "ended". They do nothing if the
// page was stale and the snapshot has come back since.
func (s *Site) button(action snapshotAction) handler {
	return s.withService(func(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
		if err := parseForm(r); err != nil {
			return err
		}
		current, err := service.Get(r.Context(), r.PathValue("name"))
		if err != nil {
			return err
		}
		stalePage := r.Form.Has("ended") && !current.Status.Ended()
		if !stalePage {
			if _, err := action(service, r.Context(), current.Name); err != nil {
				return err
			}
		}
		next := "/"
		if r.Form.Has("from-link") {
			next = browserPath(current.Name)
		}
		s.redirect(w, r, next)
		return nil
	})
}

// An extendForm is the data of the template "extend-fields".
type extendForm struct {
	Name   string // of the snapshot
	Retain string // as it was typed
	Error  string // what is wrong with Retain
}

// submitExtend extends a snapshot's life. If the age is refused, it shows the form again on a page of its own.
func (s *Site) submitExtend(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	if err := parseForm(r); err != nil {
		return err
	}
	form := extendForm{Name: r.PathValue("name"), Retain: r.Form.Get("retain")}
	_, err := service.Extend(r.Context(), form.Name, strings.TrimSpace(form.Retain))
	if refused, ok := snapshot.AsRefusal(err); ok && refused.Setting == "retain" {
		form.Error = refused.Message()
		s.render(w, r, statusOf(err), "extend", frame{Title: "Extend " + form.Name, Tab: "/", Page: form})
		return nil
	}
	if err != nil {
		return err
	}
	s.redirect(w, r, "/?extended="+form.Name)
	return nil
}
