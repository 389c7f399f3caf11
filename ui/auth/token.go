package auth

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const (
	secretRecordID = "ui-token"
	// secretMaxAge is how long a generated token is still accepted after its record was deleted.
	secretMaxAge = 5 * time.Second
)

// unlisted is the kind of a record that is only ever read by its id.
const unlisted = ""

// A secretRecord keeps the generated secret in the archive, so that every process has the same one.
type secretRecord struct {
	Secret string `json:"token"`
}

// Token returns the secret that logs an admin in: ui.token, or else the generated one.
func (a *Authority) Token(ctx context.Context) (string, error) {
	if a.Settings.Token != "" {
		return string(a.Settings.Token), nil
	}
	return a.generatedSecret(ctx)
}

// CheckToken returns the admin that the token stands for, or ErrInvalid.
func (a *Authority) CheckToken(ctx context.Context, given string) (Person, error) {
	token, err := a.Token(ctx)
	if err != nil {
		return Person{}, err
	}
	if !sameSecret(given, token) {
		return Person{}, ErrInvalid
	}
	return tokenHolder(), nil
}

func tokenHolder() Person { return Person{Name: TokenUser, Role: Admin} }

// signingKey signs sessions and tickets. It holds the token, so that a new token ends them all. It holds the generated
// secret too, so that an analyst cannot guess a weak token from a signature.
func (a *Authority) signingKey(ctx context.Context) (string, error) {
	secret, err := a.generatedSecret(ctx)
	return secret + " " + string(a.Settings.Token), err
}

// generatedSecret returns the last one that was read while Elasticsearch is down.
func (a *Authority) generatedSecret(ctx context.Context) (string, error) {
	secret, err := a.secret.Get(ctx, secretRecordID, secretMaxAge, a.loadSecret)
	if secret != "" {
		return secret, nil
	}
	return "", err
}

// loadSecret reads the secret from the archive, and generates it if there is none.
func (a *Authority) loadSecret(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*loadTimeout) // It may have to create the archive's first indices.
	defer cancel()
	archive, err := a.Connect(ctx)
	if err != nil {
		return "", err
	}
	var stored secretRecord
	if _, err := archive.Load(ctx, secretRecordID, &stored); err != nil {
		return "", err
	}
	if stored.Secret != "" {
		return stored.Secret, nil
	}
	return generateSecret(ctx, archive)
}

// generateSecret stores a new secret and returns it. If another process was first, it returns that one's secret.
func generateSecret(ctx context.Context, state archival.State) (string, error) {
	if err := state.Prepare(ctx); err != nil {
		return "", err
	}
	var secret string
	err := archival.Update(ctx, state, secretRecordID, unlisted, func(record *secretRecord) bool {
		missing := record.Secret == ""
		if missing {
			record.Secret = rand.Text()
		}
		secret = record.Secret
		return missing
	})
	return secret, err
}
