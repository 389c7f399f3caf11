package probe

import (
	"strings"
	"testing"
)

func TestWhatLooksLikeASecret(t *testing.T) {
	const opaque = "0f8fad5bd9cb469fa16570867728950e"
	for _, c := range []struct {
		property string // as Label.property
		value    any
		isSecret bool
	}{
		{"User.passwordHash", "x", true},
		{"User.API_KEY", "x", true},
		{"User.refresh_token", strings.Repeat("x", 999), true},
		{"User.recoveryCodes", []any{"a", "b"}, true},
		{"User.p", "$argon2id$v=19$m=65536", true},
		{"Source.url", "postgres://app:made-up@db.example/app", true},
		{"Source.jdbc", "jdbc:postgresql://db/x?user=etl&password=made-up", true},
		{"Device.wifi_pass", "x", true},
		{"Trip.compass", "x", false},
		{"Article.text", "It asks for a password: enter yours", false},
		{"ApiKey.value", opaque, true},
		{"Login.token", opaque, true},
		{"Word.token", "running", false},
		{"Account.token_type", "bearer", false},
		{"Chunk.tokens", int64(512), false},
		{"User.passwordChangedAt", "2020-01-01", false},
		{"File.hash", opaque, false},
		{"Source.url", "https://example.org:8080/a@b", false},
	} {
		label, property, _ := strings.Cut(c.property, ".")
		if got := secretTest(label, property)(shrink(c.value)); got != c.isSecret {
			t.Errorf("%s %.20v: got %t", c.property, c.value, got)
		}
	}
}
