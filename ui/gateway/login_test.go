package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/gateway/bolt"
)

// handshake offers Bolt 5.4 only.
var handshake = slices.Concat([]byte{0x60, 0x60, 0xB0, 0x17, 0, 0, 4, 5}, make([]byte, 12))

func framed(messages ...bolt.Message) []byte {
	var wire bytes.Buffer
	_ = send(&wire, messages...)
	return wire.Bytes()
}

var (
	hello = framed(bolt.NewMessage(bolt.Hello, bolt.Map{}))
	logon = framed(bolt.NewMessage(bolt.Logon, bolt.Map{}.WithLogin(bolt.Login{User: "q1/ann", Password: "guess"})))
)

// newLoneGateway returns a gateway whose archive is down, so that nobody can log in.
func newLoneGateway(t *testing.T) *Gateway {
	g := New(Options{Connect: func(context.Context) (*snapshot.Service, error) { return nil, errors.New("down") }})
	t.Cleanup(g.Close)
	return g
}

// A stranger is a client that reads whatever it is sent.
type stranger struct {
	net.Conn
	isDropped atomic.Bool
}

func connectStranger(g *Gateway) *stranger {
	near, far := net.Pipe()
	client := &stranger{Conn: near}
	go g.serveBolt(g.lobby.enter(far))
	go func() {
		_, _ = io.Copy(io.Discard, near)
		client.isDropped.Store(true)
	}()
	return client
}

// sendForEver repeats a piece until the gateway drops the client, and returns how many bytes it has taken.
func (s *stranger) sendForEver(piece []byte, pause time.Duration) (taken int) {
	for {
		n, err := s.Write(piece)
		taken += n
		if err != nil {
			return taken
		}
		time.Sleep(pause)
	}
}

func TestMalformedBoltIsDroppedAtOnce(t *testing.T) {
	for name, sent := range map[string][]byte{
		"a wrong preamble":         []byte("`not Bolt"),
		"no known version":         slices.Concat(handshake[:4], make([]byte, 16)),
		"no structure":             slices.Concat(handshake, []byte{0, 2, 1, 1, 0, 0}),
		"a query first":            slices.Concat(handshake, framed(bolt.NewRun("RETURN 1"))),
		"a query after the hello":  slices.Concat(handshake, hello, framed(bolt.NewRun("RETURN 1"))),
		"a map of 4 billion pairs": slices.Concat(handshake, []byte{0, 7, 0xB1, 1, 0xDA, 0xFF, 0xFF, 0xFF, 0xFF, 0, 0}),
	} {
		synctest.Test(t, func(t *testing.T) {
			client := connectStranger(newLoneGateway(t))
			_, _ = client.Write(sent)
			synctest.Wait()
			if !client.isDropped.Load() {
				t.Errorf("%s: the client is kept", name)
			}
		})
	}
}

func TestAnEndlessMessageIsDroppedAfterALittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := connectStranger(newLoneGateway(t))
		_, _ = client.Write(slices.Concat(handshake, []byte{0, 2, 0xB1, byte(bolt.Hello)}))
		chunk := append([]byte{0xFF, 0xFF}, make([]byte, 0xFFFF)...)
		if taken := client.sendForEver(chunk, 0); taken > 2*maxLoginBytes {
			t.Errorf("the gateway has taken %d bytes", taken)
		}
	})
}

func TestASlowClientIsDroppedHoweverBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newLoneGateway(t)
		silent, busy := connectStranger(g), connectStranger(g)
		began := time.Now()
		_, _ = busy.Write(handshake)
		keepAlive := []byte{0, 0}
		busy.sendForEver(keepAlive, time.Second)
		synctest.Wait()
		if waited := time.Since(began); waited > maxWait+time.Second || !silent.isDropped.Load() {
			t.Errorf("after %v, the silent one is dropped: %t", waited, silent.isDropped.Load())
		}
	})
}

func TestAFullLobbyDropsWhoHasWaitedLongest(t *testing.T) {
	const tooMany = 100
	synctest.Test(t, func(t *testing.T) {
		g := newLoneGateway(t)
		var clients []*stranger
		for range maxWaiting + tooMany {
			clients = append(clients, connectStranger(g))
		}
		synctest.Wait()
		for i, client := range clients {
			if dropped := client.isDropped.Load(); dropped != (i < tooMany) {
				t.Fatalf("client %d is dropped: %t", i, dropped)
			}
		}
	})
}

// A recording is a client that has sent all it will.
type recording struct {
	net.Conn
	sent io.Reader
}

func (r recording) Read(buffer []byte) (int, error) { return r.sent.Read(buffer) }
func (recording) Write(buffer []byte) (int, error)  { return len(buffer), nil }

// FuzzOpening requires that nothing which a stranger sends makes the gateway keep more than a login may have.
func FuzzOpening(f *testing.F) {
	f.Add(slices.Concat(handshake, hello, logon))
	f.Add(slices.Concat(handshake[:6], []byte{4, 4}, handshake[8:], hello))
	f.Fuzz(func(t *testing.T, sent []byte) {
		client := new(lobby).enter(recording{sent: bytes.NewReader(sent)})
		defer client.leave()
		opened, err := readOpening(client, assumedRelease)
		if err != nil {
			return
		}
		for _, entries := range []bolt.Map{opened.hello, opened.logon} {
			if kept := len(bolt.NewMessage(bolt.Hello, entries)); kept > len(sent) || kept > 2*maxLoginBytes {
				t.Errorf("%d bytes are kept of %d", kept, len(sent))
			}
		}
	})
}
