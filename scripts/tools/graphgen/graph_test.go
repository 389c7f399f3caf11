package main

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// Benchmarks are comparable only while the graph keeps its shape.
func TestShape(t *testing.T) {
	g := newGraph(10_000, time.Date(2023, time.December, 31, 0, 0, 0, 0, time.UTC))
	got := map[string]int{"branches": len(slices.Collect(g.branches)) - 1}
	for _, row := range slices.Collect(g.events)[1:] {
		year := row[isoColumn][:4]
		got[year]++
	}
	for _, row := range slices.Collect(g.relationships)[1:] {
		got[row[2]]++
	}
	want := map[string]int{
		"2020": 2507, "2021": 2500, "2022": 2500, "2023": 2493,

		"branches":              20,
		"FROM_JIRA_TO_GIT":      4000,
		"FROM_GIT_TO_JENKINS":   2000,
		"FROM_JENKINS_TO_SONAR": 2000,
		"BRANCH_HAS_COMMITS":    4000,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
