package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// An oracleRound is one source and its archive, through a number of nights whose events a seed chooses.
type oracleRound struct {
	*site
	model  *oracle.Model
	source *testbed.Graph
	random *rand.Rand

	hasBackups  bool
	holdInForce *oracle.Hold // nil if there is none
	// lastPurge is the report of the last run, if that purged all on its own.
	lastPurge *runs.Report

	purges map[int]string                // the ids of the runs that purged, by night
	closed map[oracle.Range]closedExport // as each was last read
}

// TestOracle runs an application by day and coldgraph by night, and requires that each range is the graph that the
// source had. COLDGRAPH_ORACLE_SEED repeats a round of either test. Neo4j may hand out other ids then.
func TestOracle(t *testing.T) {
	testbed.SkipUnlessLong(t)
	seed := oracleSeeds(t, 1)[0]
	runOracle(t, seed, []oracleStep{
		dayStep, purgeStep,
		dayStep, cutLinksStep, recoverFromBeforePurgeStep, subjectStep, eraseStep,
		dayStep, redactStep, restoreRunStep, copyStep, holdSubjectStep, expireStep, releaseStep, parquetStep,
	})
}

func TestOracleOverManyNights(t *testing.T) {
	testbed.SkipUnlessLong(t)
	for _, seed := range oracleSeeds(t, rand.Uint64N(1e9), rand.Uint64N(1e9), rand.Uint64N(1e9)) {
		required := append(lifecycleStatistics(seed), oracle.PurgedIDsInOneLabel)
		runOracle(t, seed, randomPlan(seed, oracleNights(t)), required...)
	}
}

// randomPlan deals each of the lifecycleSteps to a random place, once enough has been archived for it.
func randomPlan(seed uint64, nights int) (plan []oracleStep) {
	const firstPlace = 8 // Each night has two places: before its day, and before its run.
	random := rand.New(rand.NewPCG(seed, 1))
	dealt := map[int][]oracleStep{}
	for _, steps := range lifecycleSteps {
		place := firstPlace + random.IntN(2*nights-firstPlace-lastingPlaces*(len(steps)-1))
		for _, step := range steps {
			dealt[place] = append(dealt[place], step)
			place += random.IntN(lastingPlaces + 1)
		}
	}
	for night := range nights {
		for i, step := range []oracleStep{dayStep, nightSteps[random.IntN(len(nightSteps))]} {
			plan = append(plan, dealt[2*night+i]...)
			if night > 0 && random.IntN(8) == 0 {
				plan = append(plan, occasionalSteps[random.IntN(len(occasionalSteps))])
			}
			plan = append(plan, step)
		}
		if random.IntN(4) == 0 {
			plan = append(plan, recoverFromBeforePurgeStep)
		}
	}
	return plan
}

// oracleSeeds returns the seed that was given, or else the defaults.
func oracleSeeds(t *testing.T, defaults ...uint64) []uint64 {
	given := os.Getenv("COLDGRAPH_ORACLE_SEED")
	if given == "" {
		return defaults
	}
	seed, err := strconv.ParseUint(given, 10, 64)
	if err != nil {
		t.Fatalf("COLDGRAPH_ORACLE_SEED: %v", err)
	}
	return []uint64{seed}
}

// oracleNights is 30, unless COLDGRAPH_ORACLE_NIGHTS asks for a longer round, or for a shorter and denser one.
func oracleNights(t *testing.T) int {
	const fewest = 10
	given := os.Getenv("COLDGRAPH_ORACLE_NIGHTS")
	if given == "" {
		return 30
	}
	nights, err := strconv.Atoi(given)
	if err != nil || nights < fewest {
		t.Fatalf("COLDGRAPH_ORACLE_NIGHTS is %q, and must be %d at least", given, fewest)
	}
	return nights
}

// runOracle takes the steps of a plan, and then restores all that was purged. It requires some statistics.
func runOracle(t *testing.T, seed uint64, plan []oracleStep, required ...string) {
	t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
		o := newOracleRound(t, seed)
		for _, step := range plan {
			step(o)
			if t.Failed() {
				t.FailNow() // What follows would only repeat the difference.
			}
		}
		o.checkEveryRange()
		o.run(exitOK, "verify")
		restoreAllStep(o)
		o.checkRange(oracle.Range{})
		o.run(exitOK, "verify")
		o.requireNoTrace(oracle.Secret)
		o.requireStatistics(required)
	})
}

// newOracleRound has a server to itself. On the shared one, the ids that other tests have freed would be used first.
func newOracleRound(t *testing.T, seed uint64) *oracleRound {
	o := &oracleRound{
		site:   newSite(t, ""),
		random: rand.New(rand.NewPCG(seed, 2)),
		purges: map[int]string{},
		closed: map[oracle.Range]closedExport{},
	}
	o.source = o.useSource(testbed.StartNeo4j(t, nil))
	variant := oracle.Variant{LeaveOut: seed&1 != 0, CartConstraint: seed&2 == 0}
	if seed&4 != 0 {
		variant.PaymentDelay = oracle.Period
	}
	o.setEnv("COLDGRAPH_ELASTICSEARCH_URL", o.archive.WithoutRetentionLeases())
	if o.hasBackups = hasBackups(seed); o.hasBackups {
		o.useRepository()
	}
	t.Logf("%+v, backups: %t", variant, o.hasBackups)
	o.model = oracle.New(t, o.source, rand.New(rand.NewPCG(seed, 3)), variant)
	return o
}

func hasBackups(seed uint64) bool { return seed&8 == 0 }

// requireStatistics fails a round that was too easy, and logs what happened in it.
func (o *oracleRound) requireStatistics(required []string) {
	reusedIDs := []string{oracle.PurgedNodeIDs, oracle.PurgedRelationshipIDs, oracle.DeletedNodeIDs}
	statistics := o.model.Statistics
	for _, name := range slices.Sorted(maps.Keys(statistics)) {
		o.t.Logf("%6d %s", statistics[name], name)
	}
	for _, name := range slices.Concat(reusedIDs, required) {
		if statistics[name] == 0 {
			o.t.Errorf("the round had no %s", name)
		}
	}
}
