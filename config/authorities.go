package config

import (
	"crypto/x509"
	"os"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Authorities reads the certificates that the setting key names. Without a file it returns nil, which a TLS client
// takes for the system's own.
func Authorities(key, file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil //nolint:nilnil // nil is the pool that means the system's
	}
	text, err := os.ReadFile(file) //nolint:gosec // the user names the file
	if err != nil {
		return nil, &usererror.Error{Invalid: true, Setting: key, Cause: err.Error(), Hint: "name a PEM file that can be read"}
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, &usererror.Error{Invalid: true, Setting: key, Cause: file + " holds no certificate", Hint: "name a PEM file with BEGIN CERTIFICATE in it"}
	}
	return pool, nil
}
