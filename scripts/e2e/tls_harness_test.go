package e2e

import (
	"cmp"
	"crypto/tls"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// behindTLS ends TLS on loopback in front of a server, and returns that host and port. With clients, it lets in only
// those whose certificate that authority signed.
func behindTLS(t *testing.T, server string, keyPair testbed.KeyPair, clients *testbed.Authority) string {
	network, address, _ := strings.Cut(server, "://")
	if network != "unix" {
		network = "tcp"
	}
	settings := &tls.Config{Certificates: []tls.Certificate{keyPair.Certificate}}
	if clients != nil {
		settings.ClientAuth = tls.RequireAndVerifyClientCert
		settings.ClientCAs = clients.Pool
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", settings)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, network, address)
		}
	}()
	return listener.Addr().String()
}

func relay(client net.Conn, network, address string) {
	defer client.Close()
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// dockerOverTLS puts the engine behind TLS on loopback, and returns that address and a folder of certificates for it.
func dockerOverTLS(t *testing.T) (host, certificates string) {
	authority := testbed.NewAuthority(t)
	keyPair := authority.Issue(time.Hour)
	return "tcp://" + behindTLS(t, dockerHost(), keyPair, authority), keyPair.Dir
}

// dockerHost returns the address of the engine that the tests use.
func dockerHost() string {
	return cmp.Or(os.Getenv("DOCKER_HOST"), "unix:///var/run/docker.sock")
}

// byName replaces the loopback address by a name that the certificates do not have.
func byName(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }
