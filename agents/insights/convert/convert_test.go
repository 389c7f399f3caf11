package convert_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/agents/insights/convert"
	"github.com/coldgraph/coldgraph/config"
)

type oldKeys = map[string]any

func oldFile(name string, base, changes oldKeys) convert.File {
	maps.Copy(base, changes)
	data, err := json.Marshal(base)
	if err != nil {
		panic(err)
	}
	return convert.File{Name: name, Data: data}
}

func oldArchiver(changes oldKeys) convert.File {
	return oldFile("a.json", oldKeys{
		"agentId": "archiver_1", "toolsTimeZone": "Asia/Kolkata", "runSchedule": 45, "neo4j_label": "SONAR,GIT, SONAR",
		"neo4j_host_uri": "bolt://graph:7687", "neo4j_user_id": "reader", "neo4j_password": "hunter-source", "neo4j_data_delete": "false",
		"querylimit": 700, "timeperiod": 0, "archival_enddate": "03.04.2021 00:00:00", "timeStampFormat": "%d.%m.%Y %H:%M:%S",
		"elasticsearch_hostname_uri": "https://es:9200/", "elasticsearch_username": "writer", "elasticsearch_passwd": "hunter-es",
		"mqConfig": oldKeys{"host": "old-mq", "user": "a", "password": "hunter-mq", "exchange": "iSight"},
		"publish":  oldKeys{"health": "A.HEALTH"}, "vault": oldKeys{"readToken": "hunter-vault"}, "newKey": "hunter-unknown",
	}, changes)
}

func oldTransfer(changes oldKeys) convert.File {
	return oldFile("t.json", oldKeys{
		"agentId": "transfer_1", "toolsTimeZone": "GMT", "dockerHost": "engine", "dockerPort": "2376", "hostAddress": "192.0.2.7",
		"dockerImageName": "registry:5000/neo4j", "dockerImageTag": "4.4", "docker_repo_username": "puller", "docker_repo_passwd": "hunter-repo",
		"neo4j_password": "hunter", "no_of_processes": 3, "fetch_all_data": 0, "es_indexes": oldKeys{"*": "*"},
		"dynamicTemplate": oldKeys{"hostPort": []int{8001, 9001, 8002, 9002}}, "elasticsearch_hostname_uri": "https://es:9200",
		"mqConfig": oldKeys{"host": "mq", "port": 5673, "user": "t@x", "password": "hunter/mq", "exchange": "iSight", "enableDeadLetterExchange": true},
		"publish":  oldKeys{"data": "T.DATA", "health": "T.HEALTH"}, "subscribe": oldKeys{"dataArchivalQueue": "T.REQUESTS"},
	}, changes)
}

// converted returns the settings as coldgraph loads them, and the notes. No output may hold a secret.
func converted(t *testing.T, zone string, files ...convert.File) (*config.Config, string) {
	t.Helper()
	yaml, lines, err := convert.Settings(files, zone)
	if err != nil {
		t.Fatal(err)
	}
	notes := strings.Join(lines, "\n")
	for _, secret := range []string{"hunter", "example-s", "example/", "example%"} {
		if strings.Contains(string(yaml)+notes, secret) {
			t.Errorf("a secret shows:\n%s\n%s", yaml, notes)
		}
	}
	c, err := config.Parse(yaml, nil)
	if err != nil || c.Archive.Delete {
		t.Fatalf("does not load, or deletes: %v\n%s", err, yaml)
	}
	return c, notes
}

