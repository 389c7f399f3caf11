package convert_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/agents/insights/convert"
	"github.com/coldgraph/coldgraph/config"
)

const settingsOfBothAgents = `
timezone: Asia/Kolkata
neo4j: {url: "bolt://graph:7687", user: reader}
elasticsearch: {url: "https://es:9200", user: writer}
archive:
  before: 2021-04-03
  schedule: "@every 45m"
  batch_size: 700
  cut_links: true
  rules: [{label: SONAR, with_labels: DATA}, {label: GIT, with_labels: DATA}]
snapshots:
  image: "registry:5000/neo4j:4.4"
  docker_host: "tcp://engine:2376"
  registry_user: puller
  bind: 192.0.2.7
  host: 192.0.2.7
  ports: [8001, 9001, 8002, 9002]
  workers: 3
amqp:
  url: "amqp://t%40x@mq:5673"
  exchange: iSight
  queue: T_REQUESTS
  routing_keys: T.REQUESTS
  data_key: T.DATA
  health_key: T.HEALTH
  agent_id: transfer_1
  archival_health_key: A.HEALTH
  archival_agent_id: archiver_1
  dead_letter_exchange: iRecover
`

func TestConvertBothAgents(t *testing.T) {
	want, err := config.Parse([]byte(settingsOfBothAgents), nil)
	if err != nil {
		t.Fatal(err)
	}
	wantNotes := []string{
		"t.json: toolsTimeZone: GMT differs from Asia/Kolkata in a.json",
		"a.json: mqConfig.host: amqp://a@old-mq:5672 differs",
		"a.json: mqConfig.enableDeadLetterExchange: false differs",
		"a.json: newKey: not needed",
		"a.json: vault.readToken: not supported",
		"Set COLDGRAPH_NEO4J_PASSWORD, COLDGRAPH_ELASTICSEARCH_PASSWORD, COLDGRAPH_SNAPSHOTS_REGISTRY_PASSWORD, " +
			"COLDGRAPH_SNAPSHOTS_PASSWORD, COLDGRAPH_AMQP_URL",
		"choose a new one",
		"Insights deletes under this value",
		"archive --delete --max-delete-percent",
	}
	inEitherOrder := [][]convert.File{
		{oldArchiver(nil), oldTransfer(nil)},
		{oldTransfer(nil), oldArchiver(nil)},
	}
	for _, files := range inEitherOrder {
		got, notes := converted(t, "", files...)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
		for _, note := range wantNotes {
			if !strings.Contains(notes, note) {
				t.Errorf("no note says %q:\n%s", note, notes)
			}
		}
	}
}

func TestConvertKeys(t *testing.T) {
	withCron := func(text string) convert.File { return oldArchiver(oldKeys{"runSchedule": -1, "runCron": text}) }
	schedule := func(c *config.Config) any { return c.Archive.Schedule }
	before := func(c *config.Config) any { return c.Archive.Before }
	cases := []struct {
		file convert.File
		pick func(*config.Config) any
		want any
		note string // a part of some note
	}{
		{
			file: oldArchiver(oldKeys{"timeperiod": "1"}),
			pick: func(c *config.Config) any { return c.Archive.OlderThan.String() + c.Archive.Before },
			want: "1d",
			note: "timeperiod above zero wins",
		},
		{
			file: oldArchiver(oldKeys{"archival_enddate": "03.04.2021 01:02:03"}),
			pick: before,
			want: "2021-04-03 01:02:03",
			note: "3 Apr 2021",
		},
		{file: oldArchiver(oldKeys{"archival_enddate": ""}), pick: before, want: "", note: "gives no cutoff"},
		{
			file: oldArchiver(oldKeys{"neo4j_label": "*"}),
			pick: func(c *config.Config) any { return c.Archive.Rules },
			want: []config.Rule{
				{Label: "*", WithLabels: []string{"DATA"}, Time: "inSightsTime", Unit: "auto", Earliest: "1990"},
			},
		},
		{
			file: oldArchiver(oldKeys{"neo4j_label": "a: #b\nui: {}"}),
			pick: func(c *config.Config) any { return c.Archive.Rules[0].Label },
			want: "a: #b\nui: {}",
		},
		{
			file: oldArchiver(oldKeys{"neo4j_host_uri": "bolt://me:hunter/@2@db"}),
			pick: func(c *config.Config) any { return c.Neo4j },
			want: config.Neo4j{URL: "bolt://db", User: "me"},
		},
		{
			file: oldArchiver(oldKeys{"mqConfig": oldKeys{"providerName": "AWSSQS", "host": "h"}}),
			pick: func(c *config.Config) any { return c.AMQP },
			want: config.Default().AMQP,
			note: "AMQP alone",
		},
		{file: withCron("5 4 * * *"), pick: schedule, want: "5 4 * * *"},
		{file: withCron("5 4 * * 0"), pick: schedule, want: "5 4 * * mon", note: "0 is Monday"},
		{file: withCron("5 4 * * 0,4-6"), pick: schedule, want: "5 4 * * mon,fri,sat,sun"},
		{file: withCron("5 4 * * */3"), pick: schedule, want: "5 4 * * mon,thu,sun"},
		{file: withCron("5 4 1 * SAT-sun"), pick: schedule, want: "5 4 1 * sat,sun", note: "needed both"},
		{
			file: oldTransfer(oldKeys{"hostAddress": "box.example"}),
			pick: func(c *config.Config) any { return c.Snapshots.Bind + " " + c.Snapshots.Host },
			want: "127.0.0.1 box.example",
			note: "set snapshots.bind",
		},
		{
			file: oldTransfer(oldKeys{
				"fetch_all_data": 1,
				"es_indexes":     oldKeys{"git": "node", "from_jira_to_git": "relationship"},
			}),
			pick: func(c *config.Config) any { return c.AMQP.RequestDefaults },
			want: config.RequestDefaults{All: true, Labels: []string{"GIT"}, Types: []string{"FROM_JIRA_TO_GIT"}},
			note: "overrides the dates",
		},
	}
	for _, c := range cases {
		settings, notes := converted(t, "", c.file)
		got := c.pick(settings)
		if !reflect.DeepEqual(got, c.want) || !strings.Contains(notes, c.note) {
			t.Errorf("got %#v, want %#v and the note %q in:\n%s", got, c.want, c.note, notes)
		}
	}
}

