package launch

import (
	"context"
	_ "embed" // for the container's command
	"io"
	"net"
	"strconv"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// What the image has.
const (
	HTTPPort = 7474
	BoltPort = 7687
	UserID   = 7474 // of its user, and also of its group

	// These are its volumes.
	DataDir = "/data"
	LogsDir = "/logs"
)

//go:embed start.sh
var startScript string

// Command returns the arguments for the image's entrypoint. The container's input must stay open for one client, and
// end when that leaves, which is how the script notices that coldgraph has died.
func Command() []string { return []string{"bash", "-c", startScript, "start.sh", ExpiryScript} }

// AddressAt returns the address of a server whose ports are on that host.
func AddressAt(host string, ports config.PortPair) snapshot.Address {
	return snapshot.Address{
		HTTP: net.JoinHostPort(host, strconv.Itoa(ports.HTTP)),
		Bolt: net.JoinHostPort(host, strconv.Itoa(ports.Bolt)),
	}
}

// DirectAddress returns the address of a server by its container's own IP address.
func DirectAddress(ip string) snapshot.Address {
	return AddressAt(ip, config.PortPair{HTTP: HTTPPort, Bolt: BoltPort})
}

// A DataVolume is the DataDir of one container.
type DataVolume interface {
	// Extract unpacks a tar stream into it.
	Extract(ctx context.Context, files io.Reader) error
}

// An Attachment is an engine's connection to a container that it has started with Command.
type Attachment interface {
	// Read gives the container's standard output and standard error, and fails once the container has stopped. Write
	// goes to its standard input. Close ends both.
	io.ReadWriteCloser
	DataVolume

	// Address returns where this process reaches the container.
	Address(ctx context.Context) (snapshot.Address, error)
	// ReachHint says what may keep this process from that address.
	ReachHint() string
	// AwaitExit is called when the output has ended, and returns how the container stopped. The error is
	// snapshot.ErrContainerLost if the container was taken away.
	AwaitExit(ctx context.Context) (Exit, error)
}
