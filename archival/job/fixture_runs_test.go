package job

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// copy runs the job to its end without deleting, and checks its report.
func (f *fixture) copy() *runs.Report {
	f.t.Helper()
	f.job.Delete = false
	report, err := f.job.Run(f.t.Context())
	f.check(err)
	f.checkBalance(report)
	return report
}

// purge runs the job to its end with Delete set, and checks its report.
func (f *fixture) purge() *runs.Report {
	f.t.Helper()
	f.job.Delete = true
	report, err := f.job.Run(f.t.Context())
	f.check(err)
	f.checkPurgeReport(report)
	return report
}

// startPurge runs a purge in the background. The function returned waits for its report, and checks it.
func (f *fixture) startPurge() func() *runs.Report {
	var report *runs.Report
	ended := make(chan error, 1)
	f.job.Delete = true
	go func() {
		var err error
		report, err = f.job.Run(f.t.Context())
		ended <- err
	}()
	return func() *runs.Report {
		f.t.Helper()
		f.check(<-ended)
		f.checkPurgeReport(report)
		return report
	}
}

// interruptPurge stops a purge after its first batch.
func (f *fixture) interruptPurge() *runs.Report {
	f.t.Helper()
	ctx, interrupt := context.WithCancel(f.t.Context())
	f.onceAt(purge.AfterHiding, interrupt)
	f.job.Delete = true
	stopped, err := f.job.Run(ctx)
	if !errors.Is(err, context.Canceled) || stopped.Nodes.Deleted == 0 || f.hiddenNodes() > 0 {
		f.t.Fatalf("the interrupted run gave %v and %+v", err, stopped)
	}
	return stopped
}

// leaveHidden runs a purge whose nodes a long transaction keeps hidden, and then ends that transaction.
func (f *fixture) leaveHidden() *runs.Report {
	open := f.Begin("RETURN 1")
	f.job.hooks.FinalWait = 300 * time.Millisecond
	report := f.purge()
	open.Commit()
	f.job.hooks.FinalWait = 0
	if report.Incomplete() == 0 || !strings.Contains(report.HiddenFor, open.ID) {
		f.t.Errorf("the report does not say what is left: %+v", report)
	}
	return report
}

// finishLeftovers does what a restore does before its own work.
func (f *fixture) finishLeftovers() {
	f.t.Helper()
	session, err := runs.Open(f.t.Context(), f.job.Archive, time.Minute, nil)
	f.check(err)
	defer session.Release()
	reconciler := f.job.reconciler()
	reconciler.ReadOnly = false
	f.check(reconciler.Run(f.t.Context(), session))
	f.check(f.job.finishLeftovers(f.t.Context(), session))
}

// onceAt calls act when a purge first reaches a moment. It replaces any earlier hook.
func (f *fixture) onceAt(moment purge.Moment, act func()) {
	var once sync.Once
	f.job.hooks.At = func(reached purge.Moment) {
		if reached == moment {
			once.Do(act)
		}
	}
}

// awaitBlockedBy waits until the stored report, which the page shows, says that the run waits for a transaction.
func (f *fixture) awaitBlockedBy(transaction *testbed.OpenTransaction) {
	f.t.Helper()
	f.eventually("the report names "+transaction.ID, func() bool {
		run := f.control().Archiving
		return run != nil && strings.Contains(run.Report.Progress.Waiting, transaction.ID+" (user neo4j")
	})
}

// wantRefusal runs the job, and requires that a guard refuses it in words that include each phrase.
func (f *fixture) wantRefusal(guardName string, phrases ...string) *runs.Report {
	f.t.Helper()
	report, err := f.job.Run(f.t.Context())
	refusal, refused := errors.AsType[*archival.Refusal](err)
	if !refused || refusal.Guard != guardName || report.State != runs.Refused || report.Error != refusal.Error() {
		f.t.Fatalf("want a refusal by %s, got %v", guardName, err)
	}
	f.wantPhrases(refusal.Error(), phrases)
	return report
}

func (f *fixture) wantPhrases(text string, phrases []string) {
	f.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			f.t.Errorf("%q lacks %q", text, phrase)
		}
	}
}

func (f *fixture) checkPurgeReport(report *runs.Report) {
	f.t.Helper()
	f.checkBalance(report)
	equal(f.t, "hidden nodes", f.hiddenNodes(), report.Hidden)
}

// checkBalance checks a report's sums, and its deletions against the receipts.
func (f *fixture) checkBalance(report *runs.Report) {
	f.t.Helper()
	keptWithoutReason := report.Nodes.Kept + report.Relationships.Kept
	for _, count := range report.KeptReasons {
		keptWithoutReason -= count
	}
	unlistedNodes := report.Nodes.Deleted + report.Nodes.PutBack
	unlistedRelationships := report.Relationships.Deleted + report.Relationships.PutBack
	f.check(f.job.Archive.EachReceiptOf(f.t.Context(), report.Run, func(receipt *format.Receipt) error {
		unlistedNodes -= int64(len(receipt.Nodes))
		unlistedRelationships -= int64(len(receipt.Relationships))
		return nil
	}))
	sumsAgree := addsUp(report.Nodes) && addsUp(report.Relationships) && keptWithoutReason == 0
	if !sumsAgree || unlistedNodes != 0 || unlistedRelationships != 0 {
		f.t.Fatalf("the report does not balance (%d nodes and %d relationships are in no receipt): %+v",
			unlistedNodes, unlistedRelationships, report.Tally)
	}
}

func addsUp(c runs.Counts) bool {
	return c.Due == c.Written+c.Unchanged+c.NotArchivable && c.Seen == c.Deleted+c.Kept+c.Vanished
}
