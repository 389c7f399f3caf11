package job

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The server filters some nodes out before the program sees them, so each form is tried on both sides of the cutoff.
func TestEveryFormOfTime(t *testing.T) {
	f := newFixture(t, `cut_links: true,
		rules: [{label: Event, time: at}, {label: Typed, time: at, format: '%d.%m.%Y'}]`)
	f.job.Zone, _ = time.LoadLocation("Asia/Tokyo") // The cutoff is 2022-12-31T15:00:00Z, or 1672498800.
	// Each form has a time before the cutoff, which is due, and two at or after it.
	forms := [][3]string{
		{"1672498799", "1672498800", "1772498800"},
		{"1672498799.5", "1672498800.0", "1772498800.5"},
		{"1672498799999", "1672498800000", "1772498800000"},
		{"1672498799999999", "1672498800000000", "1772498800000000"},
		{"1672498799999999999", "1672498800000000000", "1772498800000000000"},
		{"'1672498799'", "'1672498800'", "'1772498800'"},
		{"'1672498799999'", "'1672498800000'", "'1772498800000'"},
		{
			"datetime('2023-01-01T03:59:59+13:00')",
			"datetime('2022-12-31T10:00[America/New_York]')",
			"datetime('2025-01-01T00:00Z')",
		},
		{
			"localdatetime('2022-12-31T23:59:59.999999999')",
			"localdatetime('2023-01-01T00:00')",
			"localdatetime('2025-01-01T00:00')",
		},
		{"date('2022-12-31')", "date('2023-01-01')", "date('2025-01-01')"},
		{"'2023-01-01T04:59:59+14:00'", "'2022-12-31T15:00:00Z'", "'2025-01-01T00:00:00Z'"},
		{"'2022-12-31 23:59:59'", "'2023-01-01 00:00:00'", "'2025-01-01'"},
		{"'2022-12-31'", "'2023-01-01'", "'2025-01-01 00:00:00'"},
		{"date('1066-10-14')", "date('9999-12-31')", "date('3000-01-01')"},
	}
	unreadable := []string{
		"0", "20240131", "'NULL'", "[1600000000]", "true",
		"'2030-99-99'", "9999999999", "duration('P1D')", "''", "0.0/0.0",
	}
	create := `CREATE (h:Hub {name: 'h'}), (:Event {name: 'timeless'})-[:T]->(h),
		(:Typed {name: 'due', at: '31.12.2022'})-[:T]->(h), (:Typed {name: 'later', at: '01.01.2023'})-[:T]->(h)`
	addEvent := func(name, at string) {
		create += fmt.Sprintf(", (:Event {name: '%s', at: %s})-[:T]->(h)", name, at)
	}
	for _, form := range forms {
		addEvent("due", form[0])
		addEvent("later", form[1])
		addEvent("later", form[2])
	}
	for _, value := range unreadable {
		addEvent("unreadable", value)
	}
	f.Run(create)
	// One Typed node is due too, and one is later.
	due := len(forms) + 1
	later := 2*len(forms) + 1

	plan, err := f.job.Plan(t.Context())
	f.check(err)
	equal(t, "due nodes in the plan", plan.Nodes.Due, int64(due))
	equal(t, "later nodes in the plan", plan.Nodes.NotDue, int64(later))
	equal(t, "unreadable nodes in the plan", plan.Nodes.Unreadable, 10)
	equal(t, "due relationships in the plan", plan.Relationships.Due, int64(due))

	report := f.purge()
	equal(t, "unreadable", report.Nodes.Unreadable, 10)
	equal(t, "incomplete", report.Incomplete(), 10)
	equal(t, "named problems", len(report.Problems), 10)
	equal(t, "relationships copied before the purge", report.Relationships.Written, int64(due))
	equal(t, "copied again", report.Recopied, 0)
	source := "h timeless timeless-T->h " +
		strings.Repeat("later later-T->h ", later) +
		strings.Repeat("unreadable unreadable-T->h ", 10)
	f.wantGraphs(source, "h timeless timeless-T->h "+strings.Repeat("due due-T->h ", due))
}

