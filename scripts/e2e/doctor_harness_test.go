package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/agents/doctor"
)

// expectFindings runs doctor, and requires a finding for each of want, which has the form "Area/check status phrase".
// The phrase is optional, and may be anywhere in the finding or its hint.
func (s *site) expectFindings(code int, want ...string) doctor.Report {
	s.t.Helper()
	p := s.run(code, "doctor", "--json")
	report := decode[doctor.Report](p)
	var lines []string
	for _, f := range report.Findings {
		check := strings.ReplaceAll(f.Area+"/"+f.Check, " ", "")
		lines = append(lines, fmt.Sprintf("%s %s %s -> %s", check, f.Status, f.Detail, f.Hint))
		if (f.Status == doctor.Fault || f.Status == doctor.Warning) && f.Hint == "" {
			s.t.Errorf("no hint in %+v", f)
		}
	}
	for _, wanted := range want {
		check, rest, _ := strings.Cut(wanted, " ")
		status, phrase, _ := strings.Cut(rest, " ")
		matches := func(line string) bool {
			return strings.HasPrefix(line, check+" "+status) && strings.Contains(line, phrase)
		}
		if !slices.ContainsFunc(lines, matches) {
			s.t.Errorf("no finding %q in:\n%s", wanted, strings.Join(lines, "\n"))
		}
	}
	return report
}

// expectEveryCheck requires that doctor runs all its checks and finds no fault. A server that has just started may need
// more time than one run of doctor allows.
func (s *site) expectEveryCheck(want ...string) {
	s.t.Helper()
	for range 4 {
		if report := decode[doctor.Report](s.run(exitOK, "doctor", "--json")); report.Count(doctor.Unchecked) == 0 {
			break
		}
	}
	if report := s.expectFindings(exitOK, want...); report.Count(doctor.Unchecked) > 0 {
		s.t.Errorf("not every check ran: %+v", report.Findings)
	}
}
