// Package convert turns the settings of the Data Archival agents of Cognizant Insights into a coldgraph.yaml.
package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/config"
)

// File is the config.json of an Insights agent. Name appears in notes and errors.
type File struct {
	Name string
	Data []byte
}

// Settings turns the settings of the Neo4jArchival agent, the ElasticTransfer agent, or both, into a
// coldgraph.yaml that config.Parse accepts. The notes say what became of every key. No result holds
// a secret, and deletion stays off. A timezone names the zone of the old agent's host; "" takes toolsTimeZone.
func Settings(files []File, timezone string) (yaml []byte, notes []string, err error) {
	archiver, transfer, err := readAgentFiles(files)
	if err != nil {
		return nil, nil, err
	}
	// The first file to give a setting wins it, so the order of these steps decides between the two.
	c := &converter{}
	archiverFirst := slices.DeleteFunc([]*agentFile{archiver, transfer}, func(f *agentFile) bool { return f == nil })
	zone, err := c.convertZone(archiverFirst, timezone)
	if err != nil {
		return nil, nil, err
	}
	if archiver != nil {
		c.convertLogin(archiver, "neo4j", "neo4j_host_uri", "neo4j_user_id", "neo4j_password")
	}
	for _, file := range archiverFirst {
		c.convertLogin(file, "elasticsearch", "elasticsearch_hostname_uri", "elasticsearch_username", "elasticsearch_passwd")
	}
	if archiver != nil {
		c.convertArchiver(archiver, zone)
	}
	if transfer != nil {
		c.convertSnapshots(transfer)
	}
	for _, file := range slices.Backward(archiverFirst) {
		c.convertBroker(file, file == transfer)
	}
	for _, file := range archiverFirst {
		if file.err != nil {
			return nil, nil, file.err
		}
		notes = append(notes, file.allNotes()...)
	}
	if yaml, err = c.render(); err != nil {
		return nil, nil, err
	}
	return yaml, append(notes, c.closingNotes(archiver != nil)...), nil
}

func readAgentFiles(files []File) (archiver, transfer *agentFile, err error) {
	if len(files) == 0 {
		return nil, nil, errors.New("there is nothing to convert; name the config.json of the Neo4jArchival agent, the ElasticTransfer agent, or both")
	}
	for _, given := range files {
		file, err := readAgentFile(given)
		if err != nil {
			return nil, nil, err
		}
		role := &archiver
		switch {
		case file.has("neo4j_host_uri", "neo4j_label", "archival_enddate", "timeperiod"):
		case file.has("dockerHost", "dockerImageName", "es_indexes", "subscribe.dataArchivalQueue"):
			role = &transfer
		default:
			return nil, nil, fmt.Errorf("%s has neither neo4j_host_uri nor dockerHost; name the config.json of the Neo4jArchival or the ElasticTransfer agent", file.name)
		}
		if *role != nil {
			return nil, nil, fmt.Errorf("%s and %s are settings of the same kind of agent; convert them one at a time", (*role).name, file.name)
		}
		*role = file
	}
	return archiver, transfer, nil
}

// convertLogin converts a server's URL, user and password. A login inside the URL moves out of it.
func (c *converter) convertLogin(file *agentFile, section, urlKey, userKey, passwordKey string) {
	url, login := strings.TrimRight(file.text(urlKey), "/"), ""
	if at := strings.LastIndex(url, "@"); at >= 0 {
		scheme, rest, found := strings.Cut(url[:at], "://")
		if !found {
			file.fail(urlKey, "the URL has no scheme; add it")
			return
		}
		url, login = scheme+"://"+url[at+1:], rest
	}
	c.set(file, urlKey, section+".url", url)
	if chosen := c.find(section + ".url"); chosen != nil && chosen.value != url {
		file.noteAll("not used: it is the login of another server", userKey, passwordKey)
		return
	}
	if user, password, _ := strings.Cut(login, ":"); password != "" {
		c.set(file, urlKey, section+".user", user)
		c.setSecret(file, urlKey, section+".password")
	}
	c.set(file, userKey, section+".user", file.text(userKey))
	c.setSecret(file, passwordKey, section+".password")
}

func (c *converter) closingNotes(hasArchiver bool) (notes []string) {
	if len(c.variables) > 0 {
		notes = append(notes, "Secrets were left out. Set "+strings.Join(c.variables, ", ")+"; with _FILE appended, each names a file that holds the value.")
	}
	if hasArchiver {
		notes = append(notes, "Deletion is off. When `coldgraph plan` shows what you expect, clear the backlog once with "+
			"`coldgraph archive --delete --max-delete-percent 100`, then set archive.delete: true (or "+config.Variable("archive.delete")+") for the agent.")
	}
	return notes
}
