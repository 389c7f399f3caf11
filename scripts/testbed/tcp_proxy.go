package testbed

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
)

// TCPProxy stands between a client and a server, so that a test can break the network.
type TCPProxy struct {
	Addr string // host:port, for the client

	target   string
	relays   sync.WaitGroup
	mu       sync.Mutex
	refusing bool
	open     map[net.Conn]bool
}

// Proxy forwards connections to target, a host:port, until the test ends.
func Proxy(t testing.TB, target string) *TCPProxy {
	t.Helper()
	return proxyAt(t, loopback(0), target)
}

func proxyAt(t testing.TB, listen, target string) *TCPProxy {
	t.Helper()
	listener, err := net.Listen("tcp", listen)
	check(t, "start a proxy", err)
	p := &TCPProxy{Addr: listener.Addr().String(), target: target, open: map[net.Conn]bool{}}
	p.relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.relays.Go(func() { p.relay(client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Refuse(true)
		p.Cut()
		p.relays.Wait()
	})
	return p
}

// ProxyURL puts a Proxy in front of a server, and returns the URL that leads through it.
func ProxyURL(t testing.TB, serverURL string) (proxy *TCPProxy, proxiedURL string) {
	t.Helper()
	parsed, err := url.Parse(serverURL)
	check(t, "read a server's URL", err)
	proxy = Proxy(t, parsed.Host)
	parsed.Host = proxy.Addr
	return proxy, parsed.String()
}

// Cut closes the connections that are open now.
func (p *TCPProxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for client := range p.open {
		_ = client.Close()
	}
	clear(p.open)
}

// Refuse sets whether new connections are closed at once. Open ones go on; Cut ends those.
func (p *TCPProxy) Refuse(refuse bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusing = refuse
}

func (p *TCPProxy) admit(client net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.refusing {
		p.open[client] = true
	}
	return !p.refusing
}

func (p *TCPProxy) relay(client net.Conn) {
	defer client.Close()
	if !p.admit(client) {
		return
	}
	server, err := net.DialTimeout("tcp", p.target, serverTimeout)
	if err != nil {
		return
	}
	p.relays.Go(func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	})
	_, _ = io.Copy(client, server)
}
