package agent

import (
	"cmp"
	"context"
	"time"
)

const (
	defaultLease   = 15 * time.Second
	cleanupTimeout = time.Minute
	// syncExpiryTimeout is shorter than an engine's own limit on SetExpiry. It keeps a container on a host that has
	// failed from holding up a pass for long.
	syncExpiryTimeout = 20 * time.Second
)

// lease is how long a claim lasts unless it is renewed. The intervals below are derived from it, so that a test can
// shorten them all at once. Their comments give the values for the default lease.
func (a *Agent) lease() time.Duration { return cmp.Or(a.Lease, defaultLease) }

// passInterval (3s) is the time between the passes of Run.
func (a *Agent) passInterval() time.Duration { return a.lease() / 5 }

// commandPassInterval (1s) is the time between the passes of RunFor, for which a person is waiting.
func (a *Agent) commandPassInterval() time.Duration { return a.lease() / 15 }

// renewInterval (1s) is how often a task renews its claim, and with it the progress that people see.
func (a *Agent) renewInterval() time.Duration { return a.lease() / 15 }

// phaseCheckInterval (200ms) is how often a task looks for a new phase, which it publishes at once.
func (a *Agent) phaseCheckInterval() time.Duration { return a.lease() / 75 }

// heartbeatInterval (5s) is the time between heartbeats.
func (a *Agent) heartbeatInterval() time.Duration { return a.lease() / 3 }

// heartbeatLifetime (30s) is how long after its last heartbeat an agent counts as alive.
func (a *Agent) heartbeatLifetime() time.Duration { return 2 * a.lease() }

// pruneInterval (1m) is how often the engine is asked to prune when nothing suggests that it has lost a container.
func (a *Agent) pruneInterval() time.Duration { return 4 * a.lease() }

// portRetryDelay (1m) is how long a waiting snapshot avoids a pair of ports that another program was using.
func (a *Agent) portRetryDelay() time.Duration { return 4 * a.lease() }

// otherEngineGrace (1m) is how long the agents of another engine get to record that they have removed a container.
func (a *Agent) otherEngineGrace() time.Duration { return 4 * a.lease() }

// cleanupContext returns a context for what must be done even if ctx has ended.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}
