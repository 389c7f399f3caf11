package config

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

var tokenPattern = regexp.MustCompile(`^[!-~]*$`)

// IsOn reports whether people log in with the company's provider.
func (o OIDC) IsOn() bool { return o.Issuer != "" }

// HasTLS reports whether the page's port speaks TLS itself.
func (u UI) HasTLS() bool { return u.TLSCertFile != "" }

// Certificate reads the files of the page's own TLS.
func (u UI) Certificate() (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(u.TLSCertFile, u.TLSKeyFile)
	if err != nil {
		return nil, usererror.Invalid("ui.tls_cert_file", err.Error(),
			"name a PEM file with the certificate and its chain, and in ui.tls_key_file its key without a passphrase")
	}
	return &certificate, nil
}

// SiteURL returns the URL at which people find the page, without a trailing slash.
func (u UI) SiteURL() string {
	if u.PublicURL != "" {
		return u.PublicURL
	}
	host, port, _ := net.SplitHostPort(u.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return u.Scheme() + "://" + net.JoinHostPort(host, port)
}

// Scheme returns what the page's own port speaks: http or https.
func (u UI) Scheme() string {
	if u.HasTLS() {
		return "https"
	}
	return "http"
}

// IsBehindProxy reports whether the public URL shows that a web proxy is in between: it has a path, or another scheme.
func (u UI) IsBehindProxy() bool {
	public, err := url.Parse(u.SiteURL())
	return err == nil && (public.Path != "" || public.Scheme != u.Scheme())
}

// DriverURL returns the URL at which drivers reach the gateway. A web proxy does not pass Bolt on, so behind one that
// is the page's own port.
func (u UI) DriverURL() string {
	site, err := url.Parse(u.SiteURL())
	if u.BoltURL != "" || err != nil {
		return u.BoltURL
	}
	host := site.Hostname()
	port := cmp.Or(site.Port(), map[string]string{"http": "80", "https": "443"}[site.Scheme])
	if u.IsBehindProxy() {
		var listenHost string
		listenHost, port, _ = net.SplitHostPort(u.Listen)
		if IsLoopback(listenHost) {
			host = listenHost
		}
	}
	if u.HasTLS() {
		return "bolt+s://" + net.JoinHostPort(host, port)
	}
	return "bolt://" + net.JoinHostPort(host, port)
}

// DriverPort returns the port of DriverURL.
func (u UI) DriverPort() int {
	const boltsOwn = "7687"
	address, err := url.Parse(u.DriverURL())
	if err != nil {
		return 0
	}
	port, _ := strconv.Atoi(cmp.Or(address.Port(), boltsOwn))
	return port
}

func (u UI) validate(f *faults) {
	f.check("ui.listen", checkListen(u.Listen))
	if u.PublicURL != "" {
		f.check("ui.public_url", checkPublicURL(u.PublicURL))
	}
	if u.BoltURL != "" {
		_, err := driverURL.parseWithoutLogin(u.BoltURL, Names{})
		f.check("ui.bolt_url", err)
	}
	if !tokenPattern.MatchString(string(u.Token)) {
		f.add("ui.token", "the token cannot be sent in a header", "use printable ASCII without spaces")
	}
	if u.TLSCertFile != "" && u.TLSKeyFile == "" {
		f.add("ui.tls_cert_file", "there is no key for this certificate", "set ui.tls_key_file")
	}
	if u.TLSKeyFile != "" && u.TLSCertFile == "" {
		f.add("ui.tls_key_file", "there is no certificate for this key", "set ui.tls_cert_file")
	}
	u.OIDC.validate(f)
}

func (o OIDC) validate(f *faults) {
	hasGroups := len(o.Analysts)+len(o.Admins) > 0
	if !o.IsOn() {
		if o.ClientID != "" || o.ClientSecret != "" || hasGroups {
			f.add("ui.oidc.issuer", "the provider is missing", "write its URL, as in "+issuerURL.example)
		}
		return
	}
	f.check("ui.oidc.issuer", checkIssuer(o.Issuer))
	if o.ClientID == "" {
		f.add("ui.oidc.client_id", "it is missing", "write the id under which the provider knows coldgraph")
	}
	if !hasGroups {
		f.add("ui.oidc.analysts", "no group is named, so nobody could log in", "list groups here or under admins")
	}
	f.check("ui.oidc.analysts", checkNames(o.Analysts...))
	f.check("ui.oidc.admins", checkNames(o.Admins...))
}

func checkIssuer(text string) error {
	issuer, err := issuerURL.parseWithoutLogin(text, Names{})
	switch {
	case err != nil:
		return err
	case issuer.Scheme != "https" && !IsLoopback(issuer.Hostname()):
		return usererror.New("without TLS, anyone on the way could forge a login", "use https://")
	case strings.Contains(issuer.Path, "/.well-known/"):
		return usererror.New("this is the URL of the discovery document", "end it before /.well-known")
	}
	return nil
}
