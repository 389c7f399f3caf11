package job

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The server drops some nodes unseen, so each form is tried just before the cutoff, at it, and long after.
func TestEveryFormOfTime(t *testing.T) {
	r := newRig(t, "cut_links: true, rules: [{label: Event, time: at}, {label: Typed, time: at, format: '%d.%m.%Y'}]")
	r.job.Zone, _ = time.LoadLocation("Asia/Tokyo") // the cutoff is 2022-12-31T15:00:00Z, or 1672498800
	forms := [][3]string{
		{"1672498799", "1672498800", "1772498800"},
		{"1672498799.5", "1672498800.0", "1772498800.5"},
		{"1672498799999", "1672498800000", "1772498800000"},
		{"1672498799999999", "1672498800000000", "1772498800000000"},
		{"1672498799999999999", "1672498800000000000", "1772498800000000000"},
		{"'1672498799'", "'1672498800'", "'1772498800'"},
		{"'1672498799999'", "'1672498800000'", "'1772498800000'"},
		{"datetime('2023-01-01T03:59:59+13:00')", "datetime('2022-12-31T10:00[America/New_York]')", "datetime('2025-01-01T00:00Z')"},
		{"localdatetime('2022-12-31T23:59:59.999999999')", "localdatetime('2023-01-01T00:00')", "localdatetime('2025-01-01T00:00')"},
		{"date('2022-12-31')", "date('2023-01-01')", "date('2025-01-01')"},
		{"'2023-01-01T04:59:59+14:00'", "'2022-12-31T15:00:00Z'", "'2025-01-01T00:00:00Z'"},
		{"'2022-12-31 23:59:59'", "'2023-01-01 00:00:00'", "'2025-01-01'"},
		{"'2022-12-31'", "'2023-01-01'", "'2025-01-01 00:00:00'"},
		{"date('1066-10-14')", "date('9999-12-31')", "date('3000-01-01')"},
	}
	create := "CREATE (h:Hub {name: 'h'}), (:Event {name: 'timeless'})-[:T]->(h), (:Typed {name: 'due', at: '31.12.2022'})-[:T]->(h), (:Typed {name: 'later', at: '01.01.2023'})-[:T]->(h)"
	for _, form := range forms {
		create += ", (:Event {name: 'due', at: " + form[0] + "})-[:T]->(h), (:Event {name: 'later', at: " + form[1] + "})-[:T]->(h), (:Event {name: 'later', at: " + form[2] + "})-[:T]->(h)"
	}
	unreadable := []string{"0", "20240131", "'NULL'", "[1600000000]", "true", "'2030-99-99'", "9999999999", "duration('P1D')", "''", "0.0/0.0"}
	for _, value := range unreadable {
		create += ", (:Event {name: 'unreadable', at: " + value + "})-[:T]->(h)"
	}
	r.Run(create)
	due, later := len(forms)+1, 2*len(forms)+1

	plan, err := r.job.Plan(t.Context())
	r.check(err)
	equal(t, "the plan", []int64{plan.Nodes.Due, plan.Nodes.NotDue, plan.Nodes.Unreadable, plan.Relationships.Due}, []int64{int64(due), int64(later), 10, int64(due)})
	report := r.purge()
	equal(t, "unreadable, incomplete and named", []int64{report.Nodes.Unreadable, report.Incomplete(), int64(len(report.Problems))}, []int64{10, 10, 10})
	equal(t, "copied before the purge", []int64{report.Relationships.Written, report.Recopied}, []int64{int64(due), 0})
	r.holds("h timeless timeless-T->h "+strings.Repeat("later later-T->h ", later)+strings.Repeat("unreadable unreadable-T->h ", 10),
		"h "+strings.Repeat("due due-T->h ", due))
}

