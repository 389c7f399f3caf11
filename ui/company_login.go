package ui

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/ui/auth"
)

// attemptLife is how long someone may take at the provider.
const attemptLife = 15 * time.Minute

// A companyLoginError is shown on the login page, from which the visitor can try again.
type companyLoginError struct {
	error        // a refusal
	next  string // the page that the visitor had asked for
}

func (e companyLoginError) Unwrap() error { return e.error }

// providerFailure logs a cause, which may name servers, and returns an error that may be shown to anyone.
func providerFailure(cause error, next string) error {
	slog.Error("the company login does not work", "error", cause)
	const text = "the company login does not work just now; the log of coldgraph says why"
	return companyLoginError{error: refuse(http.StatusServiceUnavailable, text), next: next}
}

// attemptCookieName differs for each attempt, so that logins in two tabs do not spoil each other.
func (s *Site) attemptCookieName(state string) string { return s.cookieName() + "_login_" + state }

// beginCompanyLogin sends the visitor to the provider.
func (s *Site) beginCompanyLogin(w http.ResponseWriter, r *http.Request) error {
	if s.provider == nil {
		return errNoCompanyLogin
	}
	next := allowedNext.FindString(r.URL.Query().Get("next"))
	attempt, providerURL, err := s.provider.Begin(r.Context())
	if err != nil {
		return providerFailure(err, next)
	}
	kept := url.Values{"nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {next}}
	http.SetCookie(w, s.cookie(s.attemptCookieName(attempt.State), kept.Encode(), attemptLife))
	http.Redirect(w, r, providerURL, http.StatusSeeOther)
	return nil
}

var errNoCompanyLogin = refuse(http.StatusNotFound, "this site has no company login; ui.oidc sets one up")

// finishCompanyLogin takes the visitor back from the provider.
func (s *Site) finishCompanyLogin(w http.ResponseWriter, r *http.Request) error {
	if s.provider == nil {
		return errNoCompanyLogin
	}
	answer := r.URL.Query()
	attempt, next, found := s.takeAttempt(w, r, answer.Get("state"))
	if !found {
		const text = "that login was begun in another browser, or too long ago; log in again"
		return companyLoginError{error: refuse(http.StatusBadRequest, text)}
	}
	if answer.Has("error") {
		cause := cmp.Or(answer.Get("error_description"), answer.Get("error"))
		refused := refuse(http.StatusForbidden, "the company login has refused: %.200s", cause)
		return companyLoginError{error: refused, next: next}
	}
	identity, err := s.provider.Finish(r.Context(), attempt, answer.Get("code"))
	if err != nil {
		return providerFailure(err, next)
	}
	if s.authority.RoleOf(identity) == "" {
		claim := s.Settings.OIDC.GroupsClaim
		why := fmt.Sprintf("the claim %q has no group of ui.oidc.analysts or ui.oidc.admins", claim)
		s.noteRefusedLogin(r, audit.Caller{User: identity.Name, UserID: identity.ID}, why)
		const text = "the account %.100s is in no group that may use coldgraph; ask whoever runs this site to add it"
		return companyLoginError{error: refuse(http.StatusForbidden, text, identity.Name), next: next}
	}
	return s.letIn(w, r, identity, next)
}

// takeAttempt returns what this browser has kept of an attempt, and makes it forget that.
func (s *Site) takeAttempt(w http.ResponseWriter, r *http.Request, state string) (_ auth.Attempt, next string, _ bool) {
	cookie, err := r.Cookie(s.attemptCookieName(state))
	if err != nil {
		return auth.Attempt{}, "", false
	}
	http.SetCookie(w, s.cookie(cookie.Name, "", deleteCookie))
	kept, _ := url.ParseQuery(cookie.Value) // The provider refuses what is missing.
	return auth.Attempt{State: state, Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}, kept.Get("next"), true
}
