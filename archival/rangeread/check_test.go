package rangeread

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func TestCheckEstimateAndCoverage(t *testing.T) {
	f := newFixture(t)
	all := Request{All: true}
	f.expectCheck(all, `from: the archive "`+f.bed.Prefix+`" is empty`)

	january := f.dueNode("Order", "jan", day("01-10"))
	march := f.dueNode("Order", "mar", day("03-31").Add(23*time.Hour))
	f.dueNode("Order", "edited", january.Time, january)
	f.relationship("TO", "next", timeless, january, march)
	f.relationship("TO", "by", timeless, january, f.contextNode("Customer", "ann", timeless))
	f.store()

	f.expectCheck(month("01"), "")
	f.expectCheck(month("02"),
		"from: nothing is archived for 1 Feb 2020 to 29 Feb 2020; the archive covers 10 Jan 2020 to 31 Mar 2020")
	f.expectCheck(all.withLabels("order"), `labels: no node is archived under the label "order"; did you mean "Order"?`)
	f.expectCheck(all.withLabels("Order", "Customer"), `no node is archived under the label "Customer"`)
	f.expectCheck(all.withTypes("OT"), `types: no relationship is archived under the type "OT"; did you mean "TO"?`)

	// The warning goes once a finished run vouches for the rest of the year.
	year := Request{From: "2020", To: "2020"}
	f.expectCheck(year, "the range reaches past what has been archived: newer data, from 1 Apr 2020 on")
	rule := runs.RuleBasis{Label: "Order", Cutoff: day("01-01").AddDate(1, 0, 0)}
	report := &runs.Report{Run: 1, State: runs.Finished, Basis: runs.Basis{Rules: []runs.RuleBasis{rule}}}
	f.check(runs.File(t.Context(), f.archive, report))
	f.expectCheck(year, "")

	f.expectExactEstimate(month("01"))
	f.expectExactEstimate(month("01").withNeighbors())
	f.expectExactEstimate(all)
	f.expectExactEstimate(all.withLabels("Order").withTypes("TO"))

	// In Amsterdam, the last hour of March in UTC is in April.
	coverage := must(ReadCoverage(t.Context(), f.archive, must(time.LoadLocation("Europe/Amsterdam"))))
	if coverage.Nodes != 2 || coverage.ContextNodes != 1 || coverage.Types["TO"].Count != 2 {
		t.Errorf("wrong counts in the coverage %+v", coverage)
	}
	if months := coverage.Labels["Order"].Months; months["2020-01"] != 1 || months["2020-04"] != 1 {
		t.Errorf("wrong months in the coverage %+v", coverage)
	}
	if !coverage.Oldest.Equal(january.Time) || !coverage.Newest.Equal(march.Time) {
		t.Errorf("wrong times in the coverage %+v", coverage)
	}
}

// expectCheck compares want with the start of Check's warnings, or of its refusal as "field: message". An empty want
// stands for neither.
func (f *fixture) expectCheck(request Request, want string) {
	f.t.Helper()
	warnings, err := Check(f.t.Context(), f.archive, must(request.Parse(time.UTC)), time.UTC)
	got := strings.Join(warnings, "; ")
	if errors.Is(err, ErrEmpty) {
		refusal := usererror.From(err)
		got = refusal.Setting + ": " + refusal.Message()
	} else {
		f.check(err)
	}
	if !strings.HasPrefix(got, want) || (want == "" && got != "") {
		f.t.Errorf("%+v: got %q, want %q", request, got, want)
	}
}

func (f *fixture) expectExactEstimate(request Request) {
	f.t.Helper()
	_, counted, err := readRange(f.t, f.archive, request)
	estimated := must(Estimate(f.t.Context(), f.archive, must(request.Parse(time.UTC))))
	if err != nil || estimated.Nodes != counted.Nodes || estimated.Relationships != counted.Relationships {
		f.t.Errorf("%+v: estimated %+v, and read %+v, %v", request, estimated, counted, err)
	}
}
