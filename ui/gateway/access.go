package gateway

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/auth"
	"github.com/coldgraph/coldgraph/ui/gateway/bolt"
)

// MaxLoginLife is the longest that a login for Bolt lasts.
const MaxLoginLife = 12 * time.Hour

// An Access is one person's login to one snapshot, for a driver.
type Access struct {
	BoltURL  string    `json:"bolt_url"`
	User     string    `json:"user"`
	Password string    `json:"password"`
	Expires  time.Time `json:"expires"`
}

// unusualInUser matches what a shell or a URL would need quoted.
var unusualInUser = regexp.MustCompile(`[^\w.@-]`)

// Grant returns a login that ends at the given time, or with the person's session, or with the snapshot.
func (g *Gateway) Grant(
	ctx context.Context, person auth.Person, target snapshot.Target, until time.Time,
) (Access, error) {
	// The user names the snapshot, since a driver has no other way to say which it wants.
	user := target.Name + "/" + unusualInUser.ReplaceAllString(person.Name, "_")
	ticket, err := g.Authority.IssueTicket(ctx, person, boltPurpose(user, target), until)
	return Access{BoltURL: g.Settings.DriverURL(), User: user, Password: ticket.Text, Expires: ticket.Expires}, err
}

// boltPurpose has the time of the request, so that a login does not open a later snapshot of the same name.
func boltPurpose(user string, target snapshot.Target) string {
	return fmt.Sprintf("bolt as %s to %d", user, target.Requested.UnixNano())
}

func snapshotOf(login bolt.Login) string {
	name, _, _ := strings.Cut(login.User, "/")
	return name
}

// A denial says why a login does not hold, in words for whoever has sent it.
type denial string

func (d denial) Error() string { return string(d) }

const (
	getAnother = "; the snapshot's row on coldgraph's page gives you one"

	// A stranger is not told whether the snapshot exists.
	errUnknownLogin denial = "coldgraph has not given out this login for this snapshot" + getAnother
	errEndedLogin   denial = "this login has expired, or its user has logged out" + getAnother
	errEndedTarget  denial = "this snapshot has ended; coldgraph's page can rebuild it"
)

// errRebuilding is no denial, since the login holds again once the build is done.
var errRebuilding = errors.New("this snapshot is being built; try again when it is active")

// An admission is a login that holds.
type admission struct {
	login  bolt.Login
	person auth.Person
	target snapshot.Target
}

// admit checks a login against the records as they were at most maxAge ago. If the login is genuine, the admission has
// its person even along with an error.
func (g *Gateway) admit(ctx context.Context, login bolt.Login, maxAge time.Duration) (admission, error) {
	target, err := g.target(ctx, snapshotOf(login), maxAge)
	if errors.Is(err, snapshot.ErrNotFound) {
		return admission{}, errUnknownLogin
	}
	if err != nil {
		return admission{}, err
	}
	person, err := g.Authority.CheckTicket(ctx, login.Password, boltPurpose(login.User, target), maxAge)
	admitted := admission{login: login, person: person, target: target}
	switch {
	case errors.Is(err, auth.ErrInvalid):
		return admitted, errUnknownLogin
	case errors.Is(err, auth.ErrEnded):
		_, admitted.person.Name, _ = strings.Cut(login.User, "/") // The ticket's signature covers this.
		return admitted, errEndedLogin
	case err != nil:
		return admitted, err
	case target.Status == snapshot.InProgress:
		return admitted, errRebuilding
	case target.Status != snapshot.Active || !time.Now().Before(target.Expires):
		return admitted, errEndedTarget
	}
	return admitted, nil
}

func isDenial(err error) bool {
	_, denied := errors.AsType[denial](err)
	return denied
}

// isOver tells an error of admit that closes an open connection from one that says only that the archive is down.
func isOver(err error) bool { return isDenial(err) || errors.Is(err, errRebuilding) }