func TestWhatRulesSpare(t *testing.T) {
	f := newFixture(t, `rules: [
		{label: Event, time: at, without_labels: [Pinned], unless: {status: [OPEN, 7, true]}},
		{label: Late, time: at, before: 2021},
		{label: '*', with_labels: [DATA], with_properties: [toolName], time: at}]`)
	f.do(`CREATE (:Event {name: 'due', at: OLD, status: 'DONE'}),
		(:Event:Pinned {name: 'pinned', at: OLD})<-[:T]-(:Event {name: 'nearPinned', at: OLD}),
		(:Event {name: 'open', at: OLD, status: 'OPEN'})-[:T]->(:Event {name: 'nearOpen', at: OLD}),
		(:Event {name: 'seven', at: OLD, status: 7}),
		(:Event {name: 'true', at: OLD, status: true}),
		(:Event {name: 'listed', at: OLD, status: ['X', 'OPEN']}),
		(:Event {name: 'unreadable', at: 'soon'})-[:T]->(:Event {name: 'nearUnreadable', at: OLD}),
		(:Late {name: 'late', at: OLD}),
		(:Late {name: 'early', at: OLDER}),
		(:DATA:ALM:JIRA {name: 'jira', toolName: 'JIRA', at: OLD}),
		(:DATA:SCM:GIT {name: 'git', toolName: 'other', at: OLD}),
		(:DATA {name: 'bare', at: OLD})`)
	f.job.Labels = []string{"JIRA"}
	equal(t, "narrowed to one label", f.copy().Labels, map[string]*runs.Counts{"JIRA": {Due: 1, Written: 1}})

	f.job.Labels = nil
	report := f.purge()
	equal(t, "kept", report.KeptReasons, map[runs.Reason]int64{runs.KeptByNewerData: 3, runs.KeptWithEnds: 3})
	equal(t, "GIT", *report.Labels["GIT"], runs.Counts{Due: 1, Written: 1, Seen: 1, Deleted: 1})
	const inBoth = "pinned nearPinned nearPinned-T->pinned " +
		"open nearOpen open-T->nearOpen " +
		"unreadable nearUnreadable unreadable-T->nearUnreadable "
	f.wantGraphs(inBoth+"seven true listed late bare", inBoth+"due early jira git")
}

func TestLastUsed(t *testing.T) {
	f := newFixture(t, `rules: [
		{label: Event, time: at, last_used: [seen, edited], take_along: ["-HAS->"]},
		{type: PAID, time: at, last_used: [seen]}]`)
	f.do(`CREATE (:Event {name: 'untouched', at: OLDER}),
		(:Event {name: 'longAgo', at: OLDER, seen: OLD, edited: 1622505600}),
		(:Event {name: 'never', at: OLDER, seen: 'NULL', edited: 0}),
		(:Event {name: 'late', at: OLDER}),
		(s:Event {name: 'seen', at: OLDER, seen: NEW, edited: OLD})-[:HAS]->(:Line {name: 'line'}),
		(s)-[:T]->(:Event {name: 'near', at: OLD}),
		(:Event {name: 'text', at: OLDER, edited: '2023-01-01T00:00:00Z'}),
		(:Event {name: 'epoch', at: OLDER, edited: 1717200000000}),
		(:Event {name: 'unreadable', at: OLDER, edited: '01.06.24'}),
		(:Event {name: 'noTime', seen: OLD}),
		(a:Account {name: 'a'}), (a)-[:PAID {at: OLD, seen: OLD, v: 1}]->(a),
		(a)-[:PAID {at: OLD, seen: NEW, v: 2}]->(a)`)
	plan, err := f.job.Plan(t.Context())
	f.check(err)
	equal(t, "exempt in the plan", plan.Exempt().EntityCounts, runs.EntityCounts{Nodes: 3, Relationships: 1})

	f.onceAt(purge.BeforeLock, func() { f.do("MATCH (e {name: 'late'}) SET e.seen = NEW") })
	report := f.purge()
	equal(t, "exempt", report.Exempt, map[string]map[string]int64{"Event": {"2020-06": 3}})
	equal(t, "unreadable", report.Problems[0].Detail, `edited is "01.06.24"`)
	f.wantSource("late seen line seen-HAS->line near seen-T->near text epoch unreadable noTime a a-PAID'2->a")
}

func TestSlipsAreRefusedBeforeAnyWrite(t *testing.T) {
	f := newFixture(t, "rules: [{label: Event, time: when}]")
	f.do("CREATE (:Event {name: 'a', at: OLD})")
	if _, err := f.job.Run(t.Context()); !usererror.IsInvalid(err) {
		t.Errorf("a rule that matches nothing gave %v", err)
	}
	f.configure("rules: [{label: Event, time: at, last_used: [neverWritten]}]")
	if _, err := f.job.Run(t.Context()); !usererror.IsInvalid(err) || !strings.Contains(err.Error(), "neverWritten") {
		t.Errorf("a misspelt last_used gave %v", err)
	}
	f.configure(eventRule)
	f.job.Labels = []string{"Evnet"}
	if _, err := f.job.Run(t.Context()); !usererror.IsInvalid(err) || !strings.Contains(err.Error(), `"Event"`) {
		t.Errorf("a misspelt label gave %v", err)
	}
	equal(t, "indices", f.server.Indices(), nil)
}