func TestWhatRulesSpare(t *testing.T) {
	r := newRig(t, `rules: [
		{label: Event, time: at, without_labels: [Pinned], unless: {status: [OPEN, 7, true]}},
		{label: Late, time: at, before: 2021},
		{label: '*', with_labels: [DATA], with_properties: [toolName], time: at}]`)
	r.do(`CREATE (:Event {name: 'due', at: OLD, status: 'DONE'}), (:Event:Pinned {name: 'pinned', at: OLD})<-[:T]-(:Event {name: 'nearPinned', at: OLD}),
		(:Event {name: 'open', at: OLD, status: 'OPEN'})-[:T]->(:Event {name: 'nearOpen', at: OLD}), (:Event {name: 'seven', at: OLD, status: 7}),
		(:Event {name: 'true', at: OLD, status: true}), (:Event {name: 'listed', at: OLD, status: ['X', 'OPEN']}),
		(:Event {name: 'unreadable', at: 'soon'})-[:T]->(:Event {name: 'nearUnreadable', at: OLD}),
		(:Late {name: 'late', at: OLD}), (:Late {name: 'early', at: OLDER}),
		(:DATA:ALM:JIRA {name: 'jira', toolName: 'JIRA', at: OLD}), (:DATA:SCM:GIT {name: 'git', toolName: 'other', at: OLD}), (:DATA {name: 'bare', at: OLD})`)
	r.job.Labels = []string{"JIRA"}
	equal(t, "narrowed to one label", r.copy().Labels, map[string]*runs.Counts{"JIRA": {Due: 1, Written: 1}})
	r.job.Labels = nil
	report := r.purge()
	equal(t, "kept", report.KeptReasons, map[runs.Reason]int64{runs.KeptByNewerData: 3, runs.KeptWithEnds: 3})
	equal(t, "GIT", *report.Labels["GIT"], runs.Counts{Due: 1, Written: 1, Seen: 1, Deleted: 1})
	const kept = "pinned nearPinned nearPinned-T->pinned open nearOpen open-T->nearOpen unreadable nearUnreadable unreadable-T->nearUnreadable "
	r.holds(kept+"seven true listed late bare", kept+"due early jira git")
}

func TestSlipsAreRefusedBeforeAnyWrite(t *testing.T) {
	r := newRig(t, "rules: [{label: Event, time: when}]")
	r.do("CREATE (:Event {name: 'a', at: OLD})")
	if _, err := r.job.Run(t.Context()); !usererror.IsInvalid(err) {
		t.Errorf("a rule that matches nothing gave %v", err)
	}
	r.configure(eventRule)
	r.job.Labels = []string{"Evnet"}
	if _, err := r.job.Run(t.Context()); !usererror.IsInvalid(err) || !strings.Contains(err.Error(), `"Event"`) {
		t.Errorf("a misspelt label gave %v", err)
	}
	equal(t, "indices", r.server.Indices(), nil)
}

func TestTypeRules(t *testing.T) {
	r := newRig(t, "rules: [{type: PAID, time: at, unless: {v: [9]}}, {label: Event, time: at}]")
	r.do(`CREATE (a:Account {name: 'a'}), (b:Account {name: 'b'}), (a)-[:PAID {at: OLD, v: 1}]->(b), (a)-[:PAID {at: NEW, v: 2}]->(b),
		(a)-[:PAID {at: 'never', v: 3}]->(b), (a)-[:PAID {at: OLD, v: 9}]->(b), (a)-[:KNOWS {at: OLD}]->(b),
		(:Event {name: 'new', at: NEW})-[:PAID {at: OLDER}]->(b), (:Event {name: 'old', at: OLD})-[:PAID {at: NEW}]->(b)`)
	report := r.purge()
	equal(t, "relationships", report.Relationships, runs.Counts{Due: 3, Written: 3, Seen: 3, Deleted: 2, Kept: 1, Unreadable: 1})
	r.holds("a b new old a-PAID'2->b a-PAID'3->b a-PAID'9->b a-KNOWS->b old-PAID->b", "a b new old a-PAID'1->b new-PAID->b old-PAID->b")
}

