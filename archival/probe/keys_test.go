package probe

import (
	"strings"
	"testing"
)

func TestKeyCandidates(t *testing.T) {
	unique := []any{"a", "b"}
	group := groupOf(map[string][]any{
		"customerID": unique, "orderID": unique, "shipName": unique, "total": unique,
		"id": {"a", "a"}, "code": {"a"}, "key": {1.5, 2.5},
		"urn": unique, "email": unique, "title": {"a b", "c d"}, "rank": {int64(1), int64(2)}, "passwordHash": unique,
		"at": {"2020-01-01", "2020-01-02"},
	})
	group.Secrets = group.findSecrets()
	got := group.keyCandidates()
	if want := "orderID customerID email urn"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
