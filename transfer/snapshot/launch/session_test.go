package launch

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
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

// A startingContainer has a server that takes queries, and has not yet logged that it has started.
type startingContainer struct {
	Attachment
	bolt    string
	proceed func()
}

func (c startingContainer) Address(context.Context) (snapshot.Address, error) {
	return snapshot.Address{Bolt: c.bolt}, nil
}

func (c startingContainer) Write(data []byte) (int, error) {
	c.proceed()
	return len(data), nil
}

func TestTheWritableServerIsNotStoppedWhileItIsStarting(t *testing.T) {
	server := testbed.Neo4j(t)
	for _, started := range []string{"INFO  Started.", `{"level":"INFO","message":"Started."}`} {
		s := &session{output: newContainerOutput()}
		s.container = startingContainer{bolt: strings.TrimPrefix(server.URL, "bolt://"), proceed: func() {
			if _, hasStarted := s.output.serverStarted(); !hasStarted {
				t.Errorf("the server is stopped before it has logged %s", started)
			}
			s.output.addLine(scriptPrefix + "serving")
		}}
		time.AfterFunc(time.Second, func() { s.output.addLine(started) })
		spec := snapshot.BuildSpec{Password: config.Secret(server.Password)}
		if _, err := s.writePatchAndIndexes(t.Context(), spec, &csvexport.Manifest{}); err != nil {
			t.Fatal(err)
		}
	}
}
