package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// commandTimeout is longer than any wait of coldgraph's that the soak can cause.
const commandTimeout = 4 * time.Minute

// A soak is one round: a new graph and archive, and a sequence of steps that a seed chooses.
type soak struct {
	*site
	model
	soakVariant
	source     *testbed.Graph
	repository *testbed.Repository // nil without backups
	random     *rand.Rand
	long       bool

	disk    string // the folder that holds --out and work_dir
	mounted bool   // whether disk is a small file system of its own

	interceptor   interceptor
	faultInjected bool                                    // in the current step
	messages      map[soakCommand]map[testbed.Message]int // how many of each kind a command sent last time

	// The archive, as last observed.
	newest    map[string]storedVersion // by uuid
	receipts  []storedReceipt
	documents map[entityState]int
	nodeUUIDs map[string]string // by the archive's name for them; it keeps those that a removal has taken

	began      time.Time
	statistics map[string]int // logged at the end of the test
}

// A soakVariant is what the last three bits of a round's seed choose.
type soakVariant struct {
	hasKeys     bool // whether the uuid is a key; nodes without one are known by their distinctive properties
	hasBackups  bool
	wasReleased bool // the released program has begun the archive, in format 1
}

func variantOf(seed uint64) soakVariant {
	return soakVariant{hasKeys: seed&1 != 0, hasBackups: seed&2 == 0, wasReleased: seed&4 == 0}
}

// TestSoak drives the binary through random application writes, commands and faults, and checks the source and the
// archive against a model after each. A seed fixes the choices, though not the servers' timing.
//
//	COLDGRAPH_SOAK_SEED      the first round's seed; each later round takes the next
//	COLDGRAPH_SOAK_DURATION  such as 12m: rounds go on for that long. Without it there is one round, which has each
//	                         quick fault once
//	COLDGRAPH_SOAK_RESTART   1 says that nothing else uses the servers, and adds their restarts and snapshots
func TestSoak(t *testing.T) {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv("COLDGRAPH_SOAK_DURATION"), "0"))
	if err != nil {
		t.Fatalf("COLDGRAPH_SOAK_DURATION: %v", err)
	}
	long := duration > 0
	if !long {
		testbed.SkipUnlessLong(t)
	}
	firstSeed := firstSoakSeed(t, long)
	testbed.Binary(t)
	statistics := map[string]int{}
	began := time.Now()
	for seed := firstSeed; ; seed++ {
		passed := t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := newSoak(t, seed, long, statistics)
			for _, fault := range s.faultsOfRound() {
				if long && time.Since(began) > duration {
					break
				}
				s.runUntilInjected(fault)
			}
		})
		statistics["rounds"]++
		if !passed || time.Since(began) >= duration {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(statistics)) {
		t.Logf("%6d %s", statistics[name], name)
	}
}

// firstSoakSeed is the one that was given, or else random for a long soak and 1 for a short one.
func firstSoakSeed(t *testing.T, long bool) uint64 {
	if given := os.Getenv("COLDGRAPH_SOAK_SEED"); given != "" {
		seed, err := strconv.ParseUint(given, 10, 64)
		if err != nil {
			t.Fatalf("COLDGRAPH_SOAK_SEED: %v", err)
		}
		return seed
	}
	if long {
		return rand.Uint64N(1e9)
	}
	return 1
}

// newSoak fills a graph, and runs the main commands once without a fault, to learn how many messages each sends.
func newSoak(t *testing.T, seed uint64, long bool, statistics map[string]int) *soak {
	variant := variantOf(seed)
	s := &soak{
		site:        newSite(t, soakSettings(variant.hasKeys)),
		model:       model{entities: map[string]*modelEntity{}, written: map[entityState]bool{}},
		soakVariant: variant,
		random:      rand.New(rand.NewPCG(seed, 0)),
		long:        long,
		messages:    map[soakCommand]map[testbed.Message]int{},
		nodeUUIDs:   map[string]string{},
		began:       time.Now(),
		statistics:  statistics,
	}
	s.logf("%+v", variant)
	s.switchSource(testbed.StartNeo4j(t, nil))
	searchURL := testbed.SearchFaultProxy(t, s.archive.WithoutRetentionLeases(), 10, s.interceptor.pickFault)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", searchURL)
	t.Cleanup(func() { s.interceptor.disarm() })
	s.mountDisk()
	if !s.hasKeys {
		statistics["rounds without keys"]++
	} else if s.random.IntN(2) == 0 {
		s.source.Run("CREATE CONSTRAINT FOR (o:Order) REQUIRE o.uuid IS UNIQUE")
	}
	s.runApplication()
	if s.wasReleased {
		s.runReleasedNights()
	}
	if long {
		s.enableSnapshots(1)
	}
	if s.hasBackups {
		statistics["rounds with backups"]++
		s.repository = s.useRepository()
	}
	if s.wasReleased {
		s.runStep(soakUpgrade, new(pick(s, upgradeFaults...)))
	}
	s.runApplication()
	for _, command := range []soakCommand{soakCopy, soakPurge, soakExport, soakRestore} {
		s.runStep(command, nil)
	}
	return s
}

// switchSource makes a server the source. Commands reach it through the interceptor.
func (s *soak) switchSource(source *testbed.Graph) {
	s.source = s.useSource(source)
	s.setEnv("COLDGRAPH_NEO4J_URL", testbed.BoltFaultProxy(s.t, source.URL, s.interceptor.pickFault))
}

// runUntilInjected runs steps until the fault has been injected into one. A step may end before it sends the message
// that the fault waits for.
func (s *soak) runUntilInjected(fault soakFault) {
	for range 4 {
		s.runApplication()
		command := pick(s, fault.commands...)
		needsPurgedData := command != soakCopy && command != soakPurge
		if needsPurgedData && len(s.purgedIn(allYears)) < 30 {
			s.runStep(soakPurge, nil)
		} else if s.long && s.random.IntN(3) == 0 {
			s.runStep(pick(s, soakCopy, soakCopy, soakExport), nil)
			s.runApplication()
		}
		injected := s.runStep(command, &fault)
		if injected {
			return
		}
	}
	s.statistics["faults that missed"]++
}

func pick[T any](s *soak, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *soak) logf(format string, args ...any) {
	s.t.Helper()
	s.t.Logf("%6.1fs %s", time.Since(s.began).Seconds(), strings.TrimSpace(fmt.Sprintf(format, args...)))
}

// await returns once the process has ended.
func (s *soak) await(p *process) *process {
	select {
	case <-p.ended:
	case <-time.After(commandTimeout):
		s.failAsHung(p)
	}
	return p
}

func (s *soak) failAsHung(p *process) {
	_ = p.Process.Signal(syscall.SIGQUIT) // prints where it waits
	p.wait()
	s.t.Fatalf("coldgraph %v hangs:\n%s", p.Args[1:], &p.stderr)
}
