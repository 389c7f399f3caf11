package gateway

import (
	"bufio"
	"container/list"
	"net"
	"sync"
	"time"
)

const (
	// maxWaiting is how many connections may be in the lobby. With maxLoginBytes, it bounds what strangers can hold.
	maxWaiting = 512
	// maxWait is how long a connection may be in the lobby, however busy it keeps.
	maxWait = 10 * time.Second
)

// A lobby has the connections that have neither begun an HTTP request nor logged in. When it is full, it drops the one
// that has waited longest, so that slow clients cannot keep others out. The zero lobby is empty.
type lobby struct {
	mutex   sync.Mutex
	waiting list.List // of net.Conn, oldest first
}

// A visitor is a connection that has entered the lobby.
type visitor struct {
	net.Conn
	input *bufio.Reader // has what was read ahead
	// leave lets the connection stay open. It may be called again.
	leave func()
}

// enter closes the connection, unless it leaves in time.
func (l *lobby) enter(conn net.Conn) *visitor {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.waiting.Len() >= maxWaiting {
		oldest := l.waiting.Remove(l.waiting.Front()).(net.Conn)
		go oldest.Close() // A WebSocket may take a moment.
	}
	place := l.waiting.PushBack(conn)
	timer := time.AfterFunc(maxWait, func() { _ = conn.Close() })
	leave := func() {
		timer.Stop()
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.waiting.Remove(place)
	}
	return &visitor{Conn: conn, input: bufio.NewReader(conn), leave: leave}
}

// wrap puts a layer such as TLS around a connection of which nothing was read yet.
func (v *visitor) wrap(conn net.Conn) {
	v.Conn = conn
	v.input.Reset(conn)
}

func (v *visitor) Read(buffer []byte) (int, error) { return v.input.Read(buffer) }

func (v *visitor) dismiss() {
	v.leave()
	_ = v.Close()
}
