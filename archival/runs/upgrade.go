package runs

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// An UpgradeState says how the mending of what format 1 stored stands. Package upgrade does it, and keeps the details.
type UpgradeState struct {
	// Changed is set before the first document is changed, and stays. From then until Done, readers are refused.
	Changed bool `json:"changed,omitempty"`
	Done    bool `json:"done,omitempty"`
	// Unreported waits for the report of the run that follows the upgrade.
	Unreported *UpgradeReport `json:"unreported,omitempty"`
}

// An UpgradeReport counts what the upgrade from format 1 has mended.
type UpgradeReport struct {
	// Parted counts the entities that were stored as one with a purged one, and now stand alone.
	Parted EntityCounts `json:"parted"`
	// Joined counts the entities that have become versions of an earlier one.
	Joined EntityCounts `json:"joined"`
	// Undecided counts the cases in which the archive cannot tell, and which stay as they were.
	Undecided int64 `json:"undecided"`
}

// String says it in sentences.
func (u UpgradeReport) String() string {
	if u == (UpgradeReport{}) {
		return "The archive was upgraded from format 1, and had nothing to mend."
	}
	return fmt.Sprintf("The archive was upgraded from format 1. "+
		"Parted from purged ones whose id they took: %s. Joined with their earlier versions: %s. "+
		"Undecided, and left as they were: %s.",
		u.Parted, u.Joined,
		words.Counted(u.Undecided, "case"))
}

// ErrUpgrading says that the archive cannot be read, because some of it is mended and some is not.
var ErrUpgrading = usererror.New("the archive is being upgraded from format 1",
	"wait for that run or, if it has stopped, run `coldgraph archive` to finish the upgrade")

// skipUpgradeIfNew notes that an archive without runs and documents has nothing of format 1.
func (s *Session) skipUpgradeIfNew(ctx context.Context) error {
	var mayBeNew bool
	s.Read(func(c *Control) { mayBeNew = c.LastRun == 0 && !c.Upgrade.Done })
	if !mayBeNew {
		return nil
	}
	documents, err := s.Archive.CountAll(ctx)
	if err == nil && documents.Total() == 0 {
		s.SaveSoon(func(c *Control) { c.Upgrade.Done = true })
	}
	return err
}

// takeUpgradeReport moves the counts of an upgrade that has just ended into a run's report.
func (c *Control) takeUpgradeReport(report *Report) {
	if c.Upgrade.Unreported != nil {
		report.Upgrade = c.Upgrade.Unreported
		c.Upgrade.Unreported = nil
	}
}
