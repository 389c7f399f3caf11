package rangeread

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

func TestWhatARangeHolds(t *testing.T) {
	f := newFixture(t)
	january := f.dueNode("Order", "jan", day("01-10"))
	february := f.dueNode("Order", "feb", day("02-10"))
	december := f.contextNode("Order", "dec", day("12-01"))
	build := f.dueNode("Build", "build", day("01-20"))
	customer := f.contextNode("Customer", "ann", timeless)
	bank := f.contextNode("Customer", "bank", timeless)
	f.contextNode("Customer", "unused", timeless)
	f.relationship("BY", "by", timeless, january, customer)
	f.relationship("BY", "by", timeless, february, customer)
	f.relationship("TO", "next", timeless, january, february)
	f.relationship("TO", "self", timeless, january, january)
	f.relationship("TO", "built", timeless, january, build)
	f.relationship("TO", "built", timeless, january, build)
	f.relationship("TO", "recent", timeless, december, build)
	f.relationship("TO", "paid", day("01-15"), customer, bank)
	f.relationship("TO", "late", day("03-15"), bank, february)

	// Two orders share a millisecond, which is all that the server can tell apart.
	edge := day("04-01").Add(500 * time.Microsecond)
	f.relationship("BY", "by", timeless, f.dueNode("Order", "before", edge.Add(-time.Nanosecond)), customer)
	f.relationship("BY", "by", timeless, f.dueNode("Order", "at", edge), customer)
	f.store()

	const built = "jan-built-build jan-built-build"
	const ofJanuary = "jan-self-jan jan-by-ann " + built
	f.expect(month("01"), 2, "jan build (ann) (bank)", ofJanuary, "ann-paid-bank")
	f.expect(month("01").withNeighbors(), 0,
		"jan build (ann) (bank) <feb> <dec>", ofJanuary, "ann-paid-bank jan-next-feb dec-recent-build")
	f.expect(month("01").withLabels("Order"), 1, "jan (build) (ann)", ofJanuary)
	f.expect(month("01").withTypes("BY"), 0, "jan build (ann) jan-by-ann")
	f.expect(month("01").withLabels("Build").withTypes("TO"), 1, "build (jan) (ann) (bank)", built, "ann-paid-bank")
	f.expect(month("02"), 2, "feb (ann) feb-by-ann")
	f.expect(month("02").withNeighbors(), 0, "feb (ann) (bank) <jan> feb-by-ann bank-late-feb jan-next-feb")
	f.expect(month("03"), 0, "(bank) <feb> bank-late-feb")
	f.expect(Request{From: "2020-04", To: edge.Format(time.RFC3339Nano)}, 0, "before (ann) before-by-ann")
	f.expect(Request{From: edge.Format(time.RFC3339Nano), To: "2020-04"}, 0, "at (ann) at-by-ann")
	f.expect(Request{All: true}.withLabels("Build"), 1, "build (jan)", built)
	f.expect(Request{All: true}, 1, "jan feb build before at (ann) (bank)", ofJanuary,
		"feb-by-ann before-by-ann at-by-ann jan-next-feb ann-paid-bank bank-late-feb")
	f.expect(Request{All: true}.withLabels("Build").withNeighbors(), 0, "build (jan) <dec>", built, "dec-recent-build")
}

func TestEachEntityOnceInItsNewestVersion(t *testing.T) {
	f := newFixture(t)
	shop := f.contextNode("Shop", "shop1", timeless)
	f.contextNode("Shop", "shop2", timeless, shop)

	// January: a node is edited, edited back, and then relabelled. Its relationship is edited too.
	first := f.dueNode("Order", "a", day("01-10"))
	second := f.dueNode("Order", "b", day("01-10"), first)
	third := f.dueNode("Order", "a", day("01-10"), second)
	f.dueNode("Invoice", "a4", day("01-10"), third)
	old := f.relationship("TO", "old", timeless, first, shop)
	f.relationship("TO", "new", timeless, first, shop, old)

	// February: one node is context first and due later, and another the reverse.
	young := f.contextNode("Order", "young", day("02-10"))
	grown := f.dueNode("Order", "grown", day("02-10"), young)
	f.relationship("TO", "r", timeless, grown, shop)
	closed := f.dueNode("Order", "closed", day("02-11"))
	f.contextNode("Order", "reopened", day("02-11"), closed)

	// March and April: a node's time changes after a relationship of it was archived.
	march := f.dueNode("Order", "march", day("03-10"))
	f.relationship("TO", "kept", timeless, march, shop)
	april := f.dueNode("Order", "april", day("04-10"), march)
	f.relationship("TO", "added", timeless, april, shop)

	// May: an edited neighbour without a key becomes another entity, and the relationship follows it.
	may := f.dueNode("Order", "may", day("05-10"))
	toOriginal := f.relationship("TO", "r", timeless, may, f.contextNode("Shop", "original", timeless))
	f.relationship("TO", "r", timeless, may, f.contextNode("Shop", "edited", timeless), toOriginal)
	f.store()

	const inApril = "april (shop2) april-kept-shop2 april-added-shop2"
	f.expect(month("01"), 0, "a4 (shop2) a4-new-shop2")
	f.expect(month("01").withLabels("Invoice"), 0, "a4 (shop2) a4-new-shop2")
	f.expect(month("01").withLabels("Order"), 0, "")
	f.expect(month("02"), 0, "grown closed (shop2) grown-r-shop2")
	f.expect(month("03"), 0, "")
	f.expect(month("04"), 0, inApril)
	f.expect(Request{From: "2020-03", To: "2020-04"}, 0, inApril)
	f.expect(month("05"), 0, "may (edited) may-r-edited")
	f.expect(Request{All: true}, 0,
		"a4 a4-new-shop2", "grown closed grown-r-shop2", inApril, "may (edited) may-r-edited")
}

