package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const spanSeconds = 4 * 365 * 24 * 3600

// A tool's events each follow from a recent event of an upstream tool.
type tool struct{ name, category, upstream string }

// rotation gives the tool of node i, as rotation[i%len(rotation)]. Each upstream comes before its first use.
var rotation = []tool{
	{name: "JIRA", category: "ALM"},
	{name: "GIT", category: "SCM", upstream: "JIRA"},
	{name: "GIT", category: "SCM", upstream: "JIRA"},
	{name: "JENKINS", category: "CI", upstream: "GIT"},
	{name: "SONAR", category: "CODEQUALITY", upstream: "JENKINS"},
}

var (
	statuses = []string{"open", "done", "failed"}
	verbs    = []string{"Fix", "Add", "Remove", "Update", "Speed up", "Test", "Document", "Simplify"}
	things   = []string{
		"the cache", "the retry limit", "the timeout", "paging", "the index", "logging", "the error text", "sorting",
	}
	components = []string{
		"the parser", "the login page", "the report", "the build", "the queue", "the user list", "the search",
	}
	reasons = []string{
		"", "", " before the release", " after the merge", " for large projects", " so that the deploy no longer hangs",
		" when the server is slow to answer", " as agreed in the review of the last incident",
	}
)

// graph yields the rows of each file, header first. Ids are dense: events in the order of their time, then branches.
type graph struct {
	eventCount, branchCount int
	start                   int64
	rng                     *rand.Rand
}

func newGraph(events int, end time.Time) *graph {
	return &graph{
		eventCount:  events,
		branchCount: max(10, events/500),
		start:       end.Unix() - spanSeconds,
		rng:         rand.New(rand.NewPCG(7, 7)),
	}
}

func (g *graph) events(yield func([]string) bool) {
	header := strings.Fields(`:ID :LABEL uuid inSightsTime:long inSightsTimeX toolName categoryName execId ref author
		project status message keys:string[] duration:long score:double passed:boolean url correlationTime:long`)
	if !yield(header) {
		return
	}
	const eventsPerExecution = 400
	var execution string
	for id := range g.eventCount {
		if id%eventsPerExecution == 0 {
			execution = g.uuid()
		}
		if !yield(g.event(id, execution)) {
			return
		}
	}
}

// event returns one row. The order of its random draws is part of what makes the same flags give the same graph.
func (g *graph) event(id int, execution string) []string {
	tool := rotation[id%len(rotation)]
	at := g.timeOf(id)
	ref := fmt.Sprintf("%016x%016x%08x", g.rng.Uint64(), g.rng.Uint64(), g.rng.Uint32())
	project := "project-" + strconv.Itoa(g.pareto(1.1, 200))
	return []string{
		strconv.Itoa(id),
		"RAW;" + tool.category + ";" + tool.name + ";DATA",
		g.uuid(),
		strconv.FormatInt(at, 10),
		isoTime(at),
		tool.name,
		tool.category,
		execution,
		ref,
		"user" + strconv.Itoa(g.pareto(1.1, 900)),
		project,
		g.pick(statuses),
		g.message(),
		g.issueKeys(),
		strconv.Itoa(g.rng.IntN(1_000_000)),      // duration
		fmt.Sprintf("%.2f", g.rng.Float64()*100), // score
		strconv.FormatBool(g.rng.IntN(2) == 0),   // passed
		"https://tools.example/" + project + "/" + ref[:12],
		strconv.FormatInt(at+3600, 10), // correlationTime
	}
}

// timeOf spreads the events evenly over the four years.
func (g *graph) timeOf(id int) int64 { return g.start + spanSeconds*int64(id)/int64(g.eventCount) }

func isoTime(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }

func (g *graph) branches(yield func([]string) bool) {
	if !yield([]string{":ID", ":LABEL", "uuid", "branchName"}) {
		return
	}
	for i := range g.branchCount {
		row := []string{strconv.Itoa(g.eventCount + i), "GIT_BRANCH", g.uuid(), "release/" + strconv.Itoa(i)}
		if !yield(row) {
			return
		}
	}
}

// relationships joins each event to a recent one of its upstream tool, and each commit to a branch.
func (g *graph) relationships(yield func([]string) bool) {
	if !yield([]string{":START_ID", ":END_ID", ":TYPE", "uuid"}) {
		return
	}
	earlier := map[string][]int{} // ids, by tool
	for id := range g.eventCount {
		tool := rotation[id%len(rotation)]
		earlier[tool.name] = append(earlier[tool.name], id)
		if causes := earlier[tool.upstream]; len(causes) > 0 {
			back := min(len(causes), 1+int(g.rng.ExpFloat64()*300))
			cause := causes[len(causes)-back]
			if !yield(g.relationship(cause, id, "FROM_"+tool.upstream+"_TO_"+tool.name)) {
				return
			}
		}
		if tool.name == "GIT" {
			branch := g.eventCount + g.pareto(0.7, g.branchCount)
			if !yield(g.relationship(branch, id, "BRANCH_HAS_COMMITS")) {
				return
			}
		}
	}
}

func (g *graph) relationship(start, end int, typeName string) []string {
	return []string{strconv.Itoa(start), strconv.Itoa(end), typeName, g.uuid()}
}

// pareto returns a number below n, mostly a small one. The lower the shape, the longer the tail.
func (g *graph) pareto(shape float64, n int) int {
	return int(math.Mod(math.Pow(1-g.rng.Float64(), -1/shape), float64(n)))
}

func (g *graph) pick(choices []string) string { return choices[g.rng.IntN(len(choices))] }

func (g *graph) message() string {
	return g.pick(verbs) + " " + g.pick(things) + " in " + g.pick(components) + g.pick(reasons)
}

func (g *graph) issueKeys() string {
	keys := make([]string, 1+g.rng.IntN(3))
	for i := range keys {
		keys[i] = "P-" + strconv.Itoa(g.rng.IntN(99_999))
	}
	return strings.Join(keys, ";")
}

func (g *graph) uuid() string {
	a, b := g.rng.Uint64(), g.rng.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>50|0x8000, b&(1<<48-1))
}
