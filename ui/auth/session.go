package auth

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const (
	tokenSessionLifetime = 30 * 24 * time.Hour
	// companySessionLifetime is also how long someone who has lost their group at the provider can go on.
	companySessionLifetime = 12 * time.Hour

	// SessionMaxAge is how long a process still accepts a session that another process has ended.
	SessionMaxAge = time.Second
)

// A session is the record of one login. The zero session is one that does not exist.
type session struct {
	Identity
	Expires time.Time `json:"expires"`
}

// An Identity is who has logged in.
type Identity struct {
	Name string `json:"name"`
	// The token has none of these.
	Issuer string   `json:"issuer,omitempty"`
	ID     string   `json:"id,omitempty"`
	Groups []string `json:"groups,omitempty"` // only those that give a role
}

// TokenIdentity is that of whoever has shown the token.
var TokenIdentity = Identity{Name: TokenUser}

func sessionRecordID(id string) string { return "session:" + id }

// RoleOf returns the role under today's settings, or none.
func (a *Authority) RoleOf(identity Identity) Role {
	oidc := a.Settings.OIDC
	isIn := func(groups []string) bool {
		return slices.ContainsFunc(groups, func(group string) bool { return hasGroup(identity.Groups, group) })
	}
	switch {
	case identity.Issuer == "":
		return Admin
	case identity.Issuer != oidc.Issuer:
		return ""
	case isIn(oidc.Admins):
		return Admin
	case isIn(oidc.Analysts):
		return Analyst
	}
	return ""
}

// StartSession stores a session, and returns the secret with which its browser resumes it. That secret does not hold
// the token, because browsers send a cookie to every port of a host.
func (a *Authority) StartSession(ctx context.Context, identity Identity) (secret string, expires time.Time, err error) {
	key, err := a.signingKey(ctx)
	if err != nil {
		return "", time.Time{}, err
	}
	lifetime := companySessionLifetime
	if identity.Issuer == "" {
		lifetime = tokenSessionLifetime
	}
	id := rand.Text()
	started := session{Identity: identity, Expires: time.Now().UTC().Add(lifetime).Truncate(time.Second)}
	if err := a.changeSession(ctx, id, func(stored *session) { *stored = started }); err != nil {
		return "", time.Time{}, err
	}
	return sessionSecret(key, id), started.Expires, nil
}

func sessionSecret(key, id string) string { return id + "." + sign(key, "session "+id) }

// ResumeSession returns whose session a secret belongs to. While Elasticsearch is down, a session that this process
// has seen stays as it was, so that the page can say what is wrong.
func (a *Authority) ResumeSession(ctx context.Context, secret string) (Person, error) {
	key, err := a.signingKey(ctx)
	if err != nil {
		return Person{}, err
	}
	id, _, _ := strings.Cut(secret, ".")
	if !sameSecret(secret, sessionSecret(key, id)) {
		return Person{}, ErrInvalid
	}
	last, err := a.loadSession(ctx, id, SessionMaxAge)
	if err != nil && last.Expires.IsZero() {
		return Person{}, err
	}
	return a.personOf(id, last)
}

// EndSession ends a person's session, and with it their tickets.
func (a *Authority) EndSession(ctx context.Context, person Person) error {
	if person.session == "" {
		return nil
	}
	defer a.sessions.Outdate(person.session)
	return a.changeSession(ctx, person.session, func(stored *session) { *stored = session{} })
}

func (a *Authority) personOf(id string, s session) (Person, error) {
	role := a.RoleOf(s.Identity)
	if role == "" || !time.Now().Before(s.Expires) {
		return Person{}, ErrEnded
	}
	return Person{Name: s.Name, ID: s.ID, Role: role, session: id, expires: s.Expires}, nil
}

// loadSession returns the session as it was last read, along with any error.
func (a *Authority) loadSession(ctx context.Context, id string, maxAge time.Duration) (session, error) {
	return a.sessions.Get(ctx, id, maxAge, func(ctx context.Context) (stored session, err error) {
		ctx, cancel := context.WithTimeout(ctx, loadTimeout)
		defer cancel()
		archive, err := a.Connect(ctx)
		if err == nil {
			_, err = archive.Load(ctx, sessionRecordID(id), &stored)
		}
		return stored, err
	})
}

func (a *Authority) changeSession(ctx context.Context, id string, change func(*session)) error {
	archive, err := a.Connect(ctx)
	if err != nil {
		return err
	}
	return archival.Update(ctx, archive, sessionRecordID(id), unlisted, func(stored *session) bool {
		change(stored)
		return true
	})
}
