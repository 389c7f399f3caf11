package launch

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A silentContainer takes input and says nothing, as on a host that has failed.
type silentContainer struct {
	Attachment
	conn        net.Conn
	takesUpload bool
}

func (c silentContainer) Read(data []byte) (int, error)  { return c.conn.Read(data) }
func (c silentContainer) Write(data []byte) (int, error) { return len(data), nil }
func (c silentContainer) Close() error                   { return c.conn.Close() }

func (c silentContainer) Extract(ctx context.Context, files io.Reader) error {
	if !c.takesUpload {
		<-ctx.Done()
		return ctx.Err()
	}
	_, err := io.Copy(io.Discard, files)
	return err
}

func TestASilentContainerIsLostOnlyIfItIsOutOfReach(t *testing.T) {
	for _, isInReach := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			conn, _ := net.Pipe()
			container := silentContainer{conn: conn, takesUpload: isInReach}
			_, err := Build(t.Context(), config.Default().Snapshots, snapshot.BuildSpec{}, container)
			if err == nil || errors.Is(err, snapshot.ErrContainerLost) == isInReach {
				t.Errorf("in reach is %t, and the build gave %v", isInReach, err)
			}
		})
	}
}
