package testbed

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/coldgraph/coldgraph/config"
)

// The groups to which the settings of both providers give a role.
const (
	AnalystsGroup = "graph-analysts"
	AdminsGroup   = "graph-admins"
)

// KeycloakPassword is that of every account.
const KeycloakPassword = "a-password-for-tests"

// companyStartTimeout allows for a download.
const companyStartTimeout = 10 * time.Minute

// A MockProvider is an OpenID Connect provider in this process. It shows no form.
type MockProvider struct {
	*mockoidc.MockOIDC
	Settings config.OIDC
}

// NewMockProvider starts a provider, which is stopped when the test ends.
func NewMockProvider(t testing.TB) *MockProvider {
	t.Helper()
	server, err := mockoidc.Run()
	check(t, "start the provider", err)
	t.Cleanup(func() { _ = server.Shutdown() })
	settings := oidcSettings(server.Issuer(), server.ClientID, server.ClientSecret)
	return &MockProvider{MockOIDC: server, Settings: settings}
}

// Expect says who logs in next.
func (p *MockProvider) Expect(name string, groups ...string) {
	p.QueueUser(&mockoidc.MockUser{Subject: "id-of-" + name, PreferredUsername: name, Groups: groups})
}

func oidcSettings(issuer, clientID, clientSecret string) config.OIDC {
	settings := config.Default().UI.OIDC
	settings.Issuer = issuer
	settings.ClientID = clientID
	settings.ClientSecret = config.Secret(clientSecret)
	settings.Analysts = []string{AnalystsGroup}
	settings.Admins = []string{AdminsGroup}
	return settings
}

// Keycloak starts a real provider that demands PKCE. It has the accounts "analyst", "admin" and "outsider".
func Keycloak(t testing.TB, redirectURL string) config.OIDC {
	t.Helper()
	type object = map[string]any
	account := func(name string, groups ...string) object {
		return object{
			"username": name, "enabled": true, "groups": append([]string{}, groups...),
			"email": name + "@example.com", "firstName": name, "lastName": name,
			"credentials": []object{{"type": "password", "value": KeycloakPassword}},
		}
	}
	port := reservePorts(t, 1)
	settings := oidcSettings("http://"+loopback(port)+"/realms/company", "coldgraph", randomName())
	realm, err := json.Marshal(object{
		"realm": "company", "enabled": true,
		"groups": []object{{"name": AnalystsGroup}, {"name": AdminsGroup}},
		"users":  []object{account("analyst", AnalystsGroup), account("admin", AdminsGroup), account("outsider")},
		"clients": []object{{
			"clientId": settings.ClientID, "secret": string(settings.ClientSecret),
			"redirectUris": []string{redirectURL},
			"attributes":   object{"pkce.code.challenge.method": "S256"},
			"protocolMappers": []object{{
				"name": "groups", "protocol": "openid-connect", "protocolMapper": "oidc-group-membership-mapper",
				"config": object{"claim.name": "groups", "full.path": "true", "id.token.claim": "true"},
			}},
		}},
	})
	check(t, "encode the realm", err)
	dir := t.TempDir()
	check(t, "write the realm", os.WriteFile(filepath.Join(dir, "realm.json"), realm, 0o600))
	isUp := func() bool {
		response, err := http.Get(settings.Issuer + "/.well-known/openid-configuration")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	startCompanyServer(t, isUp, "keycloak", dir, fmt.Sprint(port))
	return settings
}

// Nginx starts a real proxy with TLS at an address. Its server has the given locations.
func Nginx(t testing.TB, address string, keys KeyPair, locations string) {
	t.Helper()
	const settings = `pid nginx.pid; events {}
		http {
			access_log off;
			client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
			uwsgi_temp_path temp; scgi_temp_path temp;
			server { listen %s ssl; ssl_certificate %[2]s/cert.pem; ssl_certificate_key %[2]s/key.pem; %s }
		}`
	dir := t.TempDir()
	text := fmt.Sprintf(settings, address, keys.Dir, locations)
	check(t, "write nginx's settings", os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(text), 0o600))
	isUp := func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
	startCompanyServer(t, isUp, "nginx", dir)
}

// Python runs a program that may use Neo4j's driver, and returns what it prints. It trusts the given authority.
func Python(t testing.TB, program string, authority *Authority) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), companyScript(), "python", "-c", program)
	command.Env = append(os.Environ(), "SSL_CERT_FILE="+authority.File)
	command.Stderr = t.Output()
	printed, err := command.Output()
	check(t, "run Python", err)
	return strings.TrimSpace(string(printed))
}

func companyScript() string { return filepath.Join(repositoryRoot(), "scripts", "testbed", "company") }

// startCompanyServer waits until a server is up, and ends it with its children when the test ends.
func startCompanyServer(t testing.TB, isUp func() bool, args ...string) {
	t.Helper()
	server := exec.Command(companyScript(), args...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	server.Stdout = t.Output()
	server.Stderr = server.Stdout
	check(t, "start "+args[0], server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		<-ended
	})
	for deadline := time.After(companyStartTimeout); !isUp(); {
		select {
		case <-ended:
			t.Fatalf("%s has ended", args[0])
		case <-deadline:
			t.Fatalf("%s does not answer", args[0])
		case <-time.After(200 * time.Millisecond):
		}
	}
}
