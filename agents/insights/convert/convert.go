// Package convert turns the settings of the Data Archival agents of Cognizant Insights into a coldgraph.yaml.
//
// Insights has two such agents, each with a config.json. The Neo4jArchival agent, here called the archiver, copies from
// Neo4j to Elasticsearch. The ElasticTransfer agent, here called the transfer agent, serves snapshots.
package convert

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config"
)

// MaxFileSize is the length of the longest File.
const MaxFileSize = 1 << 20

// A File is the config.json of an Insights agent. Its Name appears in notes and errors.
type File struct {
	Name string
	Data []byte
}

// Settings turns the settings of the archiver, the transfer agent, or both, into a coldgraph.yaml that config.Parse
// accepts. The notes say what became of every key. No result holds a secret, and deletion stays off.
//
// The timezone is that of the old agent's host. If it is empty, the key toolsTimeZone gives it.
func Settings(files []File, timezone string) (yaml []byte, notes []string, err error) {
	agents, err := readAgents(files)
	if err != nil {
		return nil, nil, err
	}
	c := &converter{}
	if err := c.convertAgents(agents, timezone); err != nil {
		return nil, nil, err
	}
	for _, file := range agents.archiverFirst() {
		if file.err != nil {
			return nil, nil, file.err
		}
		notes = append(notes, file.allNotes()...)
	}
	yaml, _, err = c.render()
	if err != nil {
		return nil, nil, err
	}
	return yaml, append(notes, c.closingNotes(agents)...), nil
}

// oldAgents has the file of each old agent. One of the two may be nil.
type oldAgents struct {
	archiver *agentFile
	transfer *agentFile
}

func (a oldAgents) archiverFirst() []*agentFile {
	var files []*agentFile
	if a.archiver != nil {
		files = append(files, a.archiver)
	}
	if a.transfer != nil {
		files = append(files, a.transfer)
	}
	return files
}

// readAgents reads the files, and tells by their keys which agent each belongs to.
func readAgents(files []File) (oldAgents, error) {
	var agents oldAgents
	if len(files) == 0 {
		return agents, errors.New("there is nothing to convert; " +
			"name the config.json of the Neo4jArchival agent, the ElasticTransfer agent, or both")
	}
	for _, given := range files {
		file, err := readAgentFile(given)
		if err != nil {
			return agents, err
		}
		var earlier *agentFile // of the same agent
		switch {
		case file.hasAny("neo4j_host_uri", "neo4j_label", "archival_enddate", "timeperiod"):
			earlier = agents.archiver
			agents.archiver = file
		case file.hasAny("dockerHost", "dockerImageName", "es_indexes", "subscribe.dataArchivalQueue"):
			earlier = agents.transfer
			agents.transfer = file
		default:
			return agents, fmt.Errorf("%s has neither neo4j_host_uri nor dockerHost; "+
				"name the config.json of the Neo4jArchival or the ElasticTransfer agent", file.name)
		}
		if earlier != nil {
			return agents, fmt.Errorf("%s and %s are settings of the same kind of agent; convert them one at a time",
				earlier.name, file.name)
		}
	}
	return agents, nil
}

// convertAgents converts every key. The first file to give a setting wins it, so the order here decides that the
// transfer agent's broker is used, and the archiver's value of everything else.
func (c *converter) convertAgents(agents oldAgents, timezone string) error {
	zone, err := c.convertZone(agents, timezone)
	if err != nil {
		return err
	}
	if agents.archiver != nil {
		c.convertLogin(agents.archiver, neo4jLogin)
	}
	for _, file := range agents.archiverFirst() {
		c.convertLogin(file, elasticsearchLogin)
	}
	if agents.archiver != nil {
		c.convertArchiver(agents.archiver, zone)
	}
	if agents.transfer != nil {
		c.convertSnapshots(agents.transfer)
		c.convertBroker(agents.transfer, c.convertTransferMessages)
	}
	if agents.archiver != nil {
		c.convertBroker(agents.archiver, c.convertArchiverMessages)
	}
	return nil
}

// convertZone sets the timezone, from the flag or else from a file, and returns it as coldgraph reads it.
func (c *converter) convertZone(agents oldAgents, flag string) (*time.Location, error) {
	if flag != "" {
		c.settings = append(c.settings, &setting{key: "timezone", value: flag, from: "--timezone", oldKey: "the value"})
	}
	for _, file := range agents.archiverFirst() {
		c.setText(file, "toolsTimeZone", "timezone")
	}
	_, parsed, err := c.render()
	if err != nil {
		return nil, err
	}
	return parsed.Zone(), nil
}

// closingNotes say what the user has yet to do.
func (c *converter) closingNotes(agents oldAgents) []string {
	var notes []string
	if len(c.secretVariables) > 0 {
		notes = append(notes, "Secrets were left out. Set "+strings.Join(c.secretVariables, ", ")+
			"; with _FILE appended, each names a file that holds the value.")
	}
	if agents.archiver != nil {
		notes = append(notes, "Deletion is off. When `coldgraph plan` shows what you expect, "+
			"clear the backlog once with `coldgraph archive --delete --max-delete-percent 100`, "+
			"then set archive.delete: true (or "+config.Variable("archive.delete")+") for the agent.")
	}
	return notes
}
