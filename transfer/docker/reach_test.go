package docker

import (
	"testing"

	"github.com/coldgraph/coldgraph/config"
)

func TestWherePublishedPortsAreReached(t *testing.T) {
	for _, test := range []struct{ engine, bind, want string }{
		{engine: "unix:///run/docker.sock", bind: "127.0.0.1", want: "127.0.0.1"},
		{engine: "unix:///run/docker.sock", bind: "0.0.0.0", want: "127.0.0.1"},
		{engine: "tcp://localhost:2375", bind: "::", want: "::1"},
		{engine: "tcp://docker.example.com:2376", bind: "0.0.0.0", want: "docker.example.com"},
		{engine: "tcp://docker.example.com:2376", bind: "192.0.2.7", want: "192.0.2.7"},
		{engine: "tcp://docker.example.com:2376", bind: "127.0.0.1", want: ""},
		{engine: "ssh://ada@db.example.com", bind: "0.0.0.0", want: "db.example.com"},
		{engine: "ssh://ada@db.example.com", bind: "127.0.0.1", want: ""},
	} {
		// Open does not dial, so these engines need not exist.
		engine, err := Open(config.Snapshots{DockerHost: test.engine, Bind: test.bind}, "prefix")
		if err != nil {
			t.Fatal(err)
		}
		got, err := engine.publishedHost()
		wantErr := test.want == ""
		if got != test.want || (err != nil) != wantErr {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
