package render

import (
	"io"

	"github.com/coldgraph/coldgraph/agents/doctor"
	"github.com/coldgraph/coldgraph/internal/words"
)

var doctorStatusWords = map[doctor.Status]string{
	doctor.OK:        "ok",
	doctor.Warning:   "warning",
	doctor.Fault:     "FAULT",
	doctor.Unchecked: "could not check",
}

// DoctorReport writes the findings by area, the least privileges that the logins need, and a summary.
func DoctorReport(w io.Writer, report *doctor.Report) {
	doctorFindings(w, report.Findings)
	leastPrivileges(w, report)
	Line(w, "\n%s, %s, %s not checked.",
		words.Counted(report.Count(doctor.Fault), "fault"),
		words.Counted(report.Count(doctor.Warning), "warning"),
		report.Count(doctor.Unchecked))
}

func doctorFindings(w io.Writer, findings []doctor.Finding) {
	const row = "  %-15s  %-12s  %s"
	for i, finding := range findings {
		if i == 0 || finding.Area != findings[i-1].Area {
			Line(w, "%s", finding.Area)
		}
		Line(w, row, doctorStatusWords[finding.Status], finding.Check, finding.Detail)
		if finding.Hint != "" {
			Line(w, row, "", "", "-> "+finding.Hint)
		}
	}
}

func leastPrivileges(w io.Writer, report *doctor.Report) {
	privileges := report.Privileges
	if privileges.OpenSearch != nil {
		Line(w, "\nThe least that OpenSearch needs, as the body of PUT _plugins/_security/api/roles/coldgraph:")
	} else {
		Line(w, "\nThe least that Elasticsearch needs, as a role or as the role of an API key:")
	}
	serverRole(w, privileges.Roles)
	Line(w, `  A plain alias also needs "manage" on its own name.`)
	for _, needed := range privileges.ForCommands {
		Line(w, "And for %s:", needed.Commands)
		serverRole(w, needed.Roles)
	}
	Line(w, "The least that Neo4j Enterprise needs to copy, for a role named coldgraph:")
	cypherStatements(w, privileges.Neo4jToCopy)
	Line(w, "And to delete and restore:")
	cypherStatements(w, privileges.Neo4jToChange)
}

func serverRole(w io.Writer, roles doctor.Roles) {
	if roles.OpenSearch != nil {
		Line(w, "  %s", roles.OpenSearch)
	} else {
		Line(w, "  %s", roles.Elasticsearch)
	}
}

func cypherStatements(w io.Writer, statements []string) {
	for _, statement := range statements {
		Line(w, "  %s;", statement)
	}
}
