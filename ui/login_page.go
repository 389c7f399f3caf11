package ui

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/ui/auth"
)

// allowedNext matches the paths that a login may redirect to, which are the site's own pages.
var allowedNext = regexp.MustCompile(`^/(new|archive|audit|runs/\w+|s/[\w-]+(/|/browser/?)?)?(\?[\w=&%.+-]*)?$`)

// A loginPage is the data of templates/login.html.
type loginPage struct {
	Next        string // the page to go on to
	CompanyURL  string // begins the company login, if there is one
	Problem     string // why the company login did not let the visitor in
	WrongToken  bool
	ArchiveDown bool
}

// Login returns the token, and a URL that logs in with it. Both are secret.
func (s *Site) Login(ctx context.Context) (loginURL, token string, err error) {
	token, err = s.authority.Token(ctx)
	if err != nil {
		return "", "", err
	}
	return s.Settings.SiteURL() + "/login?token=" + url.QueryEscape(token), token, nil
}

// login starts a session if the request has the token, from the form or from a login URL. Without any, it asks for it.
func (s *Site) login(w http.ResponseWriter, r *http.Request) error {
	if err := parseForm(r); err != nil {
		return err
	}
	if !r.Form.Has("token") {
		s.showLogin(w, r, nil)
		return nil
	}
	_, err := s.checkToken(r, tokenIn(r.Form.Get("token")))
	if errors.Is(err, errWrongToken) {
		s.noteRefusedLogin(r, audit.Caller{}, "wrong token")
	}
	if err != nil {
		return err
	}
	return s.letIn(w, r, auth.TokenIdentity, r.Form.Get("next"))
}

// letIn starts a session, and leads on to the page that the visitor had asked for.
func (s *Site) letIn(w http.ResponseWriter, r *http.Request, identity auth.Identity, next string) error {
	if err := s.startSession(w, r, identity); err != nil {
		return err
	}
	s.redirect(w, r, cmp.Or(allowedNext.FindString(next), "/"))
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

// showLogin offers the ways to log in. err is why the request was not let in, or nil if it asked for this page.
func (s *Site) showLogin(w http.ResponseWriter, r *http.Request, err error) {
	wanted := cmp.Or(r.Form.Get("next"), r.URL.RequestURI())
	page := loginPage{
		Next:        allowedNext.FindString(wanted),
		WrongToken:  errors.Is(err, errWrongToken),
		ArchiveDown: errors.Is(err, errLoginUnavailable),
	}
	if failure, failed := errors.AsType[companyLoginError](err); failed {
		page.Problem = failure.Error()
		page.Next = allowedNext.FindString(failure.next)
	}
	if s.provider != nil {
		// The provider sends people back to the public URL, so the cookie of the attempt must be set there.
		page.CompanyURL = s.Settings.SiteURL() + "/login/company?next=" + url.QueryEscape(page.Next)
	}
	s.render(w, r, statusOf(err), "login", frame{Title: "Log in", Page: page})
}
