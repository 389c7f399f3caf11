package job

import (
	"context"
	"net/http"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/guard"
)

func TestAnEndangeredArchiveStopsThePurge(t *testing.T) {
	f := newFixture(t, "batch_size: 5, "+eventRule)
	managed := f.server.BehindGateway(nil)
	f.connect(f.URL, managed.URL)
	attachPolicy := func(index string) {
		managed.Do(http.MethodPut, managed.Prefix+index+"/_settings", `{"index.lifecycle.name": "30-days"}`)
	}
	f.fillChain(30)
	f.copy()
	f.job.Delete = true

	attachPolicy("-receipts")
	planned, err := f.job.Plan(t.Context())
	f.check(err)
	if planned.Refusal() == nil || planned.RefusesCopy() {
		t.Fatalf("the plan's guards are %+v", planned.Guards)
	}
	refused := f.wantRefusal(guard.Indices, managed.Prefix+"-receipts", "30-days")
	equal(t, "the plan's refusal", planned.Refusal().Error(), refused.Error)
	equal(t, "live events", f.liveEvents(), 30)

	// The refused run took the policy off. A run that resumes is refused too.
	stopped := f.interruptPurge()
	attachPolicy("-node-event")
	f.wantRefusal(guard.Indices, "30-days")
	equal(t, "live events", f.liveEvents(), 30-stopped.Nodes.Deleted)

	// So is one during whose copy the policy comes.
	f.job.Archive = actsOnRefresh{Archive: f.job.Archive, act: func() { attachPolicy("-state") }}
	f.wantRefusal(guard.Indices, "30-days")
	equal(t, "live events", f.liveEvents(), 30-stopped.Nodes.Deleted)
}

// actsOnRefresh acts between the stages of a run.
type actsOnRefresh struct {
	archival.Archive
	act func()
}

func (a actsOnRefresh) Refresh(ctx context.Context) error {
	a.act()
	return a.Archive.Refresh(ctx)
}
