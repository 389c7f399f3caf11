package config

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"url", "user", "orderDate", "older_than", "id"}
	for word, want := range map[string]string{
		"uri":        "url",
		"usre":       "user",
		"ORDER_DATE": "orderDate",
		"olderthan":  "older_than",
		"Id":         "id",
		"shipped":    "",
		"x":          "",
		"":           "",
	} {
		if got, ok := Nearest(word, candidates); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %t; want %q", word, got, ok, want)
		}
	}
}
