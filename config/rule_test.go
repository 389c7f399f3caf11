package config

import (
	"errors"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
)

func TestRulesAndKeys(t *testing.T) {
	got := mustParse(t, `
archive:
  rules:
    - &order
      label: Order
      time: orderDate
      unless: {status: [DISPUTED, " x", ""], code: 007, legalHold: true}
      take_along: [-HAS_LINE->, <-REPLIES-TO-, "-[:PAID]->"]
      before: 1998-01-01
    - {<<: *order, label: Invoice, unless: {open: yes}, take_along: []}
    - {type: PAID, unit: ms, older_than: 90}
  keys: {Customer: customerID, Line: [order, position]}`).Archive
	order := Rule{
		Label: "Order", Time: "orderDate", Unit: "auto", Earliest: "1990", Before: "1998-01-01",
		Unless:    map[string][]string{"status": {"DISPUTED", " x", ""}, "code": {"007"}, "legalHold": {"true"}},
		TakeAlong: []Hop{{"HAS_LINE", true}, {"REPLIES-TO", false}, {"PAID", true}},
	}
	invoice := order
	invoice.Label = "Invoice"
	invoice.Unless = map[string][]string{"open": {"yes"}}
	invoice.TakeAlong = nil
	paid := Rule{Type: "PAID", Time: "inSightsTime", Unit: "ms", Earliest: "1990", OlderThan: when.MustAge("90d")}
	if d := diff([]Rule{order, invoice, paid}, got.Rules); d != "" {
		t.Error(d)
	}
	keys := map[string][]string{"*": {"uuid"}, "Customer": {"customerID"}, "Line": {"order", "position"}}
	if d := diff(keys, got.Keys); d != "" {
		t.Error(d)
	}
}

func TestCutoff(t *testing.T) {
	c := mustParse(t, `
timezone: Europe/Amsterdam
archive: {rules: [{label: A}, {label: B, before: 2020-Q2}, {label: C, older_than: 1mo}]}`)
	now := time.Date(2024, time.March, 30, 23, 30, 0, 0, time.UTC) // already the 31st in Amsterdam
	// expect takes the cutoff of each rule, or "" for none.
	expect := func(archive Archive, want ...string) {
		t.Helper()
		for i, rule := range archive.Rules {
			cutoff, err := archive.Cutoff(rule, now, c.Zone())
			got := cutoff.Format(time.RFC3339)
			if errors.Is(err, ErrNoCutoff) {
				got = ""
			}
			if got != want[i] {
				t.Errorf("rule %d: got %v, %v; want %q", i, cutoff, err, want[i])
			}
		}
	}
	const second = "2020-03-31T22:00:00Z"
	const third = "2024-02-28T23:30:00Z"
	expect(c.Archive, "", second, third)
	c.Archive.Before = "2023"
	flagged := c.Archive
	flagged.SetCutoff("", when.MustAge("0"))
	expect(flagged, "2024-03-30T23:30:00Z", "2024-03-30T23:30:00Z", "2024-03-30T23:30:00Z")
	c.Archive.SetCutoff("", when.Age{})
	expect(c.Archive, "2022-12-31T23:00:00Z", second, third)
	c.Archive.SetCutoff("03/04/2024", when.Age{})
	if _, err := c.Archive.Cutoff(c.Archive.Rules[0], now, c.Zone()); err == nil || c.Validate() == nil {
		t.Error("an ambiguous date from a flag passed")
	}
}

func TestRuleReader(t *testing.T) {
	reader := mustParse(t, "archive: {rules: {unit: ms, earliest: 1970}}").Archive.Rules[0].Reader(time.UTC)
	if got, _, ok := reader.Read(int64(5000)); !ok || got.Unix() != 5 {
		t.Errorf("got %v, %t", got, ok)
	}
}

func TestARuleReadsAYearAsItsLastDay(t *testing.T) {
	reader := mustParse(t, "archive: {rules: {format: '%Y'}}").Archive.Rules[0].Reader(time.UTC)
	if got, _, _ := reader.Read(int64(2026)); got.Format(time.DateOnly) != "2026-12-31" {
		t.Errorf("got %v", got)
	}
}

func TestQuotedNamesKeepTheirSpaces(t *testing.T) {
	rules := mustParse(t, `archive: {rules: [{label: " A", time: "t "}, {label: " "}]}`).Archive.Rules
	if rules[0].Label != " A" || rules[0].Time != "t " || rules[1].Label != " " {
		t.Errorf("got %+v", rules)
	}
}
