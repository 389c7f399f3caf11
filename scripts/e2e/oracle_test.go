package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// An oracleRound is one source and its archive, through a number of nights whose events a seed chooses.
type oracleRound struct {
	*site
	model  *oracle.Model
	source *testbed.Graph
	random *rand.Rand

	purges map[int]string                // the ids of the runs that purged, by night
	closed map[oracle.Range]closedExport // as each was last read
}

// TestOracle runs an application by day and coldgraph by night, and requires that each range is the graph that the
// source had. COLDGRAPH_ORACLE_SEED repeats a round of either test. Neo4j may hand out other ids then.
func TestOracle(t *testing.T) {
	seed := oracleSeeds(t, 1)[0]
	runOracle(t, seed, []oracleStep{
		dayStep, copyStep,
		dayStep, purgeStep,
		dayStep, cutLinksStep,
		dayStep, restoreRunStep, copyStep,
		dayStep, purgeStep,
	})
}

func TestOracleOverManyNights(t *testing.T) {
	testbed.SkipUnlessLong(t)
	for _, seed := range oracleSeeds(t, rand.Uint64N(1e9), rand.Uint64N(1e9), rand.Uint64N(1e9)) {
		runOracle(t, seed, randomPlan(seed, 30))
	}
}

func randomPlan(seed uint64, nights int) (plan []oracleStep) {
	random := rand.New(rand.NewPCG(seed, 1))
	for night := range nights {
		for _, step := range []oracleStep{dayStep, nightSteps[random.IntN(len(nightSteps))]} {
			if night > 0 && random.IntN(8) == 0 {
				plan = append(plan, occasionalSteps[random.IntN(len(occasionalSteps))])
			}
			plan = append(plan, step)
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

// runOracle takes the steps of a plan, and then restores all that was purged.
func runOracle(t *testing.T, seed uint64, plan []oracleStep) {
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
		o.requireReusedIDs()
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
	t.Logf("%+v", variant)
	o.model = oracle.New(t, o.source, rand.New(rand.NewPCG(seed, 3)), variant)
	return o
}

// requireReusedIDs fails a round that was too easy, and logs what happened in it.
func (o *oracleRound) requireReusedIDs() {
	statistics := o.model.Statistics
	for _, name := range slices.Sorted(maps.Keys(statistics)) {
		o.t.Logf("%6d %s", statistics[name], name)
	}
	for _, name := range []string{
		oracle.PurgedNodeIDs, oracle.PurgedIDsInOneLabel, oracle.PurgedRelationshipIDs, oracle.DeletedNodeIDs,
	} {
		if statistics[name] == 0 {
			o.t.Errorf("the round had no %s", name)
		}
	}
}
