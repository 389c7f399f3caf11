package upgrade

import (
	"context"
	"log/slog"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// finish brings all that sums up documents in line with them, and marks the upgrade as done.
func (u *upgrader) finish(ctx context.Context) error {
	if err := u.amendFiledReports(ctx); err != nil {
		return err
	}
	if err := holders.Forget(ctx, u.archive); err != nil {
		return err
	}
	if err := loss.ForgetBaseline(ctx, u.archive); err != nil {
		return err
	}

	report := u.journal.Report
	err := u.Session.SaveNow(func(c *runs.Control) {
		if c.Archiving != nil { // Its documents are counted when it is filed.
			u.journal.amend(&c.Archiving.Report)
		}
		c.Upgrade.Done = true
		c.Upgrade.Unreported = &report
	})
	if err != nil {
		return err
	}
	slog.Info("upgraded the archive from format 1",
		"parted_nodes", report.Parted.Nodes, "parted_relationships", report.Parted.Relationships,
		"joined_nodes", report.Joined.Nodes, "joined_relationships", report.Joined.Relationships,
		"undecided", report.Undecided)
	return nil
}

func (u *upgrader) amendFiledReports(ctx context.Context) error {
	u.Session.Meter.Begin("upgrading the reports of runs", 0, int64(len(u.reports)))
	for _, report := range u.reports {
		if err := u.amendFiledReport(ctx, report); err != nil {
			return err
		}
		u.Session.Meter.Advance(1, 0)
	}
	return nil
}

func (u *upgrader) amendFiledReport(ctx context.Context, report runs.Report) (err error) {
	added := u.journal.Added[report.Run]
	if report.Amended || u.journal.addedBefore(report.Run+1) == 0 {
		return nil
	}
	var present map[string]archival.MonthlyCounts
	if len(added) > 0 {
		if present, err = u.archive.CountWrittenByMonth(ctx, report.Run); err != nil {
			return err
		}
	}
	return runs.Amend(ctx, u.archive, report.Run, func(filed *runs.Report) {
		u.journal.amend(filed)
		countAdded(filed, added, present)
	})
}

// amend does what holds for a filed report and for an unfinished one alike.
func (j *journal) amend(report *runs.Report) {
	report.Amended = true
	if report.DocumentsBefore != nil {
		report.DocumentsBefore = new(*report.DocumentsBefore + j.addedBefore(report.Run))
	}
}

func (j *journal) addedBefore(run format.RunID) (total int64) {
	for writer, byIndex := range j.Added {
		for _, count := range byIndex {
			if writer < run {
				total += count
			}
		}
	}
	return total
}

// countAdded raises a report's counts of documents. It takes the months from the archive only where that has as many
// documents as it should, so that an earlier loss still shows.
func countAdded(report *runs.Report, added map[string]int64, present map[string]archival.MonthlyCounts) {
	for index, count := range added {
		expected := report.Documents[index]
		expected.Count += count
		if present[index].Count == expected.Count {
			expected = present[index]
		}
		if report.Documents == nil {
			report.Documents = map[string]archival.MonthlyCounts{}
		}
		report.Documents[index] = expected
	}
}
