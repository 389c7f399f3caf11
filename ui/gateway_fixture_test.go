package ui

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/gateway"
)

// serve returns another site on the same archive, which listens on a port until the test ends.
func (f *fixture) serve(adjustments ...func(*config.Config)) *fixture {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	onThatPort := func(settings *config.Config) { settings.UI.Listen = listener.Addr().String() }
	served := f.restart(append(adjustments, onThatPort)...)
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = served.Serve(ctx, listener) })
	f.t.Cleanup(func() {
		stop()
		serving.Wait()
	})
	return served
}

// placeAt returns the stored form of a container that this machine reaches at an address.
func placeAt(address snapshot.Address) snapshot.Location {
	place := snapshot.Location{Build: snapshot.NewToken(), ContainerID: "c", StopsAt: time.Now().Add(time.Hour)}
	place.SetAddress(address)
	return place
}

// storeServedSnapshot stores an active snapshot whose server is the given one.
func (f *fixture) storeServedSnapshot(name string, server *testbed.Graph, edits ...func(*snapshot.Location)) {
	place := placeAt(snapshot.Address{Bolt: strings.TrimPrefix(server.URL, "bolt://")})
	facts := server.Run(`CALL db.info() YIELD id CALL dbms.components() YIELD name, versions
		WHERE name = 'Neo4j Kernel' RETURN id, versions[0] AS version`)[0]
	place.Server = snapshot.Server{StoreID: facts["id"].(string), Version: facts["version"].(string)}
	for _, edit := range edits {
		edit(&place)
	}
	f.storeSnapshot(name, snapshot.Active, object{"place": place, "password": server.Password, "ports": nil})
}

// startBrowserStandIn returns the address of a server that answers every path with a page that names the path.
func startBrowserStandIn(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `<html><head></head><div id="mount"></div>`+r.URL.Path+r.Header.Get("Cookie"))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// access asks for the visitor's own login to a snapshot.
func (v visitor) access(name string) gateway.Access {
	v.t.Helper()
	return decoded[gateway.Access](v.send("POST /api/snapshots/"+name+"/access", "").is(http.StatusOK))
}

func (f *fixture) connect(access gateway.Access) *testbed.Graph {
	return testbed.ConnectAs(f.t, access.BoltURL, access.User, access.Password, nil)
}

// requireRefusal requires that a query fails, with a phrase in its error.
func requireRefusal(t testing.TB, graph *testbed.Graph, query, phrase string) {
	t.Helper()
	if _, err := graph.Try(query); err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("%.60s gives the error %v, want %q in it", query, err, phrase)
	}
}

// eventually waits until a condition holds.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happens that %s", what)
		}
	}
}
