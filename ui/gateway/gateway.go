// Package gateway lets people reach snapshots on the page's own port, under the page's login.
//
// Drivers speak Bolt to that port, and Neo4j Browser speaks it over a WebSocket. Either logs in with a ticket, which
// the gateway swaps for the snapshot's own password. From then on it reads only the text of each query, for the access
// log, and copies the server's answers without looking at them.
//
// A connection passes through listener.go, login.go and relay.go, in that order. browser.go serves Neo4j Browser.
package gateway

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/cache"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/auth"
)

// Options are what a Gateway is made of.
type Options struct {
	Settings  config.UI
	Authority *auth.Authority
	// Connect returns the snapshots, and fails soon if the archive is down.
	Connect func(context.Context) (*snapshot.Service, error)
	// Strangers limits how often refused logins are added to the access log, which anyone could otherwise fill.
	Strangers *rate.Limiter
}

// A Gateway serves the snapshots of one archive. Its user must close it.
type Gateway struct {
	Options
	log      *audit.Queue
	lobby    lobby
	files    *http.Client // fetches Neo4j Browser from a snapshot
	targets  cache.Cache[snapshot.Target]
	releases cache.Cache[[]string] // of the active snapshots' servers

	lifetime context.Context // of every connection
	end      context.CancelFunc
	closing  atomic.Bool
	logging  sync.WaitGroup

	mutex  sync.Mutex
	relays map[*relay]bool
}

// New returns a gateway that has not yet spoken to Elasticsearch.
func New(options Options) *Gateway {
	g := &Gateway{Options: options, files: newFileClient(), relays: map[*relay]bool{}}
	g.log = audit.NewQueue(func(ctx context.Context) (archival.Archive, error) {
		service, err := g.Connect(ctx)
		if err != nil {
			return nil, err
		}
		return service.Archive, nil
	})
	g.lifetime, g.end = context.WithCancel(context.Background())
	g.logging.Go(func() { g.log.Run(g.lifetime) })
	return g
}

// Close ends every Bolt connection once the open transactions are over, and stores what the access log still lacks.
func (g *Gateway) Close() {
	g.drain()
	g.end()
	g.logging.Wait()
	g.files.CloseIdleConnections()
}

// Recheck has every connection check at once that it may go on. Call it when this process has ended a session, or has
// changed the named snapshot. What other processes change is noticed within watchInterval.
func (g *Gateway) Recheck(snapshotName string) {
	g.targets.Outdate(snapshotName)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for relay := range g.relays {
		relay.nudge()
	}
}

// track makes a relay known to Recheck, until forget is called.
func (g *Gateway) track(r *relay) (forget func()) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.relays[r] = true
	return func() {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		delete(g.relays, r)
	}
}

// ServeWebSocket speaks Bolt over a WebSocket, until that closes.
func (g *Gateway) ServeWebSocket(w http.ResponseWriter, r *http.Request) {
	// Any origin may ask, since the login is in Bolt, and no cookie counts here. Neo4j Browser's own origin is "null".
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered.
	}
	conn := webSocketConn{Conn: websocket.NetConn(g.lifetime, socket, websocket.MessageBinary), socket: socket}
	g.serveBolt(g.lobby.enter(conn))
}

// A webSocketConn closes without the closing handshake, which would wait for a client that may be stalling.
type webSocketConn struct {
	net.Conn
	socket *websocket.Conn
}

func (c webSocketConn) Close() error {
	defer c.Conn.Close()
	return c.socket.CloseNow()
}

// lookUpTimeout limits the reading of a snapshot's record.
const lookUpTimeout = 10 * time.Second

// target returns a snapshot as it was at most maxAge ago.
func (g *Gateway) target(ctx context.Context, name string, maxAge time.Duration) (snapshot.Target, error) {
	if !snapshot.IsValidName(name) {
		return snapshot.Target{}, snapshot.ErrNotFound
	}
	return g.targets.Get(ctx, name, maxAge, func(ctx context.Context) (snapshot.Target, error) {
		ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
		defer cancel()
		service, err := g.Connect(ctx)
		if err != nil {
			return snapshot.Target{}, err
		}
		return service.Target(ctx, name)
	})
}

// ClientAddress returns the host of an address such as http.Request.RemoteAddr, for the access log.
func ClientAddress(remote string) string {
	host, _, _ := net.SplitHostPort(remote)
	return host
}