func TestTakeAlong(t *testing.T) {
	r := newRig(t, `batch_size: 1, rules: [{label: Event, time: at, take_along: ["-HAS->", "<-ON-"]}]`)
	r.do(`CREATE (a:Event {name: 'a', at: OLD}), (b:Event {name: 'b', at: OLD}), (n:Event {name: 'new', at: NEW}), (k:Event {name: 'kept', at: OLD}),
		(a)-[:HAS]->(:Line {name: 'line'})-[:OF]->(:Product {name: 'product'}), (a)<-[:ON]-(:Note {name: 'note'}), (a)<-[:HAS]-(:Line {name: 'backwards'}),
		(a)-[:HAS]->(:Line {name: 'shared'})<-[:HAS]-(b), (n)-[:HAS]->(l:Line {name: 'newLine'}), (k)-[:HAS]->(:Line {name: 'keptLine'})-[:T]->(l)`)
	plan, err := r.job.Plan(t.Context())
	r.check(err)
	equal(t, "due and kept in the plan", []int64{plan.Nodes.Due, plan.Nodes.Kept}, []int64{6, 2})
	equal(t, "nodes", r.purge().Nodes, runs.Counts{Due: 6, Written: 6, Seen: 6, Deleted: 4, Kept: 2})
	const kept = "kept keptLine newLine kept-HAS->keptLine keptLine-T->newLine product backwards shared "
	r.holds(kept+"new new-HAS->newLine", kept+"a b line note a-HAS->line line-OF->product note-ON->a backwards-HAS->a a-HAS->shared b-HAS->shared")
	if year := r.archived("2021"); !slices.Contains(year, "line-OF->product") {
		t.Errorf("a line does not have its owner's time: %v", year)
	}
}

func TestOddNamesInRules(t *testing.T) {
	const name = "a`b\\u0060 \\x\\h'\"\n$b"
	r := newRig(t, eventRule)
	rule := &r.job.Settings.Rules[0]
	rule.Label, rule.Time, rule.WithProperties, rule.Unless = name, name, []string{name}, map[string][]string{name: {name}}
	rule.TakeAlong, r.job.Labels = []config.Hop{{Type: name, Outgoing: true}}, []string{name}
	r.Run("CREATE (n:$($name) {name: 'a'}), (m {name: 'b'}), (n)-[:$($name)]->(m) SET n[$name] = 1600000000", map[string]any{"name": name})
	equal(t, name, r.purge().Nodes.Deleted, 2)
}

func TestPropertiesThatARuleTestsKeepTheirValues(t *testing.T) {
	r := newRig(t, "rules: [{label: Event, time: at, with_properties: [name, v]}, {type: T, time: at, with_properties: [v]}]")
	r.do("CREATE (:Event {name: 'a', at: OLD, v: 1})-[:T {v: 2, at: OLD}]->(:Event {name: 'timeless', v: 3})")
	r.purge()
	r.holds("timeless'3", "a'1 timeless'3 a'1-T'2->timeless'3")
}

func TestWhatIsNotTakenAlong(t *testing.T) {
	r := newRig(t, `batch_size: 1, cut_links: true, rules: [{label: Event, time: at, take_along: ["-HAS->"]}, {label: Line, time: at, unless: {v: [1]}}]`)
	r.do(`CREATE (a:Event {name: 'a', at: OLD}), (b:Event {name: 'b', at: OLD}), (a)-[:HAS]->(:Line {name: 'protected', v: 1}),
		(a)-[:HAS]->(:Line {name: 'opens'})<-[:HAS]-(:Event {name: 'open'}), (a)-[:HAS]->(:Line {name: 'shared'})<-[:HAS]-(b)`)
	r.at(purge.BeforeScan, func() { r.do("MATCH (e:Event {at: OLD}) SET e.w = 1") }) // so that both owners need a second round
	r.purge()
	r.holds("protected'1 opens open open-HAS->opens shared", "a b protected'1 opens shared a-HAS->protected'1 a-HAS->opens a-HAS->shared b-HAS->shared")
}
