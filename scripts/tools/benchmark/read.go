package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"
)

func (b *bench) export(name string, args ...string) (folder string, _ outcome) {
	folder = filepath.Join(b.folder, name)
	if err := os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
	return folder, b.coldgraph(append([]string{"export", "--out", folder}, args...)...)
}

func (b *bench) medianExport(args ...string) outcome {
	return median(func() outcome {
		_, export := b.export("files", args...)
		return export
	})
}

func (b *bench) read() {
	awaitMerges()
	all := b.medianExport("--all")
	tenDays := b.medianExport("--from", "2021-06-01", "--to", "2021-06-11")
	b.compare("Export", all, "The raw scroll", b.scroll, 1.5)
	b.compare("Export of a 1% range", tenDays, "5% of twice the raw scroll", b.scroll/10, 1)
	verify := median(func() outcome { return b.coldgraph("verify") })
	b.compare("`verify`", verify, "The raw scroll", b.scroll, 2)
	b.lookUps()
}

// lookUps times what a person waits for.
func (b *bench) lookUps() {
	uuid := onSource("MATCH (n:GIT) RETURN n.uuid LIMIT 1").Get("0").Str
	sample := b.coldgraph("verify", "--sample", "5%")
	status := b.coldgraph("status")
	find := b.coldgraph("find", "--label", "GIT", "--key", "uuid="+uuid)
	doctor := b.coldgraph("doctor")
	b.note("`verify --sample 5%%` takes %.2f s, `status` %.2f s, `find` %.2f s and `doctor` %.2f s.",
		sample.took.Seconds(), status.took.Seconds(), find.took.Seconds(), doctor.took.Seconds())
	plan := b.coldgraph("plan")
	b.note("`plan` takes %.1f s and %d MB.", plan.took.Seconds(), plan.peak>>20)
	b.noteDisk()
	b.pages()
}

func (b *bench) noteDisk() {
	stats := gjson.Get(onElasticsearch("GET", "/"+b.prefix+"-*/_stats/store,docs"), "_all.primaries")
	bytes := stats.Get("store.size_in_bytes").Int()
	b.note("The archive takes %d MB on disk, which is %d bytes for each document.",
		bytes>>20, bytes/stats.Get("docs.count").Int())
}
