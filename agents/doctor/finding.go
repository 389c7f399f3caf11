package doctor

import (
	"fmt"
	"strings"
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
type findings = []Finding

// found words a finding as errors here are worded: the cause, and after the last "; " the mend.
func found(status Status, format string, args ...any) findings {
	f := Finding{Status: status, Detail: fmt.Sprintf(format, args...)}
	if at := strings.LastIndex(f.Detail, "; "); at >= 0 && status != OK {
		f.Detail, f.Mend = f.Detail[:at], f.Detail[at+2:]
	}
	return findings{f}
}

func ok(format string, args ...any) findings      { return found(OK, format, args...) }
func warning(format string, args ...any) findings { return found(Warning, format, args...) }
func fault(format string, args ...any) findings   { return found(Fault, format, args...) }
func unchecked(cause error) findings              { return found(Unchecked, "%v", cause) }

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
