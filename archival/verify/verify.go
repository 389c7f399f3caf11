// Package verify checks, from the archive alone, that it is whole.
package verify

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// workers keeps the server and this process busy at once.
var workers = min(runtime.GOMAXPROCS(0)+1, 8)

// ErrNoArchive says that no index has the archive's prefix.
var ErrNoArchive = errors.New("there is no such archive")

// A Result is what Verify checked, and what it found.
type Result struct {
	Sound bool `json:"sound"` // no finding is a fault
	// Complete is false if an index could not be read, so that nothing else was checked.
	Complete      bool       `json:"complete"`
	SamplePercent float64    `json:"sample_percent"`
	Documents     int64      `json:"documents"` // in the archive
	Checked       int64      `json:"checked"`   // read back and compared with their digests
	Runs          int64      `json:"runs"`
	Receipts      int64      `json:"receipts"`
	Findings      []*Finding `json:"findings"` // faults first
}

// A verifier is one verification under way.
type verifier struct {
	archive *elastic.Archive
	meter   *progress.Meter
	share   float64
	reports []runs.Report

	mutex sync.Mutex
	tally
	// deleted, outside and purgedLost keep the inventory from reporting the same damage twice, or as mended.
	deleted, outside []string
	purgedLost       map[format.RunID]bool
}

// A tally is what a part of the reading has learnt.
type tally struct {
	findings findings
	checked  int64
	byRun    map[format.RunID]int64 // the intact ones
	// versions and nodes spare most look-ups. What they lack is asked of the archive before it is called missing.
	versions, nodes hashSet
}

// Archive checks the archive, and writes nothing. It reads a random share of the documents, above 0 and up to 1; all
// that counting can show is checked for the whole archive. A run may be writing meanwhile.
func Archive(ctx context.Context, archive *elastic.Archive, share float64, meter *progress.Meter) (*Result, error) {
	v := &verifier{archive: archive, meter: meter, share: share, purgedLost: map[format.RunID]bool{}}
	v.byRun = map[format.RunID]int64{}
	result := &Result{SamplePercent: 100 * share}
	var err error
	if result.Complete, err = v.checkIndices(ctx); err != nil {
		return nil, err
	}
	if result.Complete {
		if err := v.checkContents(ctx, result); err != nil {
			return nil, err
		}
	}
	result.Checked, result.Runs, result.Findings = v.checked, int64(len(v.reports)), v.findings.finish(v.archive.Names())
	result.Sound = !slices.ContainsFunc(result.Findings, func(f *Finding) bool { return f.Fault })
	return result, nil
}

func (v *verifier) checkContents(ctx context.Context, result *Result) error {
	// The reports were read before this, so all that they count is visible after it.
	if err := v.archive.Refresh(ctx); err != nil {
		return err
	}
	for _, kind := range []format.Kind{format.KindDueNode, format.KindRelationship} {
		documents, err := v.checkDocuments(ctx, kind)
		if err != nil {
			return err
		}
		result.Documents += documents
	}
	var err error
	if result.Receipts, err = v.checkReceipts(ctx); err != nil {
		return err
	}
	if err := v.checkReported(ctx); err != nil {
		return err
	}
	return v.checkInventories(ctx)
}

// checkIndices loads the reports, and says whether the documents can be read.
func (v *verifier) checkIndices(ctx context.Context) (readable bool, err error) {
	conditions, err := v.archive.Conditions(ctx)
	if err != nil {
		return false, err
	}
	if len(conditions) == 0 {
		return false, ErrNoArchive
	}
	if !slices.Contains(conditions, elastic.Condition{Index: v.archive.Names().State(), Unavailable: true}) {
		if v.reports, err = runs.FiledRuns(ctx, v.archive); err != nil {
			return false, err
		}
	}
	readable = true
	for _, c := range conditions {
		switch {
		case c.Unavailable:
			readable = false
			v.blame(Unavailable, c.Index)
		case c.Outside:
			v.outside = append(v.outside, c.Index)
			v.blame(OutsideAlias, c.Index).Count += c.Documents
		case c.Deleted && c.Index == v.archive.Names().Receipts(): // what that cost shows in the receipts' sums
		case c.Deleted:
			v.deleted = append(v.deleted, c.Index)
			v.blame(DeletedIndex, c.Index)
		}
	}
	return readable, nil
}

// blame files a whole index under a problem, with all that runs wrote to it.
func (v *verifier) blame(problem Problem, index string) *Finding {
	finding := v.findings.of(problem)
	finding.indices[index] = true
	for _, report := range v.reports {
		if written, wrote := report.Documents[index]; wrote {
			finding.runs[report.Run] = true
			finding.addMonths(written.Months, nil)
			if problem != OutsideAlias {
				finding.Count += written.Count
			}
		}
	}
	return finding
}

// inParallel calls work for each item, and stops at the first error.
func inParallel[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}
