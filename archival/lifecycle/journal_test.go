package lifecycle

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAJournalThatNoRequestCanCarryIsRefused(t *testing.T) {
	testbed.SkipUnlessLong(t)
	random := rand.New(rand.NewPCG(1, 2))
	planned := newChange()
	addImported := func(count int) {
		for range count {
			planned.Versions.Nodes.Add(format.Ref{ID: random.Int64() >> 1, Run: 1, Revision: 1})
		}
	}
	addImported(8_000_000)
	if _, err := journalOf(planned); err != nil {
		t.Errorf("8 million documents: %v", err)
	}
	addImported(1_000_000)
	if _, err := journalOf(planned); err == nil || !strings.Contains(err.Error(), "in steps") {
		t.Errorf("9 million documents: %v", err)
	}
}
