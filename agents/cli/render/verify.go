package render

import (
	"io"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/verify"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

// Verification writes how much of an archive was checked, and what was found.
func Verification(w io.Writer, prefix format.Names, result *verify.Result) {
	if result.Complete {
		documents := words.Counted(result.Checked, "document")
		if result.SamplePercent < 100 {
			documents = "a sample of " + textOf(result.Checked) + " of the " +
				words.Counted(result.Documents, "document")
		}
		Line(w, "Read back %s, and checked the counts of %s and %s.",
			documents, words.Counted(result.Runs, "run"), words.Counted(result.Receipts, "receipt"))
	}
	for _, finding := range result.Findings {
		verificationFinding(w, finding)
	}
	if result.Sound {
		if len(result.Findings) > 0 {
			BlankLine(w)
		}
		Line(w, "No fault was found in the archive %s.", prefix)
	}
}

func verificationFinding(w io.Writer, finding *verify.Finding) {
	severity := "No fault"
	if finding.Fault {
		severity = "FAULT"
	}
	Line(w, "\n%s. %s: %s", severity, finding.What, finding.Count)
	if finding.IndexCount > 0 {
		Line(w, "  Indices:  %s", partialList(finding.Indices, finding.IndexCount))
	}
	if finding.RunCount > 0 {
		Line(w, "  Runs:     %s", partialList(finding.Runs, finding.RunCount))
	}
	if !finding.From.IsZero() {
		period := when.Period{Start: finding.From, End: finding.To}
		Line(w, "  Dates:    %s (UTC)", period.Describe(time.UTC))
	}
	for _, example := range finding.Examples {
		Line(w, "  Such as:  %s", example)
	}
	if finding.Hint != "" {
		Line(w, "  To do:    %s", finding.Hint)
	}
}