func TestConvertBothAgents(t *testing.T) {
	want, err := config.Parse([]byte(`
timezone: Asia/Kolkata
neo4j: {url: "bolt://graph:7687", user: reader}
elasticsearch: {url: "https://es:9200", user: writer}
archive: {before: 2021-04-03, schedule: "@every 45m", batch_size: 700, cut_links: true,
  rules: [{label: SONAR, with_labels: DATA}, {label: GIT, with_labels: DATA}]}
snapshots: {image: "registry:5000/neo4j:4.4", docker_host: "tcp://engine:2376", registry_user: puller,
  bind: 192.0.2.7, host: 192.0.2.7, ports: [8001, 9001, 8002, 9002], workers: 3}
amqp: {url: "amqp://t%40x@mq:5673", exchange: iSight, queue: T_REQUESTS, routing_keys: T.REQUESTS, data_key: T.DATA, health_key: T.HEALTH,
  agent_id: transfer_1, archival_health_key: A.HEALTH, archival_agent_id: archiver_1, dead_letter_exchange: iRecover}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, files := range [][]convert.File{{oldArchiver(nil), oldTransfer(nil)}, {oldTransfer(nil), oldArchiver(nil)}} {
		got, notes := converted(t, "", files...)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
		for _, note := range []string{
			"t.json: toolsTimeZone: GMT differs from Asia/Kolkata in a.json", "a.json: mqConfig.host: amqp://a@old-mq:5672 differs",
			"a.json: mqConfig.enableDeadLetterExchange: false differs", "a.json: newKey: not needed", "a.json: vault.readToken: not supported",
			"Set COLDGRAPH_NEO4J_PASSWORD, COLDGRAPH_ELASTICSEARCH_PASSWORD, COLDGRAPH_SNAPSHOTS_REGISTRY_PASSWORD, COLDGRAPH_SNAPSHOTS_PASSWORD, COLDGRAPH_AMQP_URL",
			"choose a new one", "Insights deletes under this value", "archive --delete --max-delete-percent",
		} {
			if !strings.Contains(notes, note) {
				t.Errorf("no note says %q:\n%s", note, notes)
			}
		}
	}
}

func TestConvertKeys(t *testing.T) {
	cron := func(text string) convert.File { return oldArchiver(oldKeys{"runSchedule": -1, "runCron": text}) }
	schedule := func(c *config.Config) any { return c.Archive.Schedule }
	for _, c := range []struct {
		file convert.File
		got  func(*config.Config) any
		want any
		note string
	}{
		{oldArchiver(oldKeys{"timeperiod": "1"}), func(c *config.Config) any { return c.Archive.OlderThan.String() + c.Archive.Before }, "1d", "timeperiod above zero wins"},
		{oldArchiver(oldKeys{"archival_enddate": "03.04.2021 01:02:03"}), func(c *config.Config) any { return c.Archive.Before }, "2021-04-03 01:02:03", "3 Apr 2021"},
		{oldArchiver(oldKeys{"archival_enddate": ""}), func(c *config.Config) any { return c.Archive.Before }, "", "gives no cutoff"},
		{oldArchiver(oldKeys{"neo4j_label": "*"}), func(c *config.Config) any { return c.Archive.Rules }, []config.Rule{
			{Label: "*", WithLabels: []string{"DATA"}, Time: "inSightsTime", Unit: "auto", Earliest: "1990"},
		}, ""},
		{oldArchiver(oldKeys{"neo4j_label": "a: #b\nui: {}"}), func(c *config.Config) any { return c.Archive.Rules[0].Label }, "a: #b\nui: {}", ""},
		{oldArchiver(oldKeys{"neo4j_host_uri": "bolt://me:hunter/@2@db"}), func(c *config.Config) any { return c.Neo4j }, config.Neo4j{URL: "bolt://db", User: "me"}, ""},
		{oldArchiver(oldKeys{"mqConfig": oldKeys{"providerName": "AWSSQS", "host": "h"}}), func(c *config.Config) any { return c.AMQP }, config.Default().AMQP, "AMQP alone"},
		{cron("5 4 * * *"), schedule, "5 4 * * *", ""},
		{cron("5 4 * * 0"), schedule, "5 4 * * mon", "0 is Monday"},
		{cron("5 4 * * 0,4-6"), schedule, "5 4 * * mon,fri,sat,sun", ""},
		{cron("5 4 * * */3"), schedule, "5 4 * * mon,thu,sun", ""},
		{cron("5 4 1 * SAT-sun"), schedule, "5 4 1 * sat,sun", "needed both"},
		{oldTransfer(oldKeys{"hostAddress": "box.example"}), func(c *config.Config) any { return c.Snapshots.Bind + " " + c.Snapshots.Host }, "127.0.0.1 box.example", "set snapshots.bind"},
		{
			oldTransfer(oldKeys{"fetch_all_data": 1, "es_indexes": oldKeys{"git": "node", "from_jira_to_git": "relationship"}}),
			func(c *config.Config) any { return c.AMQP.RequestDefaults },
			config.RequestDefaults{All: true, Labels: []string{"GIT"}, Types: []string{"FROM_JIRA_TO_GIT"}}, "overrides the dates",
		},
	} {
		settings, notes := converted(t, "", c.file)
		if got := c.got(settings); !reflect.DeepEqual(got, c.want) || !strings.Contains(notes, c.note) {
			t.Errorf("got %#v, want %#v and the note %q in:\n%s", got, c.want, c.note, notes)
		}
	}
}

func TestConvertTakesTheZoneGiven(t *testing.T) {
	file := oldArchiver(nil)
	file.Data = append([]byte("\ufeff"), file.Data...)
	if c, _ := converted(t, "America/Chicago", file); c.Timezone != "America/Chicago" || c.Archive.Before != "2021-04-03" {
		t.Errorf("got %s in %s", c.Archive.Before, c.Timezone)
	}
}

func TestConvertKeepsALoginFromAnotherServer(t *testing.T) {
	c, notes := converted(t, "", oldArchiver(oldKeys{"elasticsearch_username": "", "elasticsearch_passwd": ""}),
		oldTransfer(oldKeys{"elasticsearch_hostname_uri": "http://other", "elasticsearch_username": "u", "elasticsearch_passwd": "hunter"}))
	if c.Elasticsearch.User != "" || !strings.Contains(notes, "http://other differs") || strings.Contains(notes, "ELASTICSEARCH_PASSWORD") {
		t.Errorf("got user %q, and:\n%s", c.Elasticsearch.User, notes)
	}
}

func TestConvertRefuses(t *testing.T) {
	raw := func(text string) convert.File { return convert.File{Name: "x.json", Data: []byte(text)} }
	for want, files := range map[string][]convert.File{
		"nothing to convert":                   nil,
		"x.json line 2: not valid JSON":        {raw("{\n\"a\": hunter}")},
		"x.json line 1: not valid JSON":        {raw("")},
		"not a JSON object":                    {raw("[]")},
		"neither neo4j_host_uri":               {raw(`{"toolName": "GIT"}`)},
		"larger than 1 MiB":                    {raw(strings.Repeat(" ", 2<<20))},
		"same kind":                            {oldArchiver(nil), oldArchiver(nil)},
		"a.json: archival_enddate":             {oldArchiver(oldKeys{"archival_enddate": "30.02.2021 00:00:00"})},
		"a.json: timeStampFormat":              {oldArchiver(oldKeys{"timeStampFormat": "%H:%M"})},
		"a.json: timeperiod":                   {oldArchiver(oldKeys{"timeperiod": "a year"})},
		"a.json: neo4j_label":                  {oldArchiver(oldKeys{"neo4j_label": " ,"})},
		"a.json: runCron":                      {oldArchiver(oldKeys{"runSchedule": 0, "runCron": "0 0 * * 7"})},
		"a.json: toolsTimeZone cannot become":  {oldArchiver(oldKeys{"toolsTimeZone": "Moon"})},
		"a.json: neo4j_host_uri cannot become": {oldArchiver(oldKeys{"neo4j_host_uri": "http://u:hunter@h:7474"})},
		"t.json: dynamicTemplate.hostPort":     {oldTransfer(oldKeys{"dynamicTemplate": oldKeys{"hostPort": []int{1, 2, 3}}})},
		"t.json: es_indexes":                   {oldTransfer(oldKeys{"es_indexes": oldKeys{"git": "edge"}})},
		"t.json: mqConfig.host":                {oldTransfer(oldKeys{"mqConfig": oldKeys{"host": "u:hunter@h"}})},
	} {
		if _, _, err := convert.Settings(files, ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestConvertExampleFiles(t *testing.T) {
	var files []convert.File
	for _, name := range []string{"archival.json", "transfer.json"} {
		data, err := os.ReadFile(filepath.Join("../../../../shared/insights", name))
		if errors.Is(err, fs.ErrNotExist) {
			t.Skip("needs the example settings of Insights in ../shared/insights, beside the repository")
		} else if err != nil {
			t.Fatal(err)
		}
		files = append(files, convert.File{Name: name, Data: data})
	}
	c, _ := converted(t, "", files...)
	var labels []string
	for _, rule := range c.Archive.Rules {
		labels = append(labels, rule.Label)
		cutoff, err := c.Archive.Cutoff(rule, time.Now(), c.Zone())
		if err != nil || cutoff.Format(time.RFC3339) != "2023-01-01T23:00:00Z" {
			t.Errorf("got the cutoff %v, %v", cutoff, err)
		}
	}
	if got := strings.Join(labels, " "); got != "GIT JIRA" {
		t.Errorf("got the labels %s", got)
	}
}
