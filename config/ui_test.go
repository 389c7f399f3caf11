package config

import (
	"strings"
	"testing"
)

func TestTheCompanyLoginSwitchesPortsOff(t *testing.T) {
	const oidc = "ui: {oidc: {issuer: 'https://login.example.com', client_id: coldgraph, analysts: [sales]}}\n"
	exampleSnapshots := exampleFile[strings.Index(exampleFile, "snapshots:"):strings.Index(exampleFile, "amqp:")]
	for text, pairs := range map[string]int{
		"":                                     5,
		"snapshots: {ports: None}":             0,
		oidc:                                   0,
		oidc + exampleSnapshots:                0,
		oidc + "snapshots: {ports: 7575-7578}": 2,
	} {
		if got := len(mustParse(t, text).Snapshots.Ports); got != pairs {
			t.Errorf("%q has %d pairs of ports, want %d", text, got, pairs)
		}
	}
}

func TestWhereDriversAreSent(t *testing.T) {
	const ownTLS = "tls_cert_file: cert.pem, tls_key_file: key.pem, "
	for settings, want := range map[string]string{
		"":                                    "bolt://localhost:8080",
		"public_url: 'http://localhost:9090'": "bolt://localhost:9090",
		ownTLS + "public_url: 'https://graphs.example'":                 "bolt+s://graphs.example:443",
		ownTLS + "public_url: 'https://tools.example/graphs'":           "bolt+s://tools.example:8080",
		"public_url: 'https://tools.example', bolt_url: 'bolt+s://h:1'": "bolt+s://h:1",
	} {
		if got := mustParse(t, "ui: {listen: ':8080', "+settings+"}").UI.DriverURL(); got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}
