package doctor

import (
	"context"
	"net/url"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/ui/auth"
)

// certificateNotice is how long before its end a certificate gets a warning.
const certificateNotice = 14 * 24 * time.Hour

func (e *examiner) webPageArea() area {
	return area{
		name:  "Web page",
		needs: []string{"ui"},
		checks: []check{
			{name: "address", run: e.checkSiteURL},
			{name: "login", run: e.checkCompanyLogin},
			{name: "drivers", run: e.checkDriverURL},
		},
	}
}

func (e *examiner) checkSiteURL(context.Context) findings {
	settings := e.config.UI
	site, _ := url.Parse(settings.SiteURL())
	if settings.HasTLS() {
		return e.checkCertificate(site)
	}
	if site.Scheme == "http" && !config.IsLoopback(site.Hostname()) {
		return warning("%s has no TLS, so logins and data cross the network as they are", site).
			withHint("set ui.tls_cert_file and ui.tls_key_file, or put a proxy with TLS in front")
	}
	return ok("%s", site)
}

func (e *examiner) checkCertificate(site *url.URL) findings {
	certificate, err := e.config.UI.Certificate()
	if err != nil {
		return foundError(Fault, err)
	}
	leaf := certificate.Leaf
	zone := time.UTC
	if e.settings.Sound("timezone") { // Zone panics on a faulty one.
		zone = e.config.Zone()
	}
	end := when.Describe(leaf.NotAfter, zone)
	drivers, _ := url.Parse(e.config.UI.DriverURL())
	switch {
	case time.Until(leaf.NotAfter) < certificateNotice:
		status := faultOrWarning(time.Now().After(leaf.NotAfter))
		return found(status, "the certificate is valid until %s", end).withHint("renew ui.tls_cert_file")
	case leaf.VerifyHostname(drivers.Hostname()) != nil:
		return warning("the certificate is not for %s", drivers.Hostname()).
			withHint("set ui.public_url to a host that it names")
	default:
		return ok("%s, with a certificate until %s", site, end)
	}
}

func (e *examiner) checkCompanyLogin(ctx context.Context) findings {
	settings := e.config.UI
	if !settings.OIDC.IsOn() {
		return ok("the token alone")
	}
	provider, err := auth.NewProvider(settings)
	if err == nil {
		err = provider.Check(ctx)
	}
	switch {
	case err != nil:
		return foundError(Fault, err)
	case len(e.config.Snapshots.Ports) > 0:
		return warning("snapshots publish ports, on which no company login is asked and no query is logged").
			withHint("set snapshots.ports to none")
	default:
		return ok("%s answers; it must allow the redirect to %s", settings.OIDC.Issuer,
			settings.SiteURL()+auth.CallbackPath)
	}
}

// checkDriverURL checks that drivers are sent somewhere that they can reach, and as safely as browsers.
func (e *examiner) checkDriverURL(context.Context) findings {
	settings := e.config.UI
	if settings.BoltURL == "" && settings.IsBehindProxy() && !settings.HasTLS() {
		address := settings.DriverURL()
		return warning("a web proxy does not pass Bolt on, so drivers are sent to %s, without TLS", address).
			withHint("have the proxy forward a TCP port to ui.listen, and name that in ui.bolt_url")
	}
	return ok("%s", settings.DriverURL())
}
