package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/gateway/bolt"
)

const (
	dialTimeout = 30 * time.Second
	// maxAnswerBytes limits the server's answers to the gateway's own messages.
	maxAnswerBytes = 64 << 10
)

// dial opens a connection to a snapshot's server as the client would have, but with the server's own login. It returns
// the server's answer to that login.
func dial(ctx context.Context, target snapshot.Target, opened opening) (_ net.Conn, welcome bolt.Message, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target.Address.Bolt)
	if err != nil {
		return nil, nil, err
	}
	keepOpen := context.AfterFunc(ctx, func() { _ = server.Close() })
	welcome, err = logInToServer(server, target, opened)
	if err != nil {
		return nil, nil, fmt.Errorf("log in at %s: %w", target.Address.Bolt, err)
	}
	keepOpen()
	return server, welcome, nil
}

func logInToServer(server net.Conn, target snapshot.Target, opened opening) (welcome bolt.Message, err error) {
	if err := bolt.Demand(server, opened.version); err != nil {
		return nil, fmt.Errorf("agree on Bolt %s (%w); rebuild the snapshot", opened.version, err)
	}
	withLogin := opened.logon.WithLogin(serverLogin(target))
	requests := []bolt.Message{bolt.NewMessage(bolt.Hello, withLogin)}
	if opened.version.HasLogon() {
		requests = []bolt.Message{bolt.NewMessage(bolt.Hello, opened.hello), bolt.NewMessage(bolt.Logon, withLogin)}
	}
	// The server says nothing unasked, so this reader is left with nothing that the client should have had.
	answers := bolt.NewReader(bufio.NewReader(server))
	welcome, _, err = exchange(server, answers, requests)
	if err != nil || target.Server.StoreID == "" {
		return welcome, err
	}

	// An address passes to another container once this one is gone, and under snapshots.password so does the login.
	_, record, err := exchange(server, answers, bolt.Query("CALL db.info() YIELD id RETURN id"))
	if err == nil && !bytes.Contains(record, []byte(target.Server.StoreID)) {
		err = errors.New("another database answers at this address")
	}
	return welcome, err
}

// exchange sends requests, and returns the last one's SUCCESS and the last RECORD before it.
func exchange(server io.Writer, answers *bolt.Reader, requests []bolt.Message) (success, record bolt.Message, _ error) {
	if err := send(server, requests...); err != nil {
		return nil, nil, err
	}
	for open := len(requests); open > 0; {
		answer, err := answers.ReadMessage(maxAnswerBytes)
		if err != nil {
			return nil, nil, err
		}
		switch answer.Kind() {
		case bolt.Record:
			record = answer
		case bolt.Success:
			success = answer
			open--
		default:
			failure, _ := answer.Map()
			return nil, nil, fmt.Errorf("the server refuses: %s", failure.Text("message"))
		}
	}
	return success, record, nil
}

func send(w io.Writer, messages ...bolt.Message) error {
	writer := bolt.NewWriter(w)
	writer.Write(messages...)
	return writer.Flush()
}

func serverLogin(target snapshot.Target) bolt.Login {
	return bolt.Login{User: snapshot.User, Password: string(target.Password)}
}
