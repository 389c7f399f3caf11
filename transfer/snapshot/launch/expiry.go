package launch

import (
	"archive/tar"
	"context"
	"strconv"
	"time"
)

const setExpiryTimeout = 2 * time.Minute

// expiryFile holds the Unix time at which the container stops. It is missing during the build, and for a moment while
// it is replaced.
const expiryFile = stateDir + "/expires"

// ExpiryScript stops the container once it has expired. It runs every five seconds, so within the last six it keeps
// running, in order to stop the container on time.
const ExpiryScript = `left() { expires=$(cat ` + expiryFile + `) && [ -n "$expires" ] && ` +
	`echo $((expires - $(date +%s))); }
while seconds=$(left 2>/dev/null) && [ "$seconds" -le 6 ]; do
  [ "$seconds" -gt 0 ] || { kill 1; exit 1; }
  sleep 0.5
done`

// SetExpiry replaces the file that ExpiryScript reads.
func SetExpiry(ctx context.Context, volume DataVolume, expires time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, setExpiryTimeout)
	defer cancel()
	return upload(ctx, volume, "set the container's expiry", func(files *tar.Writer) error {
		return addText(files, expiryFile, strconv.FormatInt(expires.Unix(), 10)+"\n")
	})
}
