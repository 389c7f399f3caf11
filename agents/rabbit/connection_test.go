package rabbit_test

import (
	"context"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestPublishAndConsumeOverTLS(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), false)
	route := rabbit.KeyRoute(peer.DataKey)
	settings := settingsOf(peer)
	settings.URL, settings.CAFile = behindTLS(t, peer.URL)
	check(t, rabbit.Check(t.Context(), settings))
	check(t, rabbit.Publish(t.Context(), settings, rabbit.Message{Route: route, Body: []byte("hello")}))

	var got string
	takeOne := func(_ context.Context, body []byte) (rabbit.Disposition, error) {
		got = string(body)
		return rabbit.AcceptAndStop, nil
	}
	consumer := &rabbit.Consumer{Settings: settings, Route: route, Handle: takeOne}
	check(t, consumer.Run(t.Context()))
	if left := peer.Declare(peer.DataKey).Messages; got != "hello" || left != 0 {
		t.Errorf("got %q, and %d messages are left", got, left)
	}
}

func TestCheckNamesTheCause(t *testing.T) {
	t.Parallel()
	brokerURL := testbed.AMQP(t)
	parsed, err := url.Parse(brokerURL)
	check(t, err)
	password, _ := parsed.User.Password()
	wrongLogin := url.UserPassword("coldgraph", password+"x")
	tlsURL, caFile := behindTLS(t, brokerURL)
	proxy, refusingURL := testbed.ProxyURL(t, brokerURL)
	proxy.Refuse(true)

	cases := map[string]struct {
		url    config.Secret
		caFile string
		want   string
	}{
		"unknown authority": {url: tlsURL, want: "unknown authority); set amqp.ca_file"},
		"wrong name": {
			url:    config.Secret(strings.Replace(string(tlsURL), "127.0.0.1", "localhost", 1)),
			caFile: caFile,
			want:   "not localhost",
		},
		"missing file": {url: tlsURL, caFile: caFile + ".missing", want: "amqp.ca_file"},
		"no TLS there": {
			url:  editURL(t, brokerURL, func(u *url.URL) { u.Scheme = "amqps" }),
			want: "TLS port",
		},
		"wrong password": {
			url:  editURL(t, brokerURL, func(u *url.URL) { u.User = wrongLogin }),
			want: "the user and the password",
		},
		"wrong vhost": {
			url:  editURL(t, brokerURL, func(u *url.URL) { u.Path = "/nowhere" }),
			want: "virtual host",
		},
		"down": {url: config.Secret(refusingURL), want: "start it"},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := rabbit.Check(t.Context(), config.AMQP{URL: test.url, CAFile: test.caFile})
			if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), password) {
				t.Errorf("got %v, want %q and no password", err, test.want)
			}
		})
	}
}

func TestASilentBrokerBlocksNobody(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	neverAnswer := func(client net.Conn) { _, _ = io.Copy(io.Discard, client) }
	address := serve(t, listener, neverAnswer)

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	err = rabbit.Check(ctx, config.AMQP{URL: config.Secret("amqp://" + address)})
	if err == nil || !strings.Contains(err.Error(), "deadline") {
		t.Errorf("got %v", err)
	}
}
