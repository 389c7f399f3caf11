package e2e

import (
	"path/filepath"
	"testing"
)

// Format 1 wrote this sample in two purges. Between them an equal order line took the id of the first order's line, and
// a cart with the same unique user and the same time took the id of the first cart.
var purgedTwiceSample = filepath.Join("testdata", "format-1-purged-twice.json")

func TestVerifyFindsWhatWasPurgedTwice(t *testing.T) {
	s := newSite(t, "")
	s.loadSample(purgedTwiceSample)
	s.verify(exitFailed, "merged 2")
	s.run(exitFailed, "verify").says("stored as one", "10 Jan 2020 to 10 Mar 2020", "run `coldgraph archive`")
	s.run(exitFailed, "verify", "--accept-loss").says("stored as one")
}
