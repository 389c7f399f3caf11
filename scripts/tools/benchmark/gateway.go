package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/config"
	"github.com/tidwall/gjson"
)

const (
	millionRows = "UNWIND range(1, 1000000) AS i MATCH (n) RETURN i, elementId(n), labels(n), n.ref LIMIT 1000000"
	sessions    = 200
	// rounds is how often a work is timed each way. The two ways take turns, so that both meet the same noise.
	rounds = 5
)

// withoutKeepAlive makes the comparison fair. A server that sends keep-alives tells the driver so, which then times
// each read, and takes twice as long. The gateway does not pass that hint on.
const withoutKeepAlive = "snapshots: {env: {NEO4J_server_bolt_connection__keep__alive__for__requests: 'OFF'}}"

// A way is a driver for a snapshot, with Neo4j's default settings but for its pool.
type way struct{ neo4j.DriverWithContext }

func newWay(url string, login gjson.Result) way {
	auth := neo4j.BasicAuth(login.Get("user").Str, login.Get("password").Str, "")
	poolForAll := func(settings *config.Config) { settings.MaxConnectionPoolSize = sessions }
	return way{must(neo4j.NewDriverWithContext(url, auth, poolForAll))}
}

// read runs a query so many times in one session, and reads every row.
func (w way) read(query string, times int) {
	ctx := context.Background()
	session := w.NewSession(ctx, neo4j.SessionConfig{})
	defer session.Close(ctx)
	for range times {
		result := must(session.Run(ctx, query, nil))
		for result.Next(ctx) { // Each row is decoded, and dropped.
		}
		must(result.Consume(ctx))
	}
}

func readMillionRows(w way)  { w.read(millionRows, 1) }
func readShortQueries(w way) { w.read("RETURN 1", 2000) }

func readInManySessions(w way) {
	var running sync.WaitGroup
	for range sessions {
		running.Go(func() { w.read("MATCH (n) RETURN n LIMIT 100", 25) })
	}
	running.Wait()
}

// gateway times queries through `coldgraph ui`, beside the same on the snapshot's published port.
func (b *bench) gateway() {
	settings := filepath.Join(b.folder, "gateway.yaml")
	if err := os.WriteFile(settings, []byte(withoutKeepAlive), 0o600); err != nil {
		log.Fatal(err)
	}
	created := b.coldgraph("snapshot", "create", "bench", "--all", "--config", settings)
	defer b.coldgraph("snapshot", "terminate", "bench")
	direct := newWay(created.Get("bolt_url").Str, created.Result)

	page := b.startUI()
	login := gjson.Parse(request("POST", "http://"+page.address+"/api/snapshots/bench/access", uiToken))
	page.stop()

	cert, key := filepath.Join(b.folder, "cert.pem"), filepath.Join(b.folder, "key.pem")
	run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=bench", "-out", cert, "-keyout", key)
	withTLS := []string{"COLDGRAPH_UI_TLS_CERT_FILE=" + cert, "COLDGRAPH_UI_TLS_KEY_FILE=" + key}
	for _, test := range []struct {
		name, scheme string
		env          []string
		work         func(way)
		target       float64
	}{
		{"A million rows through the gateway", "bolt", nil, readMillionRows, 1.2},
		{"The same under TLS", "bolt+ssc", withTLS, readMillionRows, 1.2},
		{"2,000 short queries in a row, through the gateway", "bolt", nil, readShortQueries, 2},
		{"200 sessions at once, with 25 queries each", "bolt", nil, readInManySessions, 2},
	} {
		page := b.startUI(test.env...)
		through := newWay(test.scheme+"://"+page.address, login)
		ours, theirs := timeInTurns(test.work, through, direct)
		_ = through.Close(context.Background())
		b.compare(test.name, outcome{took: ours, peak: page.stop()}, "The published port", theirs, test.target)
	}
}

// timeInTurns returns the median time of each way.
func timeInTurns(work func(way), first, second way) (time.Duration, time.Duration) {
	var took [2][]time.Duration
	for range rounds {
		for i, w := range []way{first, second} {
			start := time.Now()
			work(w)
			took[i] = append(took[i], time.Since(start))
		}
	}
	slices.Sort(took[0])
	slices.Sort(took[1])
	return took[0][rounds/2], took[1][rounds/2]
}
