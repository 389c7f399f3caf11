package config

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A urlKind says how the URL of one kind of server is written.
type urlKind struct {
	schemes []string
	example string
}

var (
	neo4jURL = urlKind{
		schemes: []string{"bolt", "bolt+s", "bolt+ssc", "bolt+unix", "neo4j", "neo4j+s", "neo4j+ssc"},
		example: "bolt://localhost:7687",
	}
	elasticsearchURL = urlKind{
		schemes: []string{"http", "https"},
		example: "http://localhost:9200",
	}
	dockerURL = urlKind{
		schemes: []string{"unix", "tcp", "ssh"},
		example: "tcp://host:2376, ssh://user@host or unix:///var/run/docker.sock",
	}
	publicURL = urlKind{
		schemes: []string{"http", "https"},
		example: "https://example.com/coldgraph",
	}
	driverURL = urlKind{
		schemes: []string{"bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc"},
		example: "bolt+s://tools.example.com:7687",
	}
	issuerURL = urlKind{
		schemes: []string{"http", "https"},
		example: "https://login.example.com/realms/company",
	}
	brokerURL = urlKind{
		schemes: []string{"amqp", "amqps"},
		example: "amqp://user:password@host:5672/vhost, " +
			"with %23 for #, %2F for /, %3F for ? and %25 for % in the password",
	}
)

// parse never repeats the text in an error, because it may hold a password.
func (k urlKind) parse(text string) (*url.URL, error) {
	hint := "write it as in " + k.example
	parsed, err := url.Parse(text)
	if err != nil || !strings.Contains(text, "://") || parsed.Fragment != "" {
		return nil, usererror.New("this is not a URL", hint)
	}
	if !slices.Contains(k.schemes, parsed.Scheme) {
		return nil, usererror.New("the URL's scheme is not one of "+strings.Join(k.schemes, ", "), hint)
	}
	if !namesOneServer(parsed) {
		return nil, usererror.New("the URL does not name one server", hint)
	}
	if parsed.Port() != "" {
		port, ok := parsePort(parsed.Port())
		if !ok || port == 0 {
			return nil, usererror.New(fmt.Sprintf("the URL's port is not from 1 to %d", highestPort), hint)
		}
	}
	return parsed, nil
}

// parseWithoutLogin also refuses a login in the URL, where it would reach logs and messages. flags is the zero value
// for a server of the settings file.
func (k urlKind) parseWithoutLogin(text string, flags Names) (*url.URL, error) {
	if !strings.Contains(text, "@") {
		return k.parse(text)
	}
	login := "the settings for user and password"
	if flags != (Names{}) {
		login = flags.User + " and " + flags.Password
	}
	return nil, usererror.New("the URL holds a login", "remove it, and use "+login)
}

func namesOneServer(parsed *url.URL) bool {
	if strings.HasSuffix(parsed.Scheme, "unix") {
		return parsed.Path != ""
	}
	return parsed.Hostname() != "" && !strings.Contains(parsed.Host, ",")
}

func checkBrokerURL(text string) error {
	parsed, err := brokerURL.parse(text)
	if err != nil {
		return err
	}
	if strings.Contains(parsed.EscapedPath()+parsed.RawQuery, "@") {
		return usererror.New("a sign in the password ends the host early", "write the URL as in "+brokerURL.example)
	}
	return nil
}

// checkDockerURL allows no login but the user of ssh.
func checkDockerURL(text string) error {
	parsed, err := dockerURL.parse(text)
	if err != nil {
		return err
	}
	_, hasPassword := parsed.User.Password()
	if hasPassword || (parsed.User != nil && parsed.Scheme != "ssh") {
		return usererror.New("the URL holds a login", "remove it, and log in with a certificate or an ssh key")
	}
	return nil
}

func checkPublicURL(text string) error {
	parsed, err := publicURL.parseWithoutLogin(text, Names{})
	if err != nil {
		return err
	}
	if parsed.RawQuery != "" {
		return usererror.New("the URL has a query", "end it with the path")
	}
	return nil
}

// trimURLs gives every URL one spelling.
func (c *Config) trimURLs() {
	c.Neo4j.URL = trimURL(c.Neo4j.URL)
	for i, text := range c.Elasticsearch.URL {
		c.Elasticsearch.URL[i] = trimURL(text)
	}
	c.Snapshots.DockerHost = trimURL(c.Snapshots.DockerHost)
	c.AMQP.URL = Secret(trimURL(string(c.AMQP.URL)))
	c.UI.PublicURL = trimURL(c.UI.PublicURL)
	c.UI.BoltURL = trimURL(c.UI.BoltURL)
}

// trimURL drops the slashes at the end of a URL, unless they belong to its scheme.
func trimURL(text string) string {
	if strings.HasSuffix(text, "://") {
		return text
	}
	return strings.TrimRight(text, "/")
}

func checkListen(address string) error {
	host, port, err := net.SplitHostPort(address)
	_, isPort := parsePort(port)
	if err == nil && isPort && (host == "" || isHost(host)) {
		return nil
	}
	cause := fmt.Sprintf("%.60q is not an address to listen on", address)
	return usererror.New(cause, "write host and port, as in 127.0.0.1:8080")
}

// parsePort reads a number from 0 to highestPort.
func parsePort(text string) (int, bool) {
	port, err := strconv.ParseUint(text, 10, 16)
	return int(port), err == nil
}

var hostNamePattern = regexp.MustCompile(`^\w[\w.-]*$`)

func isHost(text string) bool { return isIP(text) || hostNamePattern.MatchString(text) }

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// IsLoopback reports whether a host's name or address means this machine alone.
func IsLoopback(host string) bool {
	if strings.EqualFold(host, "localhost") {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}
