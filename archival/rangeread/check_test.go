package rangeread

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func TestParseNamesTheField(t *testing.T) {
	for field, requests := range map[string][]Request{
		"from":   {{}, {To: "2020"}, {From: "03/04/2020", To: "2020"}},
		"to":     {{From: "2020"}, {From: "2020", To: "2019"}},
		"all":    {{All: true, To: "2020"}},
		"labels": {{All: true, Labels: []string{""}}, {All: true, Labels: []string{"\xff"}}, {All: true, Labels: []string{strings.Repeat("a", 8001)}}},
		"types":  {{All: true, Types: make([]string, maxNames+1)}},
	} {
		for _, request := range requests {
			_, err := request.Parse(time.UTC)
			if fault := new(usererror.Error); !errors.As(err, &fault) || fault.Setting != field {
				t.Errorf("%.80v: got %v, want a fault in %s", request, err, field)
			}
		}
	}
	typed := must(Request{From: "2020-Q1", To: "2020-Q1", Labels: []string{"B", "A", "B"}}.Parse(time.UTC))
	if same := must(Request{From: "2020-01-01", To: "31 Mar 2020", Labels: []string{"A", "B"}}.Parse(time.UTC)); !typed.Equal(same) {
		t.Errorf("%+v differs from %+v", typed, same)
	}
}

func TestCheckEstimateAndCoverage(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	check := func(request Request, want string) {
		t.Helper()
		warnings, err := Check(ctx, f.archive, must(request.Parse(time.UTC)), time.UTC)
		got := strings.Join(warnings, "; ")
		if errors.Is(err, ErrEmpty) {
			empty := usererror.From(err)
			got = empty.Setting + ": " + empty.Message()
		} else {
			f.check(err)
		}
		if !strings.HasPrefix(got, want) || (want == "") != (got == "") {
			t.Errorf("%+v: got %q, want %q", request, got, want)
		}
	}
	check(Request{All: true}, `from: the archive "`+f.bed.Prefix+`" is empty`)

	january, march := f.node(due, "Order", "jan", day("01-10")), f.node(due, "Order", "mar", day("03-31").Add(23*time.Hour))
	f.node(due, "Order", "edited", january.Time, january)
	f.link("TO", "next", timeless, january, march)
	f.link("TO", "by", timeless, january, f.node(far, "Customer", "ann", timeless))
	f.store()

	check(month("01"), "")
	check(month("02"), "from: nothing is archived for 1 Feb 2020 to 29 Feb 2020; the archive covers 10 Jan 2020 to 31 Mar 2020")
	check(Request{All: true, Labels: []string{"order"}}, `labels: no node is archived under the label "order"; did you mean "Order"?`)
	check(Request{All: true, Labels: []string{"Order", "Customer"}}, `no node is archived under the label "Customer"`)
	check(Request{All: true, Types: []string{"OT"}}, `types: no relationship is archived under the type "OT"; did you mean "TO"?`)
	check(Request{From: "2020", To: "2020"}, "the range reaches past what has been archived: newer data, from 1 Apr 2020 on")
	must(f.archive.Save(ctx, archival.Record{ID: "run", Kind: "run", Body: map[string]any{"state": "finished", "cutoff": day("01-01").AddDate(1, 0, 0)}}, archival.Revision{}))
	check(Request{From: "2020", To: "2020"}, "")

	for _, request := range []Request{month("01"), {From: "2020-01", To: "2020-01", Neighbors: true}, {All: true}, {All: true, Labels: []string{"Order"}, Types: []string{"TO"}}} {
		_, want, err := read(t, f.archive, request)
		if got := must(Estimate(ctx, f.archive, must(request.Parse(time.UTC)))); err != nil || got != want {
			t.Errorf("%+v: estimated %+v, and read %+v, %v", request, got, want, err)
		}
	}

	c := must(ReadCoverage(ctx, f.archive, must(time.LoadLocation("Europe/Amsterdam"))))
	if months := c.Labels["Order"].Months; c.Nodes != 2 || c.ContextNodes != 1 || c.Types["TO"].Count != 2 || months["2020-01"] != 1 || months["2020-04"] != 1 ||
		!c.Oldest.Equal(january.Time) || !c.Newest.Equal(march.Time) {
		t.Errorf("the coverage is %+v", c)
	}
}
