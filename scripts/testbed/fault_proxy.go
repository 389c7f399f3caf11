package testbed

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// A Message is a kind of thing that a client sends to a server.
type Message string

// The messages: three for Neo4j, and the rest for Elasticsearch.
const (
	Statement Message = "statement" // anything but Identify and Commit
	Identify  Message = "identify"  // the last statement with which coldgraph connects
	Commit    Message = "commit"
	Bulk      Message = "bulk"
	Search    Message = "search"
	Scroll    Message = "scroll"  // any page but the first
	Save      Message = "save"    // of one document
	Request   Message = "request" // any other
)

// A Fault is what a fault proxy does to a message.
type Fault int

// The faults. BoltFaultProxy knows only the first three.
const (
	NoFault       Fault = iota
	LoseRequest         // the connection ends before the server has the message
	LoseAnswer          // the server applies it, and the connection ends before the answer
	Throttle            // 429
	ThrottleItems       // 429 for every other item of a bulk; the rest are applied
	LoseScroll          // the server has forgotten the scroll
)

// A FaultPicker chooses the fault for each message. The message waits until it returns, so it can also delay one.
// Several goroutines call it at once.
type FaultPicker func(Message) Fault

// boltCommit is a whole COMMIT. A client sends nothing else until the statement before it is answered.
var boltCommit = []byte{0, 2, 0xB0, 0x12, 0, 0}

// BoltFaultProxy relays connections to the Neo4j at a bolt:// URL until the test ends, and returns the URL for clients.
func BoltFaultProxy(t testing.TB, url string, pickFault FaultPicker) string {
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
			go relayBolt(client, strings.TrimPrefix(url, "bolt://"), pickFault)
		}
	}()
	return "bolt://" + listener.Addr().String()
}

func boltMessageOf(sent []byte) Message {
	switch {
	case bytes.Equal(sent, boltCommit):
		return Commit
	case bytes.Contains(sent, []byte("CALL db.info()")):
		return Identify
	}
	return Statement
}

func relayBolt(client net.Conn, address string, pickFault FaultPicker) {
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
	buffer := make([]byte, 1<<16)
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		switch pickFault(boltMessageOf(buffer[:n])) {
		case LoseRequest:
			return
		case LoseAnswer:
			// A server that saw the connection end might not apply the message.
			_ = client.Close()
			_ = server.SetDeadline(time.Now().Add(5 * time.Second))
			_, _ = server.Write(buffer[:n])
			<-answered
			return
		default:
			_, _ = server.Write(buffer[:n])
		}
	}
}
