package testbed

import (
	"bytes"
	"net"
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
	return serveBolt(t, url, func(client, server net.Conn, answered <-chan struct{}) {
		relayWithFaults(client, server, answered, pickFault)
	})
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

func relayWithFaults(client, server net.Conn, answered <-chan struct{}, pickFault FaultPicker) {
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
