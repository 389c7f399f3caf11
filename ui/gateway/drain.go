package gateway

import (
	"errors"
	"math"
	"time"

	"github.com/coldgraph/coldgraph/ui/gateway/bolt"
)

const (
	// drainTimeout is how long a gateway that closes waits for the open transactions.
	drainTimeout      = 10 * time.Second
	drainPollInterval = 20 * time.Millisecond
	// commitTime is how long a transaction counts as open after its commit, since the gateway does not read the answer.
	// A snapshot is read-only, so a commit is quick.
	commitTime = 500 * time.Millisecond
)

var errClosing = errors.New("the gateway is closing")

// drain lets no transaction begin, and waits for the open ones. A driver repeats a transaction whose connection breaks,
// at another replica, but not once it has sent its commit.
func (g *Gateway) drain() {
	g.closing.Store(true)
	deadline := time.Now().Add(drainTimeout)
	for g.hasOpenTransaction() && time.Now().Before(deadline) {
		time.Sleep(drainPollInterval)
	}
}

func (g *Gateway) hasOpenTransaction() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for relay := range g.relays {
		if time.Now().UnixNano() < relay.inTransactionUntil.Load() {
			return true
		}
	}
	return false
}

// followTransaction notes a request that begins or ends a transaction. It fails for one that must not begin.
func (r *relay) followTransaction(request bolt.Kind) error {
	switch request {
	case bolt.Begin:
		r.inTransactionUntil.Store(math.MaxInt64) // This comes first, so that drain either sees it or has refused it.
		if r.gateway.closing.Load() {
			return errClosing
		}
	case bolt.Commit:
		r.inTransactionUntil.Store(time.Now().Add(commitTime).UnixNano())
	case bolt.Rollback, bolt.Reset:
		r.inTransactionUntil.Store(0)
	}
	return nil
}