func TestConvertTakesTheZoneGiven(t *testing.T) {
	const byteOrderMark = "\ufeff"
	file := oldArchiver(nil)
	file.Data = append([]byte(byteOrderMark), file.Data...)
	settings, _ := converted(t, "America/Chicago", file)
	if settings.Timezone != "America/Chicago" || settings.Archive.Before != "2021-04-03" {
		t.Errorf("got %s in %s", settings.Archive.Before, settings.Timezone)
	}
}

func TestConvertKeepsALoginFromAnotherServer(t *testing.T) {
	archiver := oldArchiver(oldKeys{"elasticsearch_username": "", "elasticsearch_passwd": ""})
	transfer := oldTransfer(oldKeys{
		"elasticsearch_hostname_uri": "http://other",
		"elasticsearch_username":     "u",
		"elasticsearch_passwd":       "hunter",
	})
	settings, notes := converted(t, "", archiver, transfer)
	tookLogin := settings.Elasticsearch.User != "" || strings.Contains(notes, "ELASTICSEARCH_PASSWORD")
	if tookLogin || !strings.Contains(notes, "http://other differs") {
		t.Errorf("got user %q, and:\n%s", settings.Elasticsearch.User, notes)
	}
}

func TestConvertRefuses(t *testing.T) {
	raw := func(text string) []convert.File { return []convert.File{{Name: "x.json", Data: []byte(text)}} }
	archiver := func(changes oldKeys) []convert.File { return []convert.File{oldArchiver(changes)} }
	transfer := func(changes oldKeys) []convert.File { return []convert.File{oldTransfer(changes)} }
	cases := []struct {
		want  string // a part of the error
		files []convert.File
	}{
		{"nothing to convert", nil},
		{"x.json line 2: not valid JSON", raw("{\n\"a\": hunter}")},
		{"x.json line 1: not valid JSON", raw("")},
		{"not a JSON object", raw("[]")},
		{"neither neo4j_host_uri", raw(`{"toolName": "GIT"}`)},
		{"larger than 1 MiB", raw(strings.Repeat(" ", 2<<20))},
		{"same kind", []convert.File{oldArchiver(nil), oldArchiver(nil)}},
		{"a.json: archival_enddate", archiver(oldKeys{"archival_enddate": "30.02.2021 00:00:00"})},
		{"a.json: timeStampFormat", archiver(oldKeys{"timeStampFormat": "%H:%M"})},
		{"a.json: timeperiod", archiver(oldKeys{"timeperiod": "a year"})},
		{"a.json: neo4j_label", archiver(oldKeys{"neo4j_label": " ,"})},
		{"a.json: runCron", archiver(oldKeys{"runSchedule": 0, "runCron": "0 0 * * 7"})},
		{"a.json: toolsTimeZone cannot become", archiver(oldKeys{"toolsTimeZone": "Moon"})},
		{"a.json: neo4j_host_uri cannot become", archiver(oldKeys{"neo4j_host_uri": "http://u:hunter@h:7474"})},
		{"t.json: dynamicTemplate.hostPort", transfer(oldKeys{"dynamicTemplate": oldKeys{"hostPort": []int{1, 2, 3}}})},
		{"t.json: es_indexes", transfer(oldKeys{"es_indexes": oldKeys{"git": "edge"}})},
		{"t.json: mqConfig.host", transfer(oldKeys{"mqConfig": oldKeys{"host": "u:hunter@h"}})},
	}
	for _, c := range cases {
		_, _, err := convert.Settings(c.files, "")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestConvertExampleFiles(t *testing.T) {
	var files []convert.File
	for _, name := range []string{"archival.json", "transfer.json"} {
		data, err := os.ReadFile(filepath.Join("../../../../shared/insights", name))
		if errors.Is(err, fs.ErrNotExist) {
			t.Skip("needs the example settings of Insights in ../shared/insights, beside the repository")
		}
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, convert.File{Name: name, Data: data})
	}
	settings, _ := converted(t, "", files...)
	var labels []string
	for _, rule := range settings.Archive.Rules {
		labels = append(labels, rule.Label)
		cutoff, err := settings.Archive.Cutoff(rule, time.Now(), settings.Zone())
		if err != nil || cutoff.Format(time.RFC3339) != "2023-01-01T23:00:00Z" {
			t.Errorf("got the cutoff %v, %v", cutoff, err)
		}
	}
	if got := strings.Join(labels, " "); got != "GIT JIRA" {
		t.Errorf("got the labels %s", got)
	}
}
