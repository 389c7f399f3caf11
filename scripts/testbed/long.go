package testbed

import (
	"os"
	"testing"
)

// Long reports whether tests should run at full size, as they do under `scripts/test long`.
func Long() bool { return os.Getenv("COLDGRAPH_TEST_LONG") == "1" }

// Scale returns long when tests run at full size, and otherwise short.
func Scale(short, long int) int {
	if Long() {
		return long
	}
	return short
}

// SkipUnlessLong skips a scenario that is too slow for every change.
func SkipUnlessLong(t testing.TB) {
	t.Helper()
	if !Long() {
		t.Skip("slow; `scripts/test long` runs it")
	}
}
