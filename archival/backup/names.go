package backup

import (
	"regexp"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Cause says why a backup was taken, and ends its name. It has only lower-case letters and hyphens.
type Cause string

// The causes.
const (
	BeforePurge  Cause = "before-purge"
	AfterPurge   Cause = "after-purge"
	AfterRun     Cause = "after-run"     // which deleted nothing
	AfterRestore Cause = "after-restore" // into the source
	AfterErasure Cause = "after-erasure"
	AfterExpiry  Cause = "after-expiry"
	AfterHold    Cause = "after-hold" // a legal hold was added or released
	OnRequest    Cause = "on-request"
)

// names makes and reads the names of one archive's backups, such as prod-backup-20240331t020000z-after-purge. A cause
// has no digit, so no name can be read as that of two archives, whatever their prefixes are.
type names format.Names

var nameEnding = regexp.MustCompile(`^(\d{8}t\d{6}z)-([a-z-]+)$`)

func (n names) prefix() string { return string(n) + "-backup-" }

// next names a backup that begins now. It sorts after the last one, even if the clock was set back.
func (n names) next(last format.RunID, cause Cause) string {
	stamp := format.NextRun(last, time.Now())
	return n.prefix() + strings.ToLower(stamp.String()) + "-" + string(cause)
}

// parse reports whether a name is that of a backup of this archive.
func (n names) parse(name string) (stamp format.RunID, cause Cause, isOurs bool) {
	ending, hasPrefix := strings.CutPrefix(name, n.prefix())
	parts := nameEnding.FindStringSubmatch(ending)
	if !hasPrefix || parts == nil {
		return 0, "", false
	}
	stamp, err := format.ParseRunID(parts[1])
	return stamp, Cause(parts[2]), err == nil
}
