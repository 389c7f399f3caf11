package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (b *bench) export(name string, args ...string) (folder string, _ outcome) {
	folder = filepath.Join(b.folder, name)
	if err := os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
	return folder, b.coldgraph(append([]string{"export", "--out", folder}, args...)...)
}

func (b *bench) read() {
	quiesce()
	exporting := func(args ...string) outcome {
		return median(func() outcome {
			_, export := b.export("files", args...)
			return export
		})
	}
	all, slice := exporting("--all"), exporting("--from", "2021-06-01", "--to", "2021-06-11")
	b.compare("Export", all, "The raw scroll", b.scroll, 2)
	b.compare("Export of a 1% range", slice, "5% of twice the raw scroll", b.scroll/10, 1)
	b.compare("`verify`", median(func() outcome { return b.coldgraph("verify") }), "The raw scroll", b.scroll, 2)
	b.lookUps()
}

// lookUps times what a person waits for.
func (b *bench) lookUps() {
	uuid := onSource("MATCH (n:GIT) RETURN n.uuid LIMIT 1").Get("0").Str
	b.note("`verify --sample 5%%` takes %.2f s, `status` %.2f s, `find` %.2f s and `doctor` %.2f s.",
		b.coldgraph("verify", "--sample", "5%").took.Seconds(), b.coldgraph("status").took.Seconds(),
		b.coldgraph("find", "--label", "GIT", "--key", "uuid="+uuid).took.Seconds(), b.coldgraph("doctor").took.Seconds())
	plan := b.coldgraph("plan")
	b.note("`plan` takes %.1f s and %d MB.", plan.took.Seconds(), plan.peak>>20)
	b.note("The archive takes %s on disk.", diskOf(b.prefix))
	b.pages()
}

// pages asks for a new range each time, since Elasticsearch caches counts.
func (b *bench) pages() {
	const token = "benchmark-token-on-loopback"
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	_ = listener.Close()
	site := b.command("ui")
	site.Env = append(site.Env, "COLDGRAPH_UI_LISTEN="+address, "COLDGRAPH_UI_TOKEN="+token)
	if err := site.Start(); err != nil {
		log.Fatal(err)
	}
	defer func() { _, _ = site.Process.Kill(), site.Wait() }()
	for range 100 {
		if response, err := http.Get("http://" + address + "/healthz"); err == nil {
			_ = response.Body.Close()
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	var times []string
	for _, route := range []string{"/", "/new", "/archive", "/api/snapshots", "/api/coverage", "/api/runs", "/api/estimate"} {
		var took []time.Duration
		for month := 1; month <= 9; month++ {
			query := ""
			if route == "/api/estimate" {
				query = fmt.Sprintf("?from=2020-%02d&to=2022-%02[1]d", month)
			}
			start := time.Now()
			request("GET", "http://"+address+route+query, token)
			took = append(took, time.Since(start))
		}
		slices.Sort(took)
		times = append(times, fmt.Sprintf("`%s` %d (%d)", route, took[len(took)/2].Milliseconds(), took[len(took)-1].Milliseconds()))
	}
	b.note("The web page, in milliseconds, as the median (and the slowest) of nine requests; the target is 200: %s.", strings.Join(times, ", "))
}

func diskOf(prefix string) string {
	var total int64
	for size := range strings.FieldsSeq(request("GET", server("ELASTICSEARCH_URL")+"/_cat/indices/"+prefix+"-*?h=pri.store.size&bytes=b", "")) {
		total += must(strconv.ParseInt(size, 10, 64))
	}
	return fmt.Sprintf("%d MB", total>>20)
}
