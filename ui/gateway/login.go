package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/ui/gateway/bolt"
)

const (
	// maxLoginBytes limits each message before the login.
	maxLoginBytes = 8 << 10
	// releasesMaxAge keeps strangers from making Elasticsearch search for each connection.
	releasesMaxAge = time.Second
	// assumedRelease stands in while no active snapshot has recorded its own.
	assumedRelease = "5.26.0"
)

// Neo4j's status codes. A driver gives up at the first, and tries again after the second.
const (
	codeUnauthorized = "Neo.ClientError.Security.Unauthorized"
	codeUnavailable  = "Neo.TransientError.General.DatabaseUnavailable"
)

// An opening is what a client has said up to its login.
type opening struct {
	version bolt.Version
	hello   bolt.Map
	logon   bolt.Map // the same as hello before Bolt 5.1
}

// serveBolt serves a connection until either side closes it, or its login ends.
func (g *Gateway) serveBolt(client *visitor) {
	defer client.dismiss()
	ctx, cancel := context.WithCancel(g.lifetime)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = client.Close() })

	opened, err := readOpening(client, g.oldestRelease(ctx))
	if err != nil {
		slog.Debug("a Bolt client is dropped before its login", "address", client.RemoteAddr(), "error", err)
		return
	}
	address := ClientAddress(client.RemoteAddr().String())
	admitted, err := g.logIn(ctx, opened.logon.Login(), address)
	if err != nil {
		_ = send(client, refusalFor(opened.version, err))
		return
	}
	client.leave()

	server, welcome, err := dial(ctx, admitted.target, opened)
	if err != nil {
		slog.Warn("the gateway cannot reach a snapshot", "snapshot", admitted.target.Name, "error", err)
		const text = "coldgraph cannot reach this snapshot's server; its log says why"
		_ = send(client, bolt.Refusal(opened.version, codeUnavailable, text))
		return
	}
	defer server.Close()
	if send(client, welcome) == nil {
		newRelay(g, client, server, admitted, address).run(ctx)
	}
}

// readOpening takes a client up to its login. The version of Bolt and the answer to a HELLO are due before the client
// names a snapshot, so the gateway gives those of a release that every snapshot can match.
func readOpening(client *visitor, release string) (opened opening, err error) {
	offer, err := bolt.ReadOffer(client)
	if err != nil {
		return opened, err
	}
	opened.version, err = offer.Answer(client, bolt.NewestOf(release))
	if err != nil {
		return opened, err
	}
	messages := bolt.NewReader(client.input)
	opened.hello, err = readMap(messages, bolt.Hello)
	opened.logon = opened.hello
	if err != nil || !opened.version.HasLogon() {
		return opened, err
	}
	if err := send(client, bolt.Greeting(release, "gateway-"+rand.Text()[:8])); err != nil {
		return opened, err
	}
	opened.logon, err = readMap(messages, bolt.Logon)
	return opened, err
}

func readMap(messages *bolt.Reader, kind bolt.Kind) (bolt.Map, error) {
	message, err := messages.ReadMessage(maxLoginBytes)
	if err != nil {
		return nil, err
	}
	if message.Kind() != kind {
		return nil, fmt.Errorf("%w: the message %#x comes before the login", bolt.ErrMalformed, message.Kind())
	}
	return message.Map()
}

// oldestRelease returns the Neo4j of the active snapshot that speaks the oldest Bolt.
func (g *Gateway) oldestRelease(ctx context.Context) string {
	// If this fails, so does the login, which can then say why.
	releases, _ := g.releases.Get(ctx, "", releasesMaxAge, func(ctx context.Context) ([]string, error) {
		ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
		defer cancel()
		service, err := g.Connect(ctx)
		if err != nil {
			return nil, err
		}
		return service.ServerVersions(ctx)
	})
	oldest := assumedRelease
	for i, release := range releases {
		if i == 0 || !bolt.NewestOf(release).AtLeast(bolt.NewestOf(oldest)) {
			oldest = release
		}
	}
	return oldest
}

// logIn is admit by the latest records, with an entry in the access log.
func (g *Gateway) logIn(ctx context.Context, login bolt.Login, address string) (admission, error) {
	const latest = 0
	admitted, err := g.admit(ctx, login, latest)
	entry := audit.Entry{Caller: admitted.person.Caller(audit.ViaGateway, address), Action: audit.Connect}
	// What a stranger has typed is kept only if it names a snapshot, since it may be a password in the wrong field.
	entry.Snapshot = admitted.target.Name
	switch {
	case err == nil:
		entry.Outcome = audit.Done
		return admitted, g.log.Add(ctx, entry)
	case isDenial(err) && g.Strangers.Allow():
		entry.Outcome = audit.Refused
		entry.Detail = err.Error()
		_ = g.log.Add(ctx, entry) // The login is refused either way.
	}
	return admitted, err
}

// refusalFor names no server, since whoever reads it may be a stranger.
func refusalFor(version bolt.Version, err error) bolt.Message {
	if isDenial(err) {
		return bolt.Refusal(version, codeUnauthorized, err.Error())
	}
	if errors.Is(err, errRebuilding) {
		return bolt.Refusal(version, codeUnavailable, err.Error())
	}
	slog.Warn("the gateway cannot check a login", "error", err)
	return bolt.Refusal(version, codeUnavailable, "coldgraph cannot check logins while its archive is not available")
}
