package doctor

import (
	"fmt"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Status is the outcome of a check.
type Status string

// The outcomes. Unchecked means that the check could not be made, and says nothing about the thing itself.
const (
	OK        Status = "ok"
	Warning   Status = "warning"
	Fault     Status = "fault"
	Unchecked Status = "unchecked"
)

// A Finding is one outcome of one check. Its texts hold no secret, but may hold names from the graph.
type Finding struct {
	Area   string `json:"area"`
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Hint   string `json:"mend,omitempty"` // what the user can do about it
}

// findings are what a check returns. Most checks have one, so the functions below each return a list of one.
type findings []Finding

func found(status Status, format string, args ...any) findings {
	return findings{{Status: status, Detail: fmt.Sprintf(format, args...)}}
}

func ok(format string, args ...any) findings      { return found(OK, format, args...) }
func warning(format string, args ...any) findings { return found(Warning, format, args...) }
func fault(format string, args ...any) findings   { return found(Fault, format, args...) }
func unchecked(cause error) findings              { return foundError(Unchecked, cause) }

// foundError returns a finding with an error's problem and its hint.
func foundError(status Status, err error) findings {
	parts := usererror.From(err)
	return findings{{Status: status, Detail: parts.Problem(), Hint: parts.Hint}}
}

// withHint sets the hint of the last finding.
func (f findings) withHint(format string, args ...any) findings {
	f[len(f)-1].Hint = fmt.Sprintf(format, args...)
	return f
}

// faultOrWarning is Fault for what is serious, and Warning otherwise.
func faultOrWarning(serious bool) Status {
	if serious {
		return Fault
	}
	return Warning
}

// purgeObstacleStatus is the status of what only keeps a purge from running. That is a fault if runs are to delete.
func (e *examiner) purgeObstacleStatus() Status { return faultOrWarning(e.config.Archive.Delete) }

func versionFinding(server fmt.Stringer, tested bool, testedVersions string) findings {
	if !tested {
		return warning("%s is untested, and the tests run on %s", server, testedVersions).
			withHint("try a run and a snapshot on a copy before you delete")
	}
	return ok("%s", server)
}
