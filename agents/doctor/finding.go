package doctor

import (
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Status is the outcome of a check.
type Status string

// The outcomes. Unchecked says nothing about the thing itself.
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
	Mend   string `json:"mend,omitempty"`
}

// findings is what a check returns.
type findings []Finding

// found returns one finding without a hint.
func found(status Status, format string, args ...any) findings {
	return findings{{Status: status, Detail: fmt.Sprintf(format, args...)}}
}

// foundError returns one finding with the error's problem and its hint.
func foundError(status Status, err error) findings {
	parts := usererror.From(err)
	return findings{{Status: status, Detail: parts.Problem(), Mend: parts.Hint}}
}

// foundRefusal returns the fault that a guard found. A guard's reason is one text, as reports store it, and what would
// pass follows its last semicolon.
func foundRefusal(refusal *archival.Refusal) findings {
	at := strings.LastIndex(refusal.Reason, "; ")
	if at < 0 {
		return fault("%s", refusal.Reason)
	}
	return fault("%s", refusal.Reason[:at]).withHint("%s", refusal.Reason[at+len("; "):])
}

// withHint sets the hint of the last finding.
func (all findings) withHint(format string, args ...any) findings {
	all[len(all)-1].Mend = fmt.Sprintf(format, args...)
	return all
}

func ok(format string, args ...any) findings      { return found(OK, format, args...) }
func warning(format string, args ...any) findings { return found(Warning, format, args...) }
func fault(format string, args ...any) findings   { return found(Fault, format, args...) }
func unchecked(cause error) findings              { return foundError(Unchecked, cause) }

func faultIf(serious bool) Status {
	if serious {
		return Fault
	}
	return Warning
}

// few lists the first names, and counts the rest.
func few(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
