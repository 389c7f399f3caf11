package config

import (
	"crypto/x509"
	"os"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Authorities reads the certificates in a PEM file, which the given setting names. Without a file it returns nil, which
// a TLS client takes for the system's own authorities.
func Authorities(setting, file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil //nolint:nilnil // nil is the pool that means the system's
	}
	text, err := os.ReadFile(file) //nolint:gosec // the user names the file
	if err != nil {
		return nil, usererror.Invalid(setting, err.Error(), "name a PEM file that can be read")
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		const hint = "name a PEM file with BEGIN CERTIFICATE in it"
		return nil, usererror.Invalid(setting, file+" holds no certificate", hint)
	}
	return pool, nil
}
