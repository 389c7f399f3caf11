package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/cache"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// CallbackPath is the route to which the provider sends people back.
const CallbackPath = "/login/callback"

const (
	providerTimeout = 10 * time.Second
	discoveryMaxAge = time.Hour
)

// A Provider is the company's OpenID Connect provider. It is first asked when someone logs in, so that the site can
// start while it is down.
type Provider struct {
	settings    config.OIDC
	redirectURL string
	client      *http.Client
	discovered  cache.Cache[*oidc.Provider]
}

// NewProvider takes settings that have an issuer.
func NewProvider(settings config.UI) (*Provider, error) {
	authorities, err := config.Authorities("ui.oidc.ca_file", settings.OIDC.CAFile)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: authorities}
	return &Provider{
		settings:    settings.OIDC,
		redirectURL: settings.SiteURL() + CallbackPath,
		client:      &http.Client{Transport: transport, Timeout: providerTimeout},
	}, nil
}

// An Attempt holds the secrets of one login, which the browser keeps while it is at the provider.
type Attempt struct {
	State    string // ties the provider's answer to this browser
	Nonce    string // ties the ID token to this attempt
	Verifier string // of PKCE
}

// Begin returns a new attempt, and the URL at the provider to which the browser goes.
func (p *Provider) Begin(ctx context.Context) (Attempt, string, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return Attempt{}, "", err
	}
	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	options := []oauth2.AuthCodeOption{oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)}
	return attempt, p.clientOf(provider).AuthCodeURL(attempt.State, options...), nil
}

// Finish trades the code that the provider has sent back for who has logged in. That person may have no role.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, code string) (Identity, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := p.clientOf(provider).Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Identity{}, fmt.Errorf("redeem the code (%w); check ui.oidc.client_id and ui.oidc.client_secret", err)
	}
	signed, _ := tokens.Extra("id_token").(string)
	idToken, err := provider.Verifier(&oidc.Config{ClientID: p.settings.ClientID}).Verify(ctx, signed)
	if err != nil {
		return Identity{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if !sameSecret(idToken.Nonce, attempt.Nonce) || idToken.Subject == "" {
		return Identity{}, errors.New("the ID token belongs to another login, or names nobody")
	}

	var claimed claims
	if err := idToken.Claims(&claimed); err != nil {
		return Identity{}, fmt.Errorf("read the ID token: %w", err)
	}
	if claimed.find(p.settings.GroupsClaim) == nil && provider.UserInfoEndpoint() != "" {
		// Some providers leave the groups out of the ID token. If this fails too, the person just has none.
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err == nil && info.Subject == idToken.Subject {
			_ = info.Claims(&claimed)
		}
	}
	return p.identityOf(idToken.Subject, claimed), nil
}

func (p *Provider) identityOf(subject string, claimed claims) Identity {
	withRole := slices.Concat(p.settings.Analysts, p.settings.Admins)
	givesNoRole := func(group string) bool { return !hasGroup(withRole, group) }
	return Identity{
		Name:   cmp.Or(claimed.text("preferred_username"), claimed.text("email"), subject),
		Issuer: p.settings.Issuer,
		ID:     subject,
		Groups: slices.DeleteFunc(claimed.texts(p.settings.GroupsClaim), givesNoRole),
	}
}

// Check asks the provider for its discovery document.
func (p *Provider) Check(ctx context.Context) error {
	_, err := p.discover(ctx)
	return err
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	provider, err := p.discovered.Get(ctx, "", discoveryMaxAge, func(ctx context.Context) (*oidc.Provider, error) {
		return oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.settings.Issuer)
	})
	if provider == nil {
		return nil, usererror.New(fmt.Sprintf("cannot use the provider at %s (%.300v)", p.settings.Issuer, err),
			"check ui.oidc.issuer, and ui.oidc.ca_file if a private authority has signed its certificate")
	}
	return provider, nil
}

func (p *Provider) clientOf(provider *oidc.Provider) *oauth2.Config {
	endpoint := provider.Endpoint()
	if p.settings.ClientSecret == "" {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return &oauth2.Config{
		ClientID:     p.settings.ClientID,
		ClientSecret: string(p.settings.ClientSecret),
		Endpoint:     endpoint,
		RedirectURL:  p.redirectURL,
		Scopes:       p.scopes(provider),
	}
}

// scopes asks for "groups" only where that is offered. Some providers need it, and others refuse it as unknown.
func (p *Provider) scopes(provider *oidc.Provider) []string {
	scopes := slices.Clone(p.settings.Scopes)
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
		var offered claims
		if provider.Claims(&offered) == nil && slices.Contains(offered.texts("scopes_supported"), "groups") {
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = slices.Insert(scopes, 0, oidc.ScopeOpenID)
	}
	return scopes
}
