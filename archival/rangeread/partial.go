package rangeread

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/words"
)

// recentRuns is how many reports PartialWarnings goes by. Each run looks at all that is due, so older ones add little.
const recentRuns = 100

// PartialWarnings says what of a range the source has, and the archive does not have yet or will never get. Check gives
// these warnings among its own. They take a few requests and read no document, so a form may ask as it is filled in.
func PartialWarnings(
	ctx context.Context, archive archival.Archive, query Query, zone *time.Location,
) ([]string, error) {
	reports, err := runs.Runs(ctx, archive, recentRuns)
	if err != nil {
		return nil, err
	}
	slices.Reverse(reports)
	return partialWarnings(ctx, archive, reports, query, zone)
}

// partialWarnings takes the reports oldest first.
func partialWarnings(
	ctx context.Context, archive archival.Archive, reports []runs.Report, query Query, zone *time.Location,
) ([]string, error) {
	p := &partialRange{archive: archive, selection: query.toRange(nil), zone: zone}
	p.ofSubjects = query.HasSubjects()
	for _, report := range slices.Backward(reports) {
		switch {
		case report.Kind() == runs.KindImport:
			p.imports = append(p.imports, report)
		case len(report.Basis.Rules) > 0:
			p.copies = append(p.copies, report)
		}
	}

	cutoffs, err := p.cutoffWarnings(ctx)
	if err != nil {
		return nil, err
	}
	unfinished, err := p.unfinishedWarnings(ctx, len(cutoffs) > 0)
	if err != nil {
		return nil, err
	}
	return slices.Concat(cutoffs, unfinished, p.exemptWarnings()), nil
}

// A partialRange compares a range with what the recent runs have done.
type partialRange struct {
	archive    archival.Archive
	selection  archival.Range
	ofSubjects bool
	zone       *time.Location

	copies, imports []runs.Report // newest first
}

// unfinishedWarnings names the last copy and the last import, if they did not come to their end and were at work on the
// range. reachesPast says that earlier runs have not covered the range.
func (p *partialRange) unfinishedWarnings(ctx context.Context, reachesPast bool) (warnings []string, err error) {
	for _, reports := range [][]runs.Report{p.copies, p.imports} {
		if len(reports) == 0 || reports[0].CameToItsEnd() {
			continue
		}
		last := reports[0]
		concerns := p.selection.All || (reachesPast && p.selection.From.Before(last.Cutoff))
		if !concerns {
			written, err := p.archive.CountWrittenByMonth(ctx, last.Run)
			if err != nil {
				return nil, err
			}
			concerns = p.selection.CountWritten(written) > 0
		}
		if concerns {
			warnings = append(warnings, describeUnfinished(last))
		}
	}
	return warnings, nil
}

func describeUnfinished(report runs.Report) string {
	noun, command := "run", "coldgraph archive"
	if report.Kind() == runs.KindImport {
		noun, command = "import", "coldgraph insights import"
	}
	hint := fmt.Sprintf("`%s` finishes it", command)
	if report.State == runs.Running {
		hint = "it is still running"
	}
	return fmt.Sprintf("the %s %s is unfinished, so the range may lack some of its data; %s", noun, report.Run, hint)
}

// exemptWarnings counts the nodes of the range's months that a rule's unless or last_used keeps in the source.
func (p *partialRange) exemptWarnings() []string {
	report := p.lastCopyOfMost()
	if report == nil {
		return nil
	}
	zone, err := time.LoadLocation(report.Basis.Timezone)
	if err != nil {
		zone = p.zone
	}
	var total int64
	var byLabel []string
	for _, label := range slices.Sorted(maps.Keys(report.Exempt)) {
		isChosen := len(p.selection.Labels) == 0 || slices.Contains(p.selection.Labels, label)
		if count := p.selection.CountMonths(report.Exempt[label], zone); isChosen && count > 0 {
			total += count
			byLabel = append(byLabel, label)
		}
	}
	if total == 0 {
		return nil
	}
	nodes := words.Counted(total, "node")
	hasWholeMonths := p.selection.All || (beginsMonth(p.selection.From, zone) && beginsMonth(p.selection.To, zone))
	if !hasWholeMonths {
		nodes = "up to " + nodes
	}
	lacks := fmt.Sprintf("the range lacks %s of its time (%s)", nodes, words.ShortList(byLabel))
	if p.ofSubjects { // The count is of the whole graph.
		lacks = fmt.Sprintf("the subject lacks those of its %s nodes, if it has any", words.ShortList(byLabel))
	}
	return []string{lacks + ", which a rule's `unless` or `last_used` keeps in the source"}
}

// lastCopyOfMost returns the newest of the copies that came to their end and covered most of the range, or nil.
func (p *partialRange) lastCopyOfMost() (chosen *runs.Report) {
	for i, report := range p.copies {
		if !report.HasCopied() {
			continue
		}
		if chosen == nil || report.Cutoff.After(chosen.Cutoff) {
			chosen = &p.copies[i]
		}
		if !p.selection.All && !chosen.Cutoff.Before(p.selection.To) {
			break
		}
	}
	return chosen
}

func beginsMonth(t time.Time, zone *time.Location) bool {
	start, _ := archival.MonthStart(t.In(zone).Format(archival.MonthLayout), zone)
	return start.Equal(t)
}
