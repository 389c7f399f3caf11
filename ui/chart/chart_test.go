package chart

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// drawCoverage returns an archive of up to 200 labels, anywhere in the years 1 to 9999, and the sum of its counts.
func drawCoverage(t *rapid.T) (coverage rangeread.Coverage, total int64) {
	const earliest, latest = 1 * oneYear, 9999*oneYear + 11
	span := rapid.SampledFrom([]int{0, 11, 47, 359, 9998 * oneYear}).Draw(t, "span")
	first := rapid.IntRange(earliest, latest-span).Draw(t, "first")
	coverage.Labels = map[string]archival.MonthlyCounts{}
	for label := range rapid.IntRange(1, 200).Draw(t, "labels") {
		at := month(first + rapid.IntRange(0, span).Draw(t, "month"))
		count := rapid.Int64Range(1, 1e10).Draw(t, "count")
		months := map[string]int64{at.time().Format("2006-01"): count}
		coverage.Labels[fmt.Sprint(label)] = archival.MonthlyCounts{Months: months}
		total += count
	}
	return coverage, total
}

func TestChartStaysReadableAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		coverage, total := drawCoverage(t)
		chart := New(coverage)
		if len(chart.Series) > maxSeries || len(chart.Bars) > maxBars {
			t.Fatalf("%d series and %d bars", len(chart.Series), len(chart.Bars))
		}
		if len(chart.TimeTicks) == 0 || len(chart.TimeTicks) > maxTimeTicks || len(chart.CountTicks) > 5 {
			t.Fatalf("%d ticks for time and %d for counts", len(chart.TimeTicks), len(chart.CountTicks))
		}
		var drawn int64
		for _, bar := range chart.Bars {
			for _, segment := range bar.Segments {
				drawn += segment.Count
				if segment.Y < -0.01 || segment.Y+segment.Height > 100.01 {
					t.Fatalf("%s leaves the chart: %+v", bar.Title, segment)
				}
			}
		}
		if drawn != total {
			t.Fatalf("%d are in no bar", total-drawn)
		}
	})
}

func TestPresetsAreTheLatestPeriodsThatHoldSomething(t *testing.T) {
	months := map[string]int64{"2019-05": 1, "2023-12": 1, "2024-01": 1, "2024-02": 1}
	coverage := rangeread.Coverage{Labels: map[string]archival.MonthlyCounts{"Order": {Months: months}}}
	var got string
	for _, preset := range Presets(coverage) {
		got += fmt.Sprintf("%s %s %s\n", preset.Name, preset.From, preset.To)
		if parsed, ok := ParsePreset(preset.Period); !ok || parsed != preset {
			t.Errorf("%+v comes back as %+v", preset, parsed)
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
