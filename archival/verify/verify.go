// Package verify checks, from the archive alone, that nothing in it is lost or damaged.
//
// The checks run in this order, and later ones use what earlier ones have learnt:
//
//  1. Every index that the archive ever had is there and can be read (indices.go).
//  2. Each document matches its digest (documents.go, damage.go), and each relationship that a range shows has both
//     ends (ends.go).
//  3. The deletion receipts add up to what the runs reported, and what they list has a document (receipts.go).
//     Each purged entity comes back exactly once (purges.go).
//  4. Each run has a report, and the archive has as many of its documents as that report counts (counts.go).
//     Package loss does the counting, and says what accounts for a shortfall.
//
// All damage of one kind makes one Finding. Damage that a later run has repaired is reported, but is no fault. Nor is a
// loss that the user has accepted (accept.go). An erasure or an expiry leaves nothing to report, because it lowers the
// counts in the reports and the receipts first.
package verify

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// ErrNoArchive says that no index has the archive's prefix.
var ErrNoArchive = errors.New("there is no such archive")

var errUnsound = errors.New("a fault was found")

// A Result is what was checked, and what was found.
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
	archive archival.Archive
	meter   *progress.Meter
	share   float64
	// accepting makes it look for missing ends even after an accepted loss, since their record is about to be replaced.
	accepting bool
	reports   []runs.Report // of the runs that are over, oldest first
	watch     runs.Watch

	// blamedIndices have a finding of their own. What they lack is not reported again as missing.
	blamedIndices map[string]bool
	assessment    *loss.Assessment
	// lostAfterPurge counts the versions that a receipt lists and that are missing.
	lostAfterPurge map[writer]int64
	// unlisted counts, by run, the deletions that no receipt lists.
	unlisted map[format.RunID]int64

	mutex    sync.Mutex // guards the fields below while workers run
	findings findings
	read     documentsRead
}

// Archive checks an archive, and writes nothing. It reads a random share of the documents, above 0 and up to 1. All
// that counting can show is checked for the whole archive. A run may be writing meanwhile.
func Archive(ctx context.Context, archive archival.Archive, share float64, meter *progress.Meter) (*Result, error) {
	return newVerifier(archive, share, meter).verify(ctx)
}

func newVerifier(archive archival.Archive, share float64, meter *progress.Meter) *verifier {
	return &verifier{
		archive:        archive,
		meter:          meter,
		share:          share,
		blamedIndices:  map[string]bool{},
		lostAfterPurge: map[writer]int64{},
		unlisted:       map[format.RunID]int64{},
		findings:       findings{},
		read:           newDocumentsRead(),
	}
}

func (v *verifier) verify(ctx context.Context) (*Result, error) {
	readable, err := v.checkIndices(ctx)
	if err != nil {
		return nil, err
	}
	result := &Result{Complete: readable, SamplePercent: 100 * v.share, Runs: int64(len(v.reports))}
	if readable {
		v.watch, err = runs.BeginWatch(ctx, v.archive)
		if err != nil {
			return nil, err
		}
		if err := v.watch.After(ctx, v.checkContents(ctx, result)); err != nil {
			return nil, err
		}
	}
	result.Checked = v.read.count
	result.Findings = v.findings.list(v.archive.Names())
	result.Sound = !slices.ContainsFunc(result.Findings, func(finding *Finding) bool { return finding.Fault })
	if readable && !result.Sound {
		// What a removal takes between two of the checks would look like damage.
		if err := v.watch.After(ctx, errUnsound); !errors.Is(err, errUnsound) {
			return nil, err
		}
	}
	return result, nil
}

// checkContents makes the checks that need every index, and counts the documents and the receipts in result.
func (v *verifier) checkContents(ctx context.Context, result *Result) error {
	// This also refreshes the archive. The reports were read before, so every document that they count is visible.
	var err error
	v.assessment, err = loss.Inspect(ctx, v.archive, v.meter)
	if err != nil {
		return err
	}
	result.Documents, err = v.checkDocuments(ctx)
	if err != nil {
		return err
	}
	result.Receipts, err = v.checkReceipts(ctx)
	if err != nil {
		return err
	}
	v.reportCounts()
	return v.checkRunsHaveReports(ctx)
}

// drawSample returns true at random, for the sample's share of all calls.
//
// A sampled document or receipt is drawn a second time before the documents that it names are looked up. A look-up
// costs more than the reading, and the runs' counts show any missing document anyway.
func (v *verifier) drawSample() bool { return rand.Float64() < v.share }

// lookUpWithRefresh calls lookUp again after a refresh, unless it finds everything at once. While a run writes, a
// document can become visible before the documents that it names.
func (v *verifier) lookUpWithRefresh(ctx context.Context, lookUp func() (foundAll bool, err error)) error {
	foundAll, err := lookUp()
	if err != nil || foundAll {
		return err
	}
	if err := v.archive.Refresh(ctx); err != nil {
		return err
	}
	_, err = lookUp()
	return err
}

// inParallel calls work for each item, and stops at the first error.
func inParallel[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(archival.ReadWorkers())
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}
