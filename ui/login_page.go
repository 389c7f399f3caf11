package ui

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// allowedNext matches the paths that a login may redirect to, which are the site's own pages.
var allowedNext = regexp.MustCompile(`^/(new|archive|runs/\w+)?(\?[\w=&%.+-]*)?$`)

// A loginPage is the data of templates/login.html.
type loginPage struct {
	Next        string // the page to go on to
	WrongToken  bool
	ArchiveDown bool
}

// Login returns the token, and a URL that logs in with it, for a site that listens on an address. Both are secret.
func (s *Site) Login(ctx context.Context, listen string) (loginURL, token string, err error) {
	token, err = s.token(ctx)
	if err != nil {
		return "", "", err
	}
	return s.Address(listen) + "/login?token=" + url.QueryEscape(token), token, nil
}

// login starts a session if the request has the token, from the form or from a login URL. Without any, it asks for it.
func (s *Site) login(w http.ResponseWriter, r *http.Request) error {
	if err := parseForm(r); err != nil {
		return err
	}
	token, err := s.tokenForVisitor(r.Context())
	if err != nil {
		return err
	}
	if !r.Form.Has("token") {
		s.showLogin(w, r, nil)
		return nil
	}
	if !sameSecret(tokenIn(r.Form.Get("token")), token) {
		return errWrongToken
	}
	s.startSession(w, token)
	next := allowedNext.FindString(r.Form.Get("next"))
	s.redirect(w, r, cmp.Or(next, "/"))
	return nil
}

// tokenIn returns the token in what a visitor has entered, which may be the token alone or a whole login URL.
func tokenIn(entered string) string {
	entered = strings.TrimSpace(entered)
	loginURL, err := url.Parse(entered)
	if err == nil && loginURL.Host != "" && loginURL.Query().Has("token") {
		return loginURL.Query().Get("token")
	}
	return entered
}

func (s *Site) logout(w http.ResponseWriter, r *http.Request) error {
	s.endSession(w)
	s.redirect(w, r, "/login")
	return nil
}

// showLogin asks for the token. err is why the request was not let in, or nil if it asked for this page.
func (s *Site) showLogin(w http.ResponseWriter, r *http.Request, err error) {
	wanted := cmp.Or(r.Form.Get("next"), r.URL.RequestURI())
	page := loginPage{
		Next:        allowedNext.FindString(wanted),
		WrongToken:  errors.Is(err, errWrongToken),
		ArchiveDown: errors.Is(err, errTokenUnavailable),
	}
	s.render(w, statusOf(err), "login", frame{Title: "Log in", Anonymous: true, Page: page})
}
