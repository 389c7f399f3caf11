package snapshot

import (
	"context"
	"errors"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
)

// An Engine runs the containers of snapshots. Packages docker and kubernetes implement it, and package
// enginetest holds both to this contract.
//
// An engine sees only the containers that were made for its archive's prefix. It never reads or writes a record. It
// must be safe for concurrent use, also by agents in several processes. A caller need not set a deadline, so every
// method limits its own time. Errors are shown to people, and should say which setting to correct.
type Engine interface {
	// Address tells people where the engine is. It does no I/O.
	Address() string

	// Identify returns a text that is the same for every agent of this engine, lasts across restarts, and that no
	// other engine has. Records name their engine by it. It is called on every pass of an agent, so it should be cheap.
	Identify(ctx context.Context) (string, error)

	// Containers returns every container of the prefix, running or not. The list must include each
	// container whose Build has returned: an agent rebuilds a snapshot whose container is missing.
	Containers(ctx context.Context) ([]Container, error)

	// Build creates a container, and returns once all of this is true:
	//   - It serves the export, read-only, to User with spec.Password. That user cannot make it writable.
	//   - It publishes spec.Ports, or nothing if they are zero.
	//   - The export was imported, completed with Manifest.Finish, and has passed Manifest.Verify.
	//   - It will stop at spec.Expires(), even if no coldgraph process is running then.
	//
	// If this process dies earlier, the container must stop by itself. The error is ErrPortTaken if a port is in use,
	// and the agent then tries another pair. It is ErrContainerLost if the container was taken away, and the agent then
	// builds again. After any error, the caller calls Remove.
	Build(ctx context.Context, spec BuildSpec) (BuildResult, error)

	// Restart starts a container that was built and has stopped, and returns once it takes the login and is read-only.
	// After an error, the agent builds the snapshot anew.
	Restart(ctx context.Context, container Container, password config.Secret) (Address, error)

	// SetExpiry replaces the time at which a built container stops by itself. It also works on a container that has
	// stopped, if Restart could start that one again.
	SetExpiry(ctx context.Context, container Container, expires time.Time) error

	// Remove returns once the container and its volumes are gone, or the container is listed as Removing. It succeeds
	// if there is no such container. It must find the container by Snapshot and Build alone, since the ID is unknown
	// after a failed Build.
	Remove(ctx context.Context, container Container) error

	// Prune removes the prefix's volumes that have lost their container, as when someone removed one by hand.
	Prune(ctx context.Context) error
}

// ErrPortTaken is how an Engine says that something else listens on a container's port.
var ErrPortTaken = errors.New("a port is in use by another program")

// ErrContainerLost is how an Engine says that the container of a build was removed, evicted or cut off.
var ErrContainerLost = errors.New("the container was lost")

// A Container is one build of a snapshot.
type Container struct {
	// The agent chooses these. The engine keeps them with the container, and returns them from Containers.
	Snapshot  string // the snapshot's name
	Build     string // the build's token
	ArchiveID string // from RecordStore.ArchiveID
	Ports     config.PortPair

	// The engine sets these.
	ID      string
	Stopped bool // It has run and runs no more, so this is false for one that has yet to start.
	// Removing says that it will go, and may still run and hold its data until then.
	Removing bool
	// Address is set for a running container whose address may change with each start.
	Address Address
}

// An Address is where the agent's machine reaches a container. Each part is a host and a port.
type Address struct {
	HTTP string `json:"http"`
	Bolt string `json:"bolt"`
}

// A Server describes the Neo4j in a container.
type Server struct {
	Version string `json:"version"`
	StoreID string `json:"store"` // tells it from another server that has taken its address
}

// A BuildSpec is what an Engine needs for a build.
type BuildSpec struct {
	Container
	Password config.Secret
	// Dir is the local folder into which the export is being written.
	Dir string
	// Exported waits until the files in Dir are complete. Start the container first, so that the two overlap.
	Exported func(context.Context) (*csvexport.Manifest, error)
	// Expires returns when the container must stop. Call it last, because retention counts from that call.
	Expires func() time.Time
	// Meter takes the engine's phases. While it has none, people see those of the export.
	Meter *progress.Meter
}

// A BuildResult describes the container that a build made.
type BuildResult struct {
	ID       string
	Address  Address
	Server   Server
	Expires  time.Time // what BuildSpec.Expires returned
	Warnings []string  // for people, such as of an index that could not be created
}
