package rabbit_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func settingsOf(peer *testbed.Peer) config.AMQP {
	return config.AMQP{URL: config.Secret(peer.URL), Exchange: peer.Exchange, DeadLetterExchange: peer.DeadLetterExchange}
}

func changed(t *testing.T, address string, change func(*url.URL)) config.Secret {
	parsed, err := url.Parse(address)
	check(t, err)
	change(parsed)
	return config.Secret(parsed.String())
}

func serve(t *testing.T, listener net.Listener, handle func(net.Conn)) string {
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go func() {
				defer client.Close()
				handle(client)
			}()
		}
	}()
	return listener.Addr().String()
}

// behindTLS returns the broker's URL through a listener that ends TLS, and the file of its private authority.
func behindTLS(t *testing.T, broker string) (secured config.Secret, authority string) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	authority = filepath.Join(t.TempDir(), "private ca.pem")
	check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: lender.TLS.Certificates})
	check(t, err)
	return changed(t, broker, func(u *url.URL) {
		target := u.Host
		u.Scheme, u.Host = "amqps", serve(t, listener, func(client net.Conn) {
			if server, err := net.Dial("tcp", target); err == nil {
				defer server.Close()
				go io.Copy(client, server) //nolint:errcheck // it ends with the connection
				_, _ = io.Copy(server, client)
			}
		})
	}), authority
}

func TestPublishAndConsumeOverTLS(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), false)
	settings, route := settingsOf(peer), rabbit.KeyRoute(peer.DataKey)
	settings.URL, settings.CAFile = behindTLS(t, peer.URL)
	check(t, rabbit.Check(t.Context(), settings))
	check(t, rabbit.Publish(t.Context(), settings, rabbit.Message{Route: route, Body: []byte("hello")}))
	var got string
	consumer := &rabbit.Consumer{Settings: settings, Route: route, Handle: func(_ context.Context, body []byte) (rabbit.Verdict, error) {
		got = string(body)
		return rabbit.Last, nil
	}}
	check(t, consumer.Run(t.Context()))
	if left := peer.Declare(peer.DataKey).Messages; got != "hello" || left != 0 {
		t.Errorf("got %q, and %d messages are left", got, left)
	}
}

func TestCheckNamesTheCause(t *testing.T) {
	t.Parallel()
	broker := testbed.AMQP(t)
	secured, authority := behindTLS(t, broker)
	login, _ := url.Parse(broker)
	password, _ := login.User.Password()
	proxy, closed := testbed.ProxyURL(t, broker)
	proxy.Refuse(true)
	for name, c := range map[string]struct {
		url         config.Secret
		file, cause string
	}{
		"unknown authority": {secured, "", "unknown authority); set amqp.ca_file"},
		"wrong name":        {config.Secret(strings.Replace(string(secured), "127.0.0.1", "localhost", 1)), authority, "not localhost"},
		"missing file":      {secured, authority + ".missing", "amqp.ca_file"},
		"no TLS there":      {changed(t, broker, func(u *url.URL) { u.Scheme = "amqps" }), "", "TLS port"},
		"wrong password":    {changed(t, broker, func(u *url.URL) { u.User = url.UserPassword("coldgraph", password+"x") }), "", "the user and the password"},
		"wrong vhost":       {changed(t, broker, func(u *url.URL) { u.Path = "/nowhere" }), "", "virtual host"},
		"down":              {config.Secret(closed), "", "start it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := rabbit.Check(t.Context(), config.AMQP{URL: c.url, CAFile: c.file})
			if err == nil || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), password) {
				t.Errorf("got %v, want %q and no password", err, c.cause)
			}
		})
	}
}

func TestASilentBrokerHoldsNobody(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := serve(t, listener, func(client net.Conn) { _, _ = io.Copy(io.Discard, client) })
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := rabbit.Check(ctx, config.AMQP{URL: config.Secret("amqp://" + address)}); err == nil || !strings.Contains(err.Error(), "deadline") {
		t.Errorf("got %v", err)
	}
}

func TestAQueueWithOtherArgumentsIsUsedAsItIs(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), true)
	queue, settings := peer.Declare(peer.DataKey), settingsOf(peer)
	settings.DeadLetterExchange = ""
	check(t, rabbit.Publish(t.Context(), settings, rabbit.Message{Route: rabbit.KeyRoute(peer.DataKey), Body: []byte("hello")}))
	if got := peer.Take(queue.Name); string(got.Body) != "hello" || got.Expiration != "" {
		t.Errorf("got %+v", got)
	}
}

func TestAMessageThatTheBrokerRefusesIsAFailure(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), false)
	_, err := peer.Channel().QueueDeclare(testbed.QueueOf(peer.DataKey), true, false, false, false, amqp.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
	check(t, err)
	err = rabbit.Publish(t.Context(), settingsOf(peer), rabbit.Message{Route: rabbit.KeyRoute(peer.DataKey)})
	if err == nil || !strings.Contains(err.Error(), "did not confirm") {
		t.Errorf("got %v", err)
	}
}

func TestAQueueThatNobodyReadsStopsGrowing(t *testing.T) {
	t.Parallel()
	for _, deadLetters := range []bool{false, true} {
		peer := testbed.NewPeer(t, testbed.AMQP(t), deadLetters)
		queue, message := peer.Declare(peer.HealthKey), rabbit.Message{Route: rabbit.KeyRoute(peer.HealthKey), Perishable: true}
		check(t, rabbit.Publish(t.Context(), settingsOf(peer), message))
		if expires := peer.Take(queue.Name).Expiration != ""; expires == deadLetters {
			t.Errorf("with dead letters %t, expiring is %t", deadLetters, expires)
		}
		if !deadLetters {
			continue
		}
		for i := range rabbit.MaxUnread - 1 {
			check(t, peer.Channel().Publish(peer.Exchange, peer.HealthKey, false, false, amqp.Publishing{Body: []byte(strconv.Itoa(i))}))
		}
		peer.Send(peer.HealthKey, "last")
		for range 3 {
			check(t, rabbit.Publish(t.Context(), settingsOf(peer), message))
		}
		if waiting, oldest := peer.Declare(peer.HealthKey).Messages, peer.Take(queue.Name); waiting != rabbit.MaxUnread || string(oldest.Body) != "3" {
			t.Errorf("%d messages wait, from %s on", waiting, oldest.Body)
		}
	}
}