func TestDamageIsAFailureUnlessSuperseded(t *testing.T) {
	f := newFixture(t)
	order := func(month string, earlier ...*format.Draft) *format.Draft {
		return f.dueNode("Order", "order", day(month+"-10"), earlier...)
	}
	shop := func(earlier ...*format.Draft) *format.Draft {
		return f.contextNode("Shop", "shop", timeless, earlier...)
	}
	connect := func(start, end *format.Draft, earlier ...*format.Draft) *format.Draft {
		return f.relationship("TO", "at", timeless, start, end, earlier...)
	}

	// In January, only superseded versions are damaged.
	oldOrder := order("01")
	oldShop := shop()
	oldRelationship := connect(oldOrder, oldShop)
	connect(order("01", oldOrder), shop(oldShop), oldRelationship)

	// Each later month has one kind of damage to a version that it needs.
	node := order("02")
	relationship := connect(order("03"), shop())
	alteredEnd := shop()
	connect(order("04"), alteredEnd)
	missingEnd := shop()
	connect(order("05"), missingEnd)
	revision := order("06", order("06"))
	badHeader := order("07", order("07"))
	f.store()

	altered := []*format.Draft{oldOrder, oldShop, oldRelationship, node, relationship, alteredEnd, revision}
	for _, draft := range altered {
		f.corrupt(draft, `"name"`, `"mane"`)
	}
	f.deleteDocument(missingEnd)
	f.corrupt(badHeader, `"stamp":"`, `"stamp":"x`)

	expectFailure := func(number, phrase string) {
		t.Helper()
		_, _, err := readRange(t, f.archive, month(number))
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("month %s: got %v, want %q", number, err, phrase)
		}
	}
	f.expect(month("01"), 0, "order (shop) order-at-shop")
	for _, number := range []string{"02", "03", "04", "06"} {
		expectFailure(number, "does not match its digest")
	}
	expectFailure("05", "is missing")
	expectFailure("07", "is malformed")

	f.bed.Do(http.MethodDelete, f.indexOf(relationship), "")
	expectFailure("01", "has lost the index "+f.indexOf(relationship))
}

// The range is read in several chunks and several batches of neighbours, through a server that loses scrolls.
func TestLargeRangeWithLostScrolls(t *testing.T) {
	defer func(usual int64) { minChunkSize = usual }(minChunkSize)
	minChunkSize = 100
	f := newFixture(t)
	request := Request{From: "2020-02-10", To: "2020-11-20"}
	orders := testbed.Scale(6000, 60_000)
	want, wantLeftOut := f.addRandomOrders(orders, request)
	f.store()

	proxyURL, losses := scrollLosingProxy(t, f.bed.URL)
	entities, counts, err := readRange(t, testarchive.Open(t, proxyURL, f.bed.Prefix), request)
	if err != nil || !slices.Equal(entities, want) || counts.RelationshipsLeftOut != wantLeftOut {
		t.Errorf("%v: %d entities and %d left out; want %d and %d",
			err, len(entities), counts.RelationshipsLeftOut, len(want), wantLeftOut)
	}
	if losses.Load() == 0 {
		t.Error("no scroll was lost")
	}

	wantAll := Counts{Nodes: int64(orders), ContextNodes: int64(orders), Relationships: 2 * int64(orders)}
	if _, all, err := readRange(t, f.archive, Request{All: true}); err != nil || !reflect.DeepEqual(all, wantAll) {
		t.Errorf("the whole archive: %+v, %v", all, err)
	}
}

// addRandomOrders spreads orders over 2020. Each has a neighbour of its own, and a relationship to a random order. It
// returns what a recorder should list for the request, sorted, and how many relationships that leaves out.
func (f *fixture) addRandomOrders(count int, request Request) (want []string, leftOut int64) {
	random := rand.New(rand.NewPCG(1, 2))
	selection := must(request.Parse(time.UTC)).toRange(nil)
	var orders []*format.Draft
	for i := range count {
		name := fmt.Sprint(i)
		order := f.dueNode("Order", name, day("01-01").AddDate(0, 0, random.IntN(365)))
		orders = append(orders, order)
		other := random.IntN(len(orders))
		f.relationship("TO", "own", timeless, order, f.contextNode("Line", "l"+name, timeless))
		f.relationship("TO", "to", timeless, order, orders[other])

		startInside := selection.Covers(order.Time)
		endInside := selection.Covers(orders[other].Time)
		if startInside {
			want = append(want, name, "(l"+name+")", name+"-own-l"+name)
		}
		switch {
		case startInside && endInside:
			want = append(want, fmt.Sprintf("%d-to-%d", i, other))
		case startInside || endInside:
			leftOut++
		}
	}
	slices.Sort(want)
	return want, leftOut
}

// scrollLosingProxy answers every other request for a scroll's next page as if the scroll had expired, up to three
// times. losses is zero until it has done so.
func scrollLosingProxy(t *testing.T, serverURL string) (proxyURL string, losses *atomic.Int64) {
	const maxLosses = 3
	var pageRequests atomic.Int64
	losses = new(atomic.Int64)
	loses := func(request *http.Request) bool {
		if request.Method == http.MethodDelete || request.URL.Path != "/_search/scroll" {
			return false
		}
		number := pageRequests.Add(1)
		if number%2 == 0 {
			return false
		}
		return losses.Add(1) <= maxLosses
	}
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(serverURL)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if loses(request) {
			http.Error(w, `{"error":{"type":"search_context_missing_exception"}}`, http.StatusNotFound)
			return
		}
		server.ServeHTTP(w, request)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, losses
}
