package main

import (
	"fmt"
	"log"
	"net"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A ui is a running `coldgraph ui`.
type ui struct {
	*exec.Cmd
	address string
}

// startUI starts the web page on a free port, and waits up to ten seconds for it to listen.
func (b *bench) startUI(env ...string) ui {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	page := ui{Cmd: b.command("ui"), address: listener.Addr().String()}
	_ = listener.Close()
	page.Env = append(page.Env, "COLDGRAPH_UI_LISTEN="+page.address, "COLDGRAPH_UI_TOKEN="+uiToken)
	page.Env = append(page.Env, env...)
	if err := page.Start(); err != nil {
		log.Fatal(err)
	}
	for range 100 {
		if conn, err := net.Dial("tcp", page.address); err == nil {
			_ = conn.Close()
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return page
}

// stop returns the most bytes that the process has had resident.
func (u ui) stop() (peak int64) {
	_ = u.Process.Kill()
	_ = u.Wait()
	return peakOf(u.Cmd)
}

const uiToken = "benchmark-token-on-loopback"

// pages times the web page's routes.
func (b *bench) pages() {
	page := b.startUI()
	defer page.stop()
	var times []string
	routes := []string{"/", "/new", "/archive", "/api/snapshots", "/api/coverage", "/api/runs", "/api/estimate"}
	for _, route := range routes {
		median, slowest := timeRoute(page.address, route)
		times = append(times, fmt.Sprintf("`%s` %d (%d)", route, median.Milliseconds(), slowest.Milliseconds()))
	}
	b.note("The web page, in milliseconds, as the median (and the slowest) of nine requests; the target is 200: %s.",
		strings.Join(times, ", "))
}

// timeRoute sends nine requests. An estimate is for a new range each time, since Elasticsearch caches counts.
func timeRoute(address, route string) (median, slowest time.Duration) {
	var took []time.Duration
	for month := 1; month <= 9; month++ {
		query := ""
		if route == "/api/estimate" {
			query = fmt.Sprintf("?from=2020-%02d&to=2022-%02[1]d", month)
		}
		start := time.Now()
		request("GET", "http://"+address+route+query, uiToken)
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	return took[len(took)/2], took[len(took)-1]
}
