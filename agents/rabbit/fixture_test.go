package rabbit_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// settingsOf returns the settings with which to reach a peer's exchanges.
func settingsOf(peer *testbed.Peer) config.AMQP {
	return config.AMQP{
		URL:                config.Secret(peer.URL),
		Exchange:           peer.Exchange,
		DeadLetterExchange: peer.DeadLetterExchange,
	}
}

func editURL(t *testing.T, address string, edit func(*url.URL)) config.Secret {
	parsed, err := url.Parse(address)
	check(t, err)
	edit(parsed)
	return config.Secret(parsed.String())
}

// serve handles a listener's connections until the test ends, and returns its address.
func serve(t *testing.T, listener net.Listener, handle func(net.Conn)) string {
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				handle(client)
			}()
		}
	}()
	return listener.Addr().String()
}

// behindTLS puts a TLS proxy before the broker. It returns the proxy's URL, and the file of its private authority.
func behindTLS(t *testing.T, brokerURL string) (tlsURL config.Secret, caFile string) {
	web := httptest.NewTLSServer(nil) // Only its certificate is needed.
	web.Close()
	caFile = filepath.Join(t.TempDir(), "private ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})
	check(t, os.WriteFile(caFile, certificate, 0o600))

	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: web.TLS.Certificates})
	check(t, err)
	tlsURL = editURL(t, brokerURL, func(u *url.URL) {
		u.Scheme = "amqps"
		u.Host = serve(t, listener, forwardTo(u.Host))
	})
	return tlsURL, caFile
}

func forwardTo(address string) func(net.Conn) {
	return func(client net.Conn) {
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()
		go io.Copy(client, server) //nolint:errcheck // it ends with the connection
		_, _ = io.Copy(server, client)
	}
}
