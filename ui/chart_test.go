package ui

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

func TestChartStaysReadableAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		coverage, total := rangeread.Coverage{Labels: map[string]archival.MonthlyCounts{}}, int64(0)
		span := rapid.SampledFrom([]int{0, 11, 47, 359, 9998 * 12}).Draw(t, "span")
		first := rapid.IntRange(12, 9999*12+11-span).Draw(t, "first")
		for label := range rapid.IntRange(1, 200).Draw(t, "labels") {
			at, count := month(first+rapid.IntRange(0, span).Draw(t, "month")), rapid.Int64Range(1, 1e10).Draw(t, "count")
			coverage.Labels[fmt.Sprint(label)] = archival.MonthlyCounts{Months: map[string]int64{at.time().Format("2006-01"): count}}
			total += count
		}
		c := newChart(coverage)
		if len(c.Series) > maxSeries || len(c.Bars) > maxBars || len(c.Ticks) > maxTicks || len(c.Ticks) == 0 || len(c.Levels) > 5 {
			t.Fatalf("%d series, %d bars, %d ticks and %d levels", len(c.Series), len(c.Bars), len(c.Ticks), len(c.Levels))
		}
		for _, b := range c.Bars {
			for _, p := range b.Pieces {
				if total -= p.Count; p.Y < -0.01 || p.Y+p.Height > 100.01 {
					t.Fatalf("%s leaves the chart: %+v", b.Title, p)
				}
			}
		}
		if total != 0 {
			t.Fatalf("%d are in no bar", total)
		}
	})
}

func TestPresetsAreTheLatestPeriodsThatHoldSomething(t *testing.T) {
	months := map[string]int64{"2019-05": 1, "2023-12": 1, "2024-01": 1, "2024-02": 1}
	presets := presetsFor(rangeread.Coverage{Labels: map[string]archival.MonthlyCounts{"Order": {Months: months}}})
	var got string
	for _, p := range presets {
		got += fmt.Sprintf("%s %s %s\n", p.Name, p.From, p.To)
		if again, ok := parsePreset(p.Period); !ok || again != p {
			t.Errorf("%+v comes back as %+v", p, again)
		}
	}
	const want = `feb_2024 2024-02-01 2024-02-29
q1_2024 2024-01-01 2024-03-31
q4_2023 2023-10-01 2023-12-31
q2_2019 2019-04-01 2019-06-30
2024 2024-01-01 2024-12-31
2023 2023-01-01 2023-12-31
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
