package probe

import (
	"strings"
	"testing"
)

func TestKeyCandidates(t *testing.T) {
	unique := []any{"a", "b"}
	got := groupOf(map[string][]any{
		"customerID": unique, "orderID": unique, "shipName": unique, "total": unique,
		"id": {"a", "a"}, "code": {"a"}, "key": {1.5, 2.5},
	}).keyCandidates()
	if want := "orderID customerID"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
