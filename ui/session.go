package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/ui/auth"
	"github.com/coldgraph/coldgraph/ui/gateway"
)

var (
	errAnonymous = refuse(http.StatusUnauthorized, "this needs the login; "+
		"send `Authorization: Bearer TOKEN`, with the token that `coldgraph ui --print-login` shows")
	errWrongToken = refuse(http.StatusUnauthorized,
		"that is not this site's token; `coldgraph ui --print-login` shows it")
	// errLoginUnavailable names no cause, since whoever reads it has not logged in.
	errLoginUnavailable = errors.New(
		"the login is kept in Elasticsearch, which is not available; the log of coldgraph says why")
)

// loginUnavailable logs a cause, and returns an error that may be shown to anyone.
func loginUnavailable(cause error) error {
	slog.Warn("a login cannot be checked or stored", "error", cause)
	return errLoginUnavailable
}

// authenticate returns who has sent a request: by the token if it has a bearer token, and otherwise by its cookie.
func (s *Site) authenticate(r *http.Request) (auth.Person, error) {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasBearer := strings.EqualFold(scheme, "Bearer")
	if hasBearer {
		// A proxy in between may add a bearer token of its own, so a wrong one does not spoil a cookie.
		if person, err := s.checkToken(r, bearer); !errors.Is(err, errWrongToken) {
			return person, err
		}
	}
	for _, cookie := range r.CookiesNamed(s.cookieName()) {
		person, err := s.authority.ResumeSession(r.Context(), cookie.Value)
		if err == nil {
			return person, nil
		}
		if !auth.IsRefusal(err) {
			return person, loginUnavailable(err)
		}
	}
	if hasBearer {
		s.noteRefusedLogin(r, audit.Caller{}, "wrong token")
		return auth.Person{}, errWrongToken
	}
	return auth.Person{}, errAnonymous
}

func (s *Site) checkToken(r *http.Request, token string) (auth.Person, error) {
	person, err := s.authority.CheckToken(r.Context(), token)
	switch {
	case auth.IsRefusal(err):
		return person, errWrongToken
	case err != nil:
		return person, loginUnavailable(err)
	}
	return person, nil
}

type personKey struct{}

func withPerson(r *http.Request, person auth.Person) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), personKey{}, person))
}

// personOf returns who has sent a request. On a public route that is nobody, who has no role.
func personOf(r *http.Request) auth.Person {
	person, _ := r.Context().Value(personKey{}).(auth.Person)
	return person
}

// callerOf returns how the access log names the sender of a request.
func callerOf(r *http.Request) audit.Caller {
	via := audit.ViaPage
	if isForPrograms(r.URL.Path) {
		via = audit.ViaAPI
	}
	return personOf(r).Caller(via, gateway.ClientAddress(r.RemoteAddr))
}

// startSession lets nobody in whom the access log cannot name.
func (s *Site) startSession(w http.ResponseWriter, r *http.Request, identity auth.Identity) error {
	secret, expires, err := s.authority.StartSession(r.Context(), identity)
	if err != nil {
		return loginUnavailable(err)
	}
	entry := audit.Entry{Caller: callerOf(r), Action: audit.Login, Outcome: audit.Done}
	entry.User = identity.Name
	entry.UserID = identity.ID
	entry.Detail = "as " + string(s.authority.RoleOf(identity))
	if err := s.writeToLog(r.Context(), entry); err != nil {
		return loginUnavailable(err)
	}
	http.SetCookie(w, s.cookie(s.cookieName(), secret, time.Until(expires)))
	return nil
}

// logout fails if the session cannot be ended on the server, rather than seem to have worked.
func (s *Site) logout(w http.ResponseWriter, r *http.Request) error {
	if err := s.authority.EndSession(r.Context(), personOf(r)); err != nil {
		return fmt.Errorf("the session goes on, since it could not be ended: %w", err)
	}
	s.gateway.Recheck("")
	s.noteInLog(r.Context(), audit.Entry{Caller: callerOf(r), Action: audit.Logout, Outcome: audit.Done})
	http.SetCookie(w, s.cookie(s.cookieName(), "", deleteCookie))
	s.redirect(w, r, "/login")
	return nil
}

// deleteCookie is the life that makes a browser forget a cookie.
const deleteCookie = -time.Second

func (s *Site) cookieName() string { return "coldgraph_" + s.Prefix }

func (s *Site) cookie(name, value string, life time.Duration) *http.Cookie {
	return &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     cmp.Or(s.publicURL.EscapedPath(), "/"),
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   s.publicURL.Scheme == "https",
	}
}