func TestTypeRules(t *testing.T) {
	f := newFixture(t, "rules: [{type: PAID, time: at, unless: {v: [9]}}, {label: Event, time: at}]")
	f.do(`CREATE (a:Account {name: 'a'}), (b:Account {name: 'b'}),
		(a)-[:PAID {at: OLD, v: 1}]->(b),
		(a)-[:PAID {at: NEW, v: 2}]->(b),
		(a)-[:PAID {at: 'never', v: 3}]->(b),
		(a)-[:PAID {at: OLD, v: 9}]->(b),
		(a)-[:KNOWS {at: OLD}]->(b),
		(:Event {name: 'new', at: NEW})-[:PAID {at: OLDER}]->(b),
		(:Event {name: 'old', at: OLD})-[:PAID {at: NEW}]->(b)`)
	want := runs.Counts{Due: 3, Written: 3, Seen: 3, Deleted: 2, Kept: 1, Unreadable: 1}
	equal(t, "relationships", f.purge().Relationships, want)
	f.wantGraphs("a b new old a-PAID'2->b a-PAID'3->b a-PAID'9->b a-KNOWS->b old-PAID->b",
		"a b new old a-KNOWS->b a-PAID'1->b new-PAID->b old-PAID->b")
}

func TestTakeAlong(t *testing.T) {
	f := newFixture(t, `batch_size: 1, rules: [{label: Event, time: at, take_along: ["-HAS->", "<-ON-"]}]`)
	f.do(`CREATE (a:Event {name: 'a', at: OLD}), (b:Event {name: 'b', at: OLD}),
		(n:Event {name: 'new', at: NEW}), (k:Event {name: 'kept', at: OLD}),
		(a)-[:HAS]->(:Line {name: 'line'})-[:OF]->(:Product {name: 'product'}),
		(a)<-[:ON]-(:Note {name: 'note'}),
		(a)<-[:HAS]-(:Line {name: 'backwards'}),
		(a)-[:HAS]->(:Line {name: 'shared'})<-[:HAS]-(b),
		(n)-[:HAS]->(l:Line {name: 'newLine'}),
		(k)-[:HAS]->(:Line {name: 'keptLine'})-[:T]->(l)`)
	plan, err := f.job.Plan(t.Context())
	f.check(err)
	equal(t, "due in the plan", plan.Nodes.Due, 6)
	equal(t, "kept in the plan", plan.Nodes.Kept, 2)
	equal(t, "lines that are not due", plan.Labels["Line"].NotDue, 1)

	equal(t, "nodes", f.purge().Nodes, runs.Counts{Due: 6, Written: 6, Seen: 6, Deleted: 4, Kept: 2})
	const inBoth = "kept keptLine newLine kept-HAS->keptLine keptLine-T->newLine product backwards shared "
	f.wantGraphs(inBoth+"new new-HAS->newLine",
		inBoth+"a b line note a-HAS->line line-OF->product note-ON->a backwards-HAS->a a-HAS->shared b-HAS->shared")
	if year := f.archivedIn("2021"); !slices.Contains(year, "line-OF->product") {
		t.Errorf("a line does not have its owner's time: %v", year)
	}
}

func TestWhatIsNotTakenAlong(t *testing.T) {
	f := newFixture(t, `batch_size: 1, cut_links: true,
		rules: [{label: Event, time: at, take_along: ["-HAS->"]}, {label: Line, time: at, unless: {v: [1]}}]`)
	f.do(`CREATE (a:Event {name: 'a', at: OLD}), (b:Event {name: 'b', at: OLD}),
		(a)-[:HAS]->(:Line {name: 'protected', v: 1}),
		(a)-[:HAS]->(:Line {name: 'opens'})<-[:HAS]-(:Event {name: 'open'}),
		(a)-[:HAS]->(:Line {name: 'shared'})<-[:HAS]-(b)`)
	// The edit makes the purge copy both owners again.
	f.onceAt(purge.BeforeScan, func() { f.do("MATCH (e:Event {at: OLD}) SET e.w = 1") })
	f.purge()
	f.wantGraphs("protected'1 opens open open-HAS->opens shared",
		"a b protected'1 opens open open-HAS->opens shared a-HAS->protected'1 a-HAS->opens a-HAS->shared b-HAS->shared")
}

func TestOddNamesInRules(t *testing.T) {
	const name = "a`b\\u0060 \\x\\h'\"\n$b"
	f := newFixture(t, eventRule)
	rule := &f.job.Settings.Rules[0]
	rule.Label = name
	rule.Time = name
	rule.WithProperties = []string{name}
	rule.Unless = map[string][]string{name: {name}}
	rule.TakeAlong = []config.Hop{{Type: name, Outgoing: true}}
	f.job.Labels = []string{name}
	f.Run("CREATE (n:$($name) {name: 'a'}), (m {name: 'b'}), (n)-[:$($name)]->(m) SET n[$name] = 1600000000",
		map[string]any{"name": name})
	equal(t, "deleted", f.purge().Nodes.Deleted, 2)
}

func TestPropertiesThatARuleTestsKeepTheirValues(t *testing.T) {
	f := newFixture(t, `rules: [
		{label: Event, time: at, with_properties: [name, v]},
		{type: T, time: at, with_properties: [v]}]`)
	f.do("CREATE (:Event {name: 'a', at: OLD, v: 1})-[:T {v: 2, at: OLD}]->(:Event {name: 'timeless', v: 3})")
	f.purge()
	f.wantGraphs("timeless'3", "a'1 timeless'3 a'1-T'2->timeless'3")
}
