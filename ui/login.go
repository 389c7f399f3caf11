package ui

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const (
	tokenRecord = "ui-token"
	tokenLife   = 5 * time.Second // how long a generated token still holds after its record was deleted
	sessionLife = 30 * 24 * time.Hour
)

var (
	errAnonymous  = refuse(http.StatusUnauthorized, "this needs the login; send `Authorization: Bearer TOKEN`, with the token that `coldgraph ui --print-login` shows")
	errWrongToken = refuse(http.StatusUnauthorized, "that is not this site's token; `coldgraph ui --print-login` shows it")
	// errNoToken names no cause, since whoever reads it has not logged in.
	errNoToken = errors.New("the login is kept in Elasticsearch, which is not available; the log of coldgraph says why")
)

// token returns ui.token, or else the one in the archive, which every process shares. It outlasts an outage.
func (s *Site) token(ctx context.Context) (string, error) {
	if s.Settings.Token != "" {
		return string(s.Settings.Token), nil
	}
	token, err := s.generated.get(ctx, tokenLife, s.loadToken)
	if token != "" {
		return token, nil
	}
	return "", err
}

// loadToken generates the token if there is none.
func (s *Site) loadToken(ctx context.Context) (string, error) {
	service, err := s.open(ctx)
	if err != nil {
		return "", err
	}
	type record struct {
		Token string `json:"token"`
	}
	var stored record
	if _, err := service.Archive.Load(ctx, tokenRecord, &stored); err != nil || stored.Token != "" {
		return stored.Token, err
	}
	if err := service.Archive.Prepare(ctx); err != nil {
		return "", err
	}
	err = archival.Update(ctx, service.Archive, tokenRecord, "", func(r *record) bool {
		missing := r.Token == ""
		r.Token = cmp.Or(r.Token, rand.Text())
		stored = *r
		return missing
	})
	return stored.Token, err
}

func (s *Site) tokenForVisitor(ctx context.Context) (string, error) {
	token, err := s.token(ctx)
	if err != nil {
		slog.Warn("nobody can log in until the token can be read", "error", err)
		return "", errNoToken
	}
	return token, nil
}

// Address is where people find the site, if it listens on listen.
func (s *Site) Address(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return cmp.Or(s.Settings.PublicURL, "http://"+net.JoinHostPort(host, port))
}

// Login returns the token, and a link that logs in with it. Both are secret.
func (s *Site) Login(ctx context.Context, listen string) (link, token string, err error) {
	token, err = s.token(ctx)
	return s.Address(listen) + "/login?token=" + url.QueryEscape(token), token, err
}

// sign has a result of fixed length, so that comparing two takes the same time whatever was signed.
func sign(token, text string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func sameSecret(a, b string) bool { return hmac.Equal([]byte(sign("", a)), []byte(sign("", b))) }

// session is the cookie's value. It is not the token, because browsers send a cookie to every port of a host.
func session(token, expiry string) string { return expiry + "." + sign(token, "session until "+expiry) }

func (s *Site) cookie(value string, seconds int) *http.Cookie {
	return &http.Cookie{
		Name: "coldgraph_" + s.Prefix, Value: value, Path: cmp.Or(s.link(""), "/"), MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.public.Scheme == "https",
	}
}

func (s *Site) authenticate(r *http.Request) error {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasBearer, cookies := strings.EqualFold(scheme, "Bearer"), r.CookiesNamed(s.cookie("", 0).Name)
	if !hasBearer && len(cookies) == 0 {
		return errAnonymous
	}
	token, err := s.tokenForVisitor(r.Context())
	if err != nil {
		return err
	}
	for _, cookie := range cookies {
		expiry, _, _ := strings.Cut(cookie.Value, ".")
		if until, _ := strconv.ParseInt(expiry, 10, 64); sameSecret(cookie.Value, session(token, expiry)) && time.Now().Unix() < until {
			return nil
		}
	}
	switch {
	case !hasBearer:
		return errAnonymous
	case !sameSecret(bearer, token):
		return errWrongToken
	}
	return nil
}

// ownPage matches the paths to which a login may lead on.
var ownPage = regexp.MustCompile(`^/(new|archive|runs/\w+)?(\?[\w=&%.+-]*)?$`)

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
	given := strings.TrimSpace(r.Form.Get("token"))
	if pasted, err := url.Parse(given); err == nil && pasted.Host != "" && pasted.Query().Has("token") {
		given = pasted.Query().Get("token")
	}
	if !sameSecret(given, token) {
		return errWrongToken
	}
	http.SetCookie(w, s.cookie(session(token, strconv.FormatInt(time.Now().Add(sessionLife).Unix(), 10)), int(sessionLife.Seconds())))
	return s.redirect(w, r, cmp.Or(ownPage.FindString(r.Form.Get("next")), "/"))
}

func (s *Site) logout(w http.ResponseWriter, r *http.Request) error {
	http.SetCookie(w, s.cookie("", -1))
	return s.redirect(w, r, "/login")
}

type loginPage struct {
	Next  string
	Wrong bool
	Down  bool
}

// showLogin asks for the token, in answer to a request that failed with err, if any.
func (s *Site) showLogin(w http.ResponseWriter, r *http.Request, err error) {
	page := loginPage{
		Next:  ownPage.FindString(cmp.Or(r.Form.Get("next"), r.URL.RequestURI())),
		Wrong: errors.Is(err, errWrongToken), Down: errors.Is(err, errNoToken),
	}
	status := http.StatusOK
	if err != nil {
		status = statusOf(err)
	}
	s.render(w, status, "login", frame{Title: "Log in", Anonymous: true, Page: page})
}
