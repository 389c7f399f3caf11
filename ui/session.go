package ui

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const sessionLifetime = 30 * 24 * time.Hour

var (
	errAnonymous = refuse(http.StatusUnauthorized, "this needs the login; "+
		"send `Authorization: Bearer TOKEN`, with the token that `coldgraph ui --print-login` shows")
	errWrongToken = refuse(http.StatusUnauthorized,
		"that is not this site's token; `coldgraph ui --print-login` shows it")
)

// authenticate returns nil if a request has a valid session cookie, or the token as a bearer token.
func (s *Site) authenticate(r *http.Request) error {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasBearer := strings.EqualFold(scheme, "Bearer")
	cookies := r.CookiesNamed(s.cookieName())
	if !hasBearer && len(cookies) == 0 {
		return errAnonymous
	}
	token, err := s.tokenForVisitor(r.Context())
	if err != nil {
		return err
	}
	for _, cookie := range cookies {
		if isValidSession(cookie.Value, token) {
			return nil
		}
	}
	if !hasBearer {
		return errAnonymous
	}
	if !sameSecret(bearer, token) {
		return errWrongToken
	}
	return nil
}

func (s *Site) startSession(w http.ResponseWriter, token string) {
	session := newSession(token, time.Now().Add(sessionLifetime))
	http.SetCookie(w, s.sessionCookie(session, int(sessionLifetime.Seconds())))
}

func (s *Site) endSession(w http.ResponseWriter) {
	const deleteNow = -1
	http.SetCookie(w, s.sessionCookie("", deleteNow))
}

func (s *Site) cookieName() string { return "coldgraph_" + s.Prefix }

func (s *Site) sessionCookie(session string, maxAgeSeconds int) *http.Cookie {
	return &http.Cookie{
		Name:     s.cookieName(),
		Value:    session,
		Path:     cmp.Or(s.publicURL.EscapedPath(), "/"),
		MaxAge:   maxAgeSeconds,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   s.publicURL.Scheme == "https",
	}
}

// newSession returns the value of a session cookie: its expiry, signed with the token. The cookie does not hold the
// token itself, because browsers send a cookie to every port of a host.
func newSession(token string, expires time.Time) string {
	return signExpiry(token, strconv.FormatInt(expires.Unix(), 10))
}

func isValidSession(session, token string) bool {
	expiry, _, _ := strings.Cut(session, ".")
	if !sameSecret(session, signExpiry(token, expiry)) {
		return false
	}
	expires, _ := strconv.ParseInt(expiry, 10, 64) // Its signature shows that it is a number.
	return time.Now().Unix() < expires
}

func signExpiry(token, expiry string) string {
	return expiry + "." + sign(token, "session until "+expiry)
}

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// sameSecret compares in constant time. It compares hashes, so that the time does not give away a secret's length.
func sameSecret(a, b string) bool {
	return hmac.Equal([]byte(sign("", a)), []byte(sign("", b)))
}
