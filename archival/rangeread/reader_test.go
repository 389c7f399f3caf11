package rangeread

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const (
	due = format.KindDueNode
	far = format.KindContextNode
)

func TestWhatARangeHolds(t *testing.T) {
	f := newFixture(t)
	january, february := f.node(due, "Order", "jan", day("01-10")), f.node(due, "Order", "feb", day("02-10"))
	build := f.node(due, "Build", "build", day("01-20"))
	customer, bank := f.node(far, "Customer", "ann", timeless), f.node(far, "Customer", "bank", timeless)
	f.node(far, "Customer", "unused", timeless)
	f.link("BY", "by", timeless, january, customer)
	f.link("BY", "by", timeless, february, customer)
	f.link("TO", "next", timeless, january, february)
	f.link("TO", "self", timeless, january, january)
	f.link("TO", "built", timeless, january, build)
	f.link("TO", "built", timeless, january, build)
	f.link("TO", "recent", timeless, f.node(far, "Order", "dec", day("12-01")), build)
	f.link("TO", "paid", day("01-15"), customer, bank)
	f.link("TO", "late", day("03-15"), bank, february)
	edge := day("04-01").Add(500 * time.Microsecond)
	f.link("BY", "by", timeless, f.node(due, "Order", "before", edge.Add(-1)), customer)
	f.link("BY", "by", timeless, f.node(due, "Order", "at", edge), customer)
	f.store()

	const both = "jan-self-jan jan-built-build jan-built-build jan-by-ann "
	f.expect(month("01"), 2, both+"jan build (ann) (bank) ann-paid-bank")
	f.expect(Request{From: "2020-01", To: "2020-01", Neighbors: true}, 0, both+"jan build (ann) (bank) ann-paid-bank <feb> <dec> jan-next-feb dec-recent-build")
	f.expect(Request{From: "2020-01", To: "2020-01", Labels: []string{"Order"}}, 1, both+"jan (build) (ann)")
	f.expect(Request{From: "2020-01", To: "2020-01", Types: []string{"BY"}}, 0, "jan build (ann) jan-by-ann")
	f.expect(Request{From: "2020-01", To: "2020-01", Labels: []string{"Build"}, Types: []string{"TO"}}, 1, "build (jan) (ann) (bank) jan-built-build jan-built-build ann-paid-bank")
	f.expect(month("02"), 1, "feb (ann) (bank) feb-by-ann bank-late-feb")
	f.expect(month("03"), 0, "(bank) <feb> bank-late-feb")
	f.expect(Request{From: "2020-04", To: edge.Format(time.RFC3339Nano)}, 0, "before (ann) before-by-ann")
	f.expect(Request{From: edge.Format(time.RFC3339Nano), To: "2020-04"}, 0, "at (ann) at-by-ann")
	f.expect(Request{All: true, Labels: []string{"Build"}}, 0, "build (jan) (dec) jan-built-build jan-built-build dec-recent-build")
	f.expect(Request{All: true}, 0, both+"jan feb build before at (ann) (bank) (dec) feb-by-ann before-by-ann at-by-ann jan-next-feb dec-recent-build ann-paid-bank bank-late-feb")
}

func TestEachEntityOnceInItsNewestVersion(t *testing.T) {
	f := newFixture(t)
	hub := f.node(far, "Hub", "hub1", timeless)
	f.node(far, "Hub", "hub2", timeless, hub)

	// Edited and edited back, then relabelled.
	first := f.node(due, "Order", "a", day("01-10"))
	f.node(due, "Invoice", "a4", day("01-10"), f.node(due, "Order", "a", day("01-10"), f.node(due, "Order", "b", day("01-10"), first)))
	f.link("TO", "new", timeless, first, hub, f.link("TO", "old", timeless, first, hub))

	// Context first and due later, and the reverse.
	f.link("TO", "r", timeless, f.node(due, "Order", "grown", day("02-10"), f.node(far, "Order", "young", day("02-10"))), hub)
	f.node(far, "Order", "reopened", day("02-11"), f.node(due, "Order", "closed", day("02-11")))

	// Its time moves after a relationship was archived.
	early := f.node(due, "Order", "march", day("03-10"))
	f.link("TO", "kept", timeless, early, hub)
	f.link("TO", "added", timeless, f.node(due, "Order", "april", day("04-10"), early), hub)

	// A hub without a key becomes another entity, and the relationship follows it.
	may := f.node(due, "Order", "may", day("05-10"))
	f.link("TO", "r", timeless, may, f.node(far, "Hub", "edited", timeless), f.link("TO", "r", timeless, may, f.node(far, "Hub", "original", timeless)))
	f.store()

	f.expect(month("01"), 0, "a4 (hub2) a4-new-hub2")
	f.expect(Request{From: "2020-01", To: "2020-01", Labels: []string{"Invoice"}}, 0, "a4 (hub2) a4-new-hub2")
	f.expect(Request{From: "2020-01", To: "2020-01", Labels: []string{"Order"}}, 0, "")
	f.expect(month("02"), 0, "grown reopened (hub2) grown-r-hub2")
	f.expect(month("03"), 0, "march (hub2) march-kept-hub2")
	const moved = "april (hub2) april-kept-hub2 april-added-hub2 "
	f.expect(month("04"), 0, moved)
	f.expect(Request{From: "2020-03", To: "2020-04"}, 0, moved)
	f.expect(month("05"), 0, "may (edited) may-r-edited")
	f.expect(Request{All: true}, 0, moved+"a4 a4-new-hub2 grown reopened grown-r-hub2 may (edited) may-r-edited")
}

