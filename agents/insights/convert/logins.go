package convert

import "strings"

// loginKeys names the old keys that say how to reach a server, and the section of coldgraph.yaml that they become.
type loginKeys struct {
	section  string
	url      string
	user     string
	password string
}

var (
	neo4jLogin = loginKeys{
		section:  "neo4j",
		url:      "neo4j_host_uri",
		user:     "neo4j_user_id",
		password: "neo4j_password",
	}
	elasticsearchLogin = loginKeys{
		section:  "elasticsearch",
		url:      "elasticsearch_hostname_uri",
		user:     "elasticsearch_username",
		password: "elasticsearch_passwd",
	}
)

// convertLogin converts a server's URL, user and password. A login inside the URL moves out of it.
func (c *converter) convertLogin(file *agentFile, old loginKeys) {
	urlKey := old.section + ".url"
	userKey := old.section + ".user"
	passwordKey := old.section + ".password"

	url, login, ok := cutLogin(strings.TrimRight(file.text(old.url), "/"))
	if !ok {
		file.fail(old.url, "the URL has no scheme; add it")
		return
	}
	c.set(file, old.url, urlKey, url)
	if chosen := c.find(urlKey); chosen != nil && chosen.value != url {
		file.noteAll("not used: it is the login of another server", old.user, old.password)
		return
	}
	if user, password, _ := strings.Cut(login, ":"); password != "" {
		c.set(file, old.url, userKey, user)
		c.setSecret(file, old.url, passwordKey)
	}
	c.setText(file, old.user, userKey)
	c.setSecret(file, old.password, passwordKey)
}

// cutLogin takes "user:password" out of a URL. It does not parse the URL, because the password may hold any character.
// It fails if a login has no scheme before it.
func cutLogin(url string) (withoutLogin, login string, ok bool) {
	at := strings.LastIndex(url, "@")
	if at < 0 {
		return url, "", true
	}
	scheme, login, hasScheme := strings.Cut(url[:at], "://")
	if !hasScheme {
		return "", "", false
	}
	return scheme + "://" + url[at+1:], login, true
}
