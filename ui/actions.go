package ui

import (
	"context"
	"net/http"
	"strings"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// An action is a method of the service that takes a snapshot's name.
type action func(*snapshot.Service, context.Context, string) (snapshot.Snapshot, error)

// button carries out an action, and leads back to the list. The buttons of a snapshot that has ended ask no question,
// so from an old page they must not reach one that has come back since.
func (s *Site) button(act action) handler {
	return s.withArchive(func(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
		if err := parseForm(r); err != nil {
			return err
		}
		shown, err := service.Get(r.Context(), r.PathValue("name"))
		if err == nil && (shown.Status.Ended() || !r.Form.Has("ended")) {
			_, err = act(service, r.Context(), shown.Name)
		}
		if err != nil {
			return err
		}
		return s.redirect(w, r, "/")
	})
}

type extendForm struct{ Name, Retain, Error string }

func (s *Site) extend(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	if err := parseForm(r); err != nil {
		return err
	}
	form := extendForm{Name: r.PathValue("name"), Retain: r.Form.Get("retain")}
	_, err := service.Extend(r.Context(), form.Name, strings.TrimSpace(form.Retain))
	if refused, ok := snapshot.AsRefusal(err); ok && refused.Setting == "retain" {
		form.Error = refused.Message()
		s.render(w, statusOf(err), "extend", frame{Title: "Extend " + form.Name, Tab: "/", Page: form})
		return nil
	} else if err != nil {
		return err
	}
	return s.redirect(w, r, "/?extended="+form.Name)
}