func TestDamageIsAFailureUnlessSuperseded(t *testing.T) {
	f := newFixture(t)
	order := func(month string) *format.Draft { return f.node(due, "Order", "order", day(month+"-10")) }
	hub := func() *format.Draft { return f.node(far, "Hub", "hub", timeless) }

	oldOrder, oldHub := order("01"), hub()
	oldLink := f.link("TO", "link", timeless, oldOrder, oldHub)
	f.link("TO", "link", timeless, f.node(due, "Order", "order", oldOrder.Time, oldOrder), f.node(far, "Hub", "hub", timeless, oldHub), oldLink)
	node, link, alteredEnd, missingEnd := order("02"), f.link("TO", "link", timeless, order("03"), hub()), hub(), hub()
	f.link("TO", "link", timeless, order("04"), alteredEnd)
	f.link("TO", "link", timeless, order("05"), missingEnd)
	newest := f.node(due, "Order", "order", day("06-10"), order("06"))
	unstamped := f.node(due, "Order", "order", day("07-10"), order("07"))
	f.store()
	for _, d := range []*format.Draft{oldOrder, oldHub, oldLink, node, link, alteredEnd, newest} {
		f.alter(d, `"name"`, `"mane"`)
	}
	f.alter(missingEnd, "", "")
	f.alter(unstamped, `"stamp":"`, `"stamp":"x`)

	f.expect(month("01"), 0, "order (hub) order-link-hub")
	fails := func(number, phrase string) {
		t.Helper()
		if _, _, err := read(t, f.archive, month(number)); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("month %s: got %v, want %q", number, err, phrase)
		}
	}
	for _, number := range []string{"02", "03", "04", "06"} {
		fails(number, "does not match its digest")
	}
	fails("05", "is missing")
	fails("07", "is malformed")
	f.bed.Do("DELETE", f.index(link), "")
	fails("01", "has lost the index "+f.index(link))
}

// The range is read in windows and in several batches of far ends, through a server that loses scrolls.
func TestLargeRangeWithLostScrolls(t *testing.T) {
	defer func(usual int64) { minChunkSize = usual }(minChunkSize)
	minChunkSize = 100
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	request := Request{From: "2020-02-10", To: "2020-11-20"}
	selection := must(request.Parse(time.UTC)).toRange(nil)
	var nodes []*format.Draft
	var want []string
	var leftOut int64
	for i := range testbed.Scale(6000, 60_000) {
		name := fmt.Sprint(i)
		node := f.node(due, "Order", name, day("01-01").Add(time.Duration(random.IntN(365))*24*time.Hour))
		nodes = append(nodes, node)
		other := random.IntN(len(nodes))
		f.link("TO", "own", timeless, node, f.node(far, "Line", "l"+name, timeless))
		f.link("TO", "to", timeless, node, nodes[other])
		if selection.Covers(node.Time) {
			want = append(want, name, "(l"+name+")", name+"-own-l"+name)
		}
		if start, end := selection.Covers(node.Time), selection.Covers(nodes[other].Time); start && end {
			want = append(want, fmt.Sprintf("%d-to-%d", i, other))
		} else if start || end {
			leftOut++
		}
	}
	f.store()
	slices.Sort(want)

	var scrolls, lost atomic.Int64
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(f.bed.URL)))
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodDelete && r.URL.Path == "/_search/scroll" && scrolls.Add(1)%2 == 1 && lost.Add(1) <= 3 {
			http.Error(w, `{"error":{"type":"search_context_missing_exception"}}`, http.StatusNotFound)
			return
		}
		server.ServeHTTP(w, r)
	}))
	defer lossy.Close()

	lines, counts, err := read(t, f.connect(lossy.URL), request)
	if err != nil || !slices.Equal(lines, want) || counts.RelationshipsLeftOut != leftOut || lost.Load() == 0 {
		t.Errorf("%v: %d entities and %d left out after %d lost scrolls; want %d and %d", err, len(lines), counts.RelationshipsLeftOut, lost.Load(), len(want), leftOut)
	}
	if _, all, err := read(t, f.archive, Request{All: true}); err != nil || all != (Counts{int64(len(nodes)), int64(len(nodes)), int64(2 * len(nodes)), 0}) {
		t.Errorf("the whole archive: %+v, %v", all, err)
	}
}
