package docker

import (
	"archive/tar"
	"context"
	"strconv"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// expiryFile holds the Unix time at which the container stops. It is missing during the build, and for a moment while
// it is replaced.
const expiryFile = stateDir + "/expires"

// expiryScript stops the container once it has expired. It runs every five seconds, so within the last six it keeps
// running, in order to stop the container on time.
const expiryScript = `left() { expires=$(cat ` + expiryFile + `) && [ -n "$expires" ] && ` +
	`echo $((expires - $(date +%s))); }
while seconds=$(left 2>/dev/null) && [ "$seconds" -le 6 ]; do
  [ "$seconds" -gt 0 ] || { kill 1; exit 1; }
  sleep 0.5
done`

// expiryHealthCheck makes the engine run expiryScript, so that a snapshot expires even if no coldgraph is running. That
// holds whatever becomes of the loop in start.sh, which is there for engines that run no health checks.
func expiryHealthCheck() *container.HealthConfig {
	return &container.HealthConfig{
		Test:     []string{"CMD-SHELL", expiryScript},
		Interval: 5 * time.Second,
		Timeout:  30 * time.Second,
	}
}

// SetExpiry replaces the file that expiryScript reads.
func (e *Engine) SetExpiry(ctx context.Context, c snapshot.Container, expires time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := e.upload(ctx, c.ID, func(files *tar.Writer) error {
		return addText(files, expiryFile, strconv.FormatInt(expires.Unix(), 10)+"\n")
	})
	return e.explain("set the expiry of "+c.Snapshot, err)
}
