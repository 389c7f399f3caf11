package testbed

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// An Authority is a private certificate authority.
type Authority struct {
	File string // its certificate, as PEM
	Pool *x509.CertPool

	t    testing.TB
	root tls.Certificate
}

// A KeyPair is a certificate and its private key, for a server or a client.
type KeyPair struct {
	tls.Certificate
	Dir string // holds ca.pem, cert.pem and key.pem
}

// NewAuthority returns an authority that nobody trusts yet.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	a := &Authority{File: filepath.Join(t.TempDir(), "ca.pem"), Pool: x509.NewCertPool(), t: t}
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	a.root = a.sign(template, 24*time.Hour)
	a.Pool.AddCert(a.root.Leaf)
	a.writePEM(a.File, "CERTIFICATE", a.root.Leaf.Raw)
	return a
}

// Issue signs a certificate for 127.0.0.1, and for no name. With a negative life, it has expired.
func (a *Authority) Issue(life time.Duration) KeyPair {
	a.t.Helper()
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	pair := KeyPair{Certificate: a.sign(template, life), Dir: a.t.TempDir()}
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	check(a.t, "encode a key", err)
	a.writePEM(filepath.Join(pair.Dir, "ca.pem"), "CERTIFICATE", a.root.Leaf.Raw)
	a.writePEM(filepath.Join(pair.Dir, "cert.pem"), "CERTIFICATE", pair.Leaf.Raw)
	a.writePEM(filepath.Join(pair.Dir, "key.pem"), "PRIVATE KEY", key)
	return pair
}

// sign makes a key and a certificate that the root signs. The first certificate is the root, and signs itself.
func (a *Authority) sign(template *x509.Certificate, life time.Duration) tls.Certificate {
	a.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(a.t, "generate a key", err)
	template.Subject = pkix.Name{CommonName: randomName()}
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	template.NotAfter = time.Now().Add(life)
	parent, signer := a.root.Leaf, a.root.PrivateKey
	if parent == nil {
		parent, signer = template, key
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	check(a.t, "sign a certificate", err)
	leaf, err := x509.ParseCertificate(encoded)
	check(a.t, "read a certificate", err)
	return tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key, Leaf: leaf}
}

// writePEM lets all read the file, since a server in a container runs as another user.
func (a *Authority) writePEM(file, kind string, content []byte) {
	a.t.Helper()
	encoded := pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content})
	check(a.t, "write "+file, os.WriteFile(file, encoded, 0o600))
	check(a.t, "share "+file, os.Chmod(file, 0o644))
}
