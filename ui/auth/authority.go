// Package auth decides who a visitor is, and what their role is. It knows no HTTP routes and no cookies.
//
// A person proves who they are with the site's token, or at the company's [Provider]. They then get a session, which is
// a record in the archive, so that every process knows it and any can end it. A session gives out tickets, each of
// which opens one thing through the gateway and ends with the session.
package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/cache"
)

// loadTimeout limits the reading of a session or of the secret.
const loadTimeout = 10 * time.Second

var (
	// ErrInvalid refuses a token, a session or a ticket that this site has not given out.
	ErrInvalid = errors.New("the login is not valid")
	// ErrEnded refuses a session or a ticket that was once valid.
	ErrEnded = errors.New("the login has ended")
)

// IsRefusal tells a login that is refused from one that could not be checked.
func IsRefusal(err error) bool { return errors.Is(err, ErrInvalid) || errors.Is(err, ErrEnded) }

// An Authority checks the logins of one site. It is safe for concurrent use.
type Authority struct {
	Settings config.UI
	// Connect returns the archive, and fails soon if that is down.
	Connect func(context.Context) (archival.Archive, error)

	secret   cache.Cache[string]
	sessions cache.Cache[session]
}

// A Role says what a person may do.
type Role string

// The roles.
const (
	Analyst Role = "analyst" // creates and opens snapshots, and changes their own
	Admin   Role = "admin"   // changes any snapshot, and sees the access log
)

// TokenUser is the name of whoever has the token.
const TokenUser = "token"

// A Person is someone whose login holds.
type Person struct {
	Name string
	ID   string // the provider's; empty for the token
	Role Role

	session string    // empty for a program that sends the token with each request
	expires time.Time // of the session
}

// IsAdmin reports whether the person has that role.
func (p Person) IsAdmin() bool { return p.Role == Admin }

// Caller returns how the access log names the person.
func (p Person) Caller(via audit.Channel, address string) audit.Caller {
	return audit.Caller{User: p.Name, UserID: p.ID, Via: via, Address: address}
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
