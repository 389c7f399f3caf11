package verify

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A shortfall is the difference between what a run wrote to an index and what is there.
type shortfall struct {
	report           *runs.Report
	index            string
	written, present archival.MonthlyCounts
}

// checkReported looks for the report of each run whose documents were read. It may be one that is not over.
func (v *verifier) checkReported(ctx context.Context) error {
	for _, report := range v.reports {
		delete(v.byRun, report.Run)
	}
	for run, count := range v.byRun {
		report, err := runs.FindRun(ctx, v.archive, run)
		if err != nil {
			return err
		}
		if report == nil {
			v.findings.of(Unreported).Count += count
			v.findings.of(Unreported).runs[run] = true
		}
	}
	return nil
}

// checkInventories compares each run's count of its documents with the archive.
func (v *verifier) checkInventories(ctx context.Context) error {
	writers := slices.DeleteFunc(slices.Clone(v.reports), func(r runs.Report) bool { return len(r.Documents) == 0 })
	v.meter.Begin("counting each run's documents", 0, int64(len(writers)))
	var shortfalls []shortfall
	err := inParallel(ctx, writers, func(ctx context.Context, report runs.Report) error {
		inventory, err := v.archive.CountWrittenByMonth(ctx, report.Run)
		v.meter.Advance(1, 0)
		v.mutex.Lock()
		defer v.mutex.Unlock()
		for index, written := range report.Documents {
			if inventory[index].Count < written.Count {
				shortfalls = append(shortfalls, shortfall{&report, index, written, inventory[index]})
			}
		}
		for index, present := range inventory {
			if written := report.Documents[index]; present.Count > written.Count {
				v.findings.of(Surplus).addShortfall(shortfall{&report, index, present, written})
			}
		}
		return err
	})
	if err != nil || len(shortfalls) == 0 {
		return err
	}
	witnesses := map[bool]format.RunID{}
	for _, imports := range []bool{false, true} {
		if witnesses[imports], err = v.witness(ctx, imports); err != nil {
			return err
		}
	}
	return inParallel(ctx, shortfalls, func(ctx context.Context, s shortfall) error {
		return v.judgeShortfall(ctx, s, witnesses[s.report.Import != nil])
	})
}

// witness returns the last copy, or import, that came to its end, if no older document has gone missing since it
// began. That run met all the present gaps, and filled those that it still could.
func (v *verifier) witness(ctx context.Context, imports bool) (format.RunID, error) {
	for _, report := range slices.Backward(v.reports) {
		if report.DocumentsBefore == nil || report.State == runs.Abandoned || (report.Import != nil) != imports {
			continue
		}
		older := elastic.Not(elastic.Span(elastic.Run, int64(report.Run), math.MaxInt64))
		nodes, err := v.archive.Count(ctx, format.KindDueNode, older)
		if err != nil {
			return 0, err
		}
		links, err := v.archive.Count(ctx, format.KindRelationship, older)
		if err != nil || nodes+links < *report.DocumentsBefore {
			return 0, err
		}
		return report.Run, nil
	}
	return 0, nil
}

func (v *verifier) judgeShortfall(ctx context.Context, s shortfall, witness format.RunID) (err error) {
	recopied := false
	if witness > s.report.Run && !v.purgedLost[s.report.Run] {
		if recopied, err = v.wasRecopied(ctx, s); err != nil {
			return err
		}
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.purgedLost[s.report.Run] { // a receipt knows neither index nor time
		v.findings.of(PurgedMissing).indices[s.index] = true
		v.findings.of(PurgedMissing).addMonths(s.written.Months, s.present.Months)
	}
	switch {
	case slices.Contains(v.deleted, s.index) || slices.Contains(v.outside, s.index):
	case recopied:
		v.findings.of(Recopied).addShortfall(s)
	default:
		v.findings.of(Missing).addShortfall(s)
	}
	return nil
}

// wasRecopied reports whether later runs made up for a shortfall in each of its months. A missing document leaves no
// name, so this goes by counts; only what was already due for the short run counts, not each night's new data.
func (v *verifier) wasRecopied(ctx context.Context, s shortfall) (bool, error) {
	var reports []int64
	for _, report := range v.reports {
		if report.Run > s.report.Run && report.Restore == nil && (report.Import != nil) == (s.report.Import != nil) {
			reports = append(reports, int64(report.Run))
		}
	}
	later := elastic.Terms(elastic.Run, reports...)
	if s.index != v.archive.Names().Context() && !s.report.Cutoff.IsZero() {
		cutoff := s.report.Cutoff
		later = elastic.And(later, elastic.Or(elastic.During(elastic.Time, time.Time{}, cutoff), elastic.During(elastic.EndTimes, time.Time{}, cutoff)))
	}
	census, err := runs.Census(ctx, v.archive, later)
	madeUp := census[s.index]
	for month, written := range s.written.Months {
		if s.present.Months[month]+madeUp.Months[month] < written {
			return false, err
		}
	}
	return s.present.Count+madeUp.Count >= s.written.Count, err
}

func (f *Finding) addShortfall(s shortfall) {
	count := s.written.Count - s.present.Count
	f.Count += count
	f.indices[s.index], f.runs[s.report.Run] = true, true
	f.addMonths(s.written.Months, s.present.Months)
	f.show(fmt.Sprintf("%d of run %s in %s", count, s.report.Run, s.index))
}
