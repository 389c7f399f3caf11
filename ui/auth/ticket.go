package auth

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// tokenSession stands in a ticket for the session of a program that sends the token, and so has none.
const tokenSession = "token"

// A Ticket lets one person open one thing, until it expires or their session ends. Nothing is stored for it. Its text
// is safe in a URL and in a shell, and cannot be turned into the session's own secret.
type Ticket struct {
	Text    string
	Expires time.Time
}

// IssueTicket returns a ticket for a purpose, which names what it opens.
func (a *Authority) IssueTicket(ctx context.Context, person Person, purpose string, until time.Time) (Ticket, error) {
	key, err := a.signingKey(ctx)
	if err != nil {
		return Ticket{}, err
	}
	session := tokenSession
	if person.session != "" {
		session = person.session
		if person.expires.Before(until) {
			until = person.expires
		}
	}
	text := ticketText(key, session, strconv.FormatInt(until.Unix(), 10), purpose)
	return Ticket{Text: text, Expires: until.UTC().Truncate(time.Second)}, nil
}

func ticketText(key, session, expiry, purpose string) string {
	claims := session + "." + expiry
	return claims + "." + sign(key, "ticket "+claims+" for "+purpose)
}

// CheckTicket returns whose ticket this is. It goes by a session as that was at most maxAge ago, and so fails while
// Elasticsearch is down.
func (a *Authority) CheckTicket(ctx context.Context, text, purpose string, maxAge time.Duration) (Person, error) {
	key, err := a.signingKey(ctx)
	if err != nil {
		return Person{}, err
	}
	id, rest, _ := strings.Cut(text, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	if !sameSecret(text, ticketText(key, id, expiry, purpose)) {
		return Person{}, ErrInvalid
	}
	expires, _ := strconv.ParseInt(expiry, 10, 64) // Its signature shows that it is a number.
	switch {
	case time.Now().Unix() >= expires:
		return Person{}, ErrEnded
	case id == tokenSession:
		return tokenHolder(), nil
	}
	stored, err := a.loadSession(ctx, id, maxAge)
	if err != nil {
		return Person{}, err
	}
	return a.personOf(id, stored)
}
