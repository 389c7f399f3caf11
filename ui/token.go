package ui

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const (
	tokenRecordID = "ui-token"
	// tokenMaxAge is how long a generated token is still accepted after its record was deleted.
	tokenMaxAge = 5 * time.Second
)

// errTokenUnavailable names no cause, since whoever reads it has not logged in.
var errTokenUnavailable = errors.New(
	"the login is kept in Elasticsearch, which is not available; the log of coldgraph says why")

// A tokenRecord keeps the generated token in the archive, so that every process has the same one.
type tokenRecord struct {
	Token string `json:"token"`
}

// token returns the secret that logs a visitor in: ui.token, or else a generated one. While Elasticsearch is down, the
// last token that was read stays valid.
func (s *Site) token(ctx context.Context) (string, error) {
	if s.Settings.Token != "" {
		return string(s.Settings.Token), nil
	}
	token, err := s.tokenCache.get(ctx, tokenMaxAge, s.loadToken)
	if token != "" {
		return token, nil
	}
	return "", err
}

// tokenForVisitor is token with an error that may be shown to anyone.
func (s *Site) tokenForVisitor(ctx context.Context) (string, error) {
	token, err := s.token(ctx)
	if err != nil {
		slog.Warn("nobody can log in until the token can be read", "error", err)
		return "", errTokenUnavailable
	}
	return token, nil
}

// loadToken reads the token from the archive, and generates it if there is none.
func (s *Site) loadToken(ctx context.Context) (string, error) {
	service, err := s.openService(ctx)
	if err != nil {
		return "", err
	}
	var stored tokenRecord
	if _, err := service.Archive.Load(ctx, tokenRecordID, &stored); err != nil {
		return "", err
	}
	if stored.Token != "" {
		return stored.Token, nil
	}
	return generateToken(ctx, service.Archive)
}

// generateToken stores a new token and returns it. If another process was first, it returns that one's token.
func generateToken(ctx context.Context, state archival.State) (string, error) {
	if err := state.Prepare(ctx); err != nil {
		return "", err
	}
	const unlisted = "" // The record is only ever read by its id, so it needs no kind.
	var token string
	err := archival.Update(ctx, state, tokenRecordID, unlisted, func(record *tokenRecord) bool {
		missing := record.Token == ""
		if missing {
			record.Token = rand.Text()
		}
		token = record.Token
		return missing
	})
	return token, err
}
