package testbed

import (
	"io"
	"net"
	"strings"
	"testing"
)

// A requestRelay passes on what a client sends, until it returns. answered is closed when the answers have ended.
type requestRelay func(client, server net.Conn, answered <-chan struct{})

// serveBolt is a proxy for the Neo4j at a bolt:// URL until the test ends, and returns the URL for clients. It passes
// on the server's answers as they are.
func serveBolt(t testing.TB, url string, relay requestRelay) string {
	t.Helper()
	listener, err := net.Listen("tcp", loopback(0))
	check(t, "start a proxy", err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relayBolt(client, strings.TrimPrefix(url, "bolt://"), relay)
		}
	}()
	return "bolt://" + listener.Addr().String()
}

func relayBolt(client net.Conn, address string, relay requestRelay) {
	defer client.Close()
	server, err := net.DialTimeout("tcp", address, serverTimeout)
	if err != nil {
		return
	}
	defer server.Close()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	relay(client, server, answered)
}
