package snapshot

import (
	"context"
	"errors"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
)

// An Engine runs the containers of one archive's snapshots, and sees no others. Every call has a time limit of its own.
type Engine interface {
	// Address says where the engine is, for people.
	Address() string
	// Identify returns a text that no other engine has.
	Identify(ctx context.Context) (string, error)
	// Containers returns those with the archive's label, running or not.
	Containers(ctx context.Context) ([]Container, error)
	// Build returns once a new container serves the files read-only, verified, and will stop by itself. If the process
	// dies before that, the container stops. After an error, the caller removes what is left.
	Build(ctx context.Context, order BuildSpec) (BuildResult, error)
	// Restart starts a container that was built, and returns once it answers.
	Restart(ctx context.Context, c Container, password config.Secret) error
	// SetExpiry says when a container must stop, whether or not it runs now.
	SetExpiry(ctx context.Context, c Container, expires time.Time) error
	// Remove returns once the container and its volumes are gone. It needs only Snapshot and Build.
	Remove(ctx context.Context, c Container) error
	// Prune removes the archive's volumes that have lost their container.
	Prune(ctx context.Context) error
}

// ErrPortTaken is how an Engine says that something else listens on a container's port.
var ErrPortTaken = errors.New("a port is in use by another program")

// A Container is one build of a snapshot.
type Container struct {
	Snapshot string
	Build    string
	Owner    string // the mark of the archive that made it
	Ports    config.PortPair

	ID      string
	Stopped bool // it has run, and runs no more
}

// A BuildSpec is what an Engine needs for a build.
type BuildSpec struct {
	Container
	Password config.Secret
	Dir      string
	// Exported waits until the files are in Dir, so that the container can start meanwhile.
	Exported func(context.Context) (*csvexport.Manifest, error)
	// Expires is asked last, because retention counts from then.
	Expires func() time.Time
	// Meter takes the engine's phases. While it has none, people see those of the export.
	Meter *progress.Meter
}

// A BuildResult is the outcome of a build.
type BuildResult struct {
	ID       string
	Expires  time.Time
	Warnings []string
}
