package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/coldgraph/coldgraph/internal/cache"
	"github.com/coldgraph/coldgraph/ui/gateway/bolt"
)

// certificateMaxAge is how soon a renewed certificate is taken up.
const certificateMaxAge = time.Minute

const useHTTPS = "HTTP/1.0 400 Bad Request\r\n\r\nThis port speaks TLS. Begin the address with https://.\n"

// A sharedListener takes the Bolt connections out of those that a port gets.
type sharedListener struct {
	net.Listener
	gateway *Gateway
	tls     *tls.Config // nil without TLS of our own

	others chan net.Conn
	errors chan error
	closed context.Context
	close  context.CancelFunc
}

// Share serves the Bolt connections of a port, and returns a listener for the others. If the settings have a
// certificate, both are under TLS.
func (g *Gateway) Share(port net.Listener) net.Listener {
	l := &sharedListener{Listener: port, gateway: g, others: make(chan net.Conn), errors: make(chan error)}
	l.closed, l.close = context.WithCancel(context.Background())
	if g.Settings.HasTLS() {
		l.tls = g.tlsConfig()
	}
	go l.acceptAll()
	return l
}

// tlsConfig goes on with the last certificate while the files are unusable, as they are in the middle of a renewal.
func (g *Gateway) tlsConfig() *tls.Config {
	var certificates cache.Cache[*tls.Certificate]
	load := func(context.Context) (*tls.Certificate, error) { return g.Settings.Certificate() }
	return &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := certificates.Get(hello.Context(), "", certificateMaxAge, load)
		if err != nil {
			slog.Warn("the certificate cannot be read", "error", err)
		}
		if certificate != nil {
			return certificate, nil
		}
		return nil, err
	}}
}

// acceptAll leaves an error to the caller of Accept, who knows whether and when to ask again.
func (l *sharedListener) acceptAll() {
	for {
		conn, err := l.Listener.Accept()
		if err == nil {
			go l.sort(l.gateway.lobby.enter(conn))
			continue
		}
		select {
		case l.errors <- err:
		case <-l.closed.Done():
			return
		}
	}
}

// sort tells Bolt from HTTP by the first byte.
func (l *sharedListener) sort(v *visitor) {
	if l.tls != nil {
		v.wrap(tls.Server(v.Conn, l.tls))
	}
	first, err := v.input.Peek(1)
	if plain, isPlain := errors.AsType[tls.RecordHeaderError](err); isPlain && plain.Conn != nil {
		_, _ = io.WriteString(plain.Conn, useHTTPS)
	}
	switch {
	case err != nil:
		v.dismiss()
	case first[0] == bolt.FirstByte:
		l.gateway.serveBolt(v)
	default:
		v.leave()
		select {
		case l.others <- v:
		case <-l.closed.Done():
			v.dismiss()
		}
	}
}

func (l *sharedListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.others:
		return conn, nil
	case err := <-l.errors:
		return nil, err
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *sharedListener) Close() error {
	l.close()
	return l.Listener.Close()
}
