package convert_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/agents/insights/convert"
	"github.com/coldgraph/coldgraph/config"
)

// oldKeys is the content of an old agent's config.json. Every secret in these tests begins with "hunter".
type oldKeys = map[string]any

func oldFile(name string, base, changes oldKeys) convert.File {
	maps.Copy(base, changes)
	data, err := json.Marshal(base)
	if err != nil {
		panic(err)
	}
	return convert.File{Name: name, Data: data}
}

// oldArchiver returns a.json, the archiver's file, with some keys changed.
func oldArchiver(changes oldKeys) convert.File {
	return oldFile("a.json", oldKeys{
		"agentId":                    "archiver_1",
		"toolsTimeZone":              "Asia/Kolkata",
		"runSchedule":                45,
		"neo4j_label":                "SONAR,GIT, SONAR",
		"neo4j_host_uri":             "bolt://graph:7687",
		"neo4j_user_id":              "reader",
		"neo4j_password":             "hunter-source",
		"neo4j_data_delete":          "false",
		"querylimit":                 700,
		"timeperiod":                 0,
		"archival_enddate":           "03.04.2021 00:00:00",
		"timeStampFormat":            "%d.%m.%Y %H:%M:%S",
		"elasticsearch_hostname_uri": "https://es:9200/",
		"elasticsearch_username":     "writer",
		"elasticsearch_passwd":       "hunter-es",

		"mqConfig": oldKeys{"host": "old-mq", "user": "a", "password": "hunter-mq", "exchange": "iSight"},
		"publish":  oldKeys{"health": "A.HEALTH"},
		"vault":    oldKeys{"readToken": "hunter-vault"},
		"newKey":   "hunter-unknown",
	}, changes)
}

// oldTransfer returns t.json, the transfer agent's file, with some keys changed.
func oldTransfer(changes oldKeys) convert.File {
	return oldFile("t.json", oldKeys{
		"agentId":                    "transfer_1",
		"toolsTimeZone":              "GMT",
		"dockerHost":                 "engine",
		"dockerPort":                 "2376",
		"hostAddress":                "192.0.2.7",
		"dockerImageName":            "registry:5000/neo4j",
		"dockerImageTag":             "4.4",
		"docker_repo_username":       "puller",
		"docker_repo_passwd":         "hunter-repo",
		"neo4j_password":             "hunter",
		"no_of_processes":            3,
		"fetch_all_data":             0,
		"es_indexes":                 oldKeys{"*": "*"},
		"dynamicTemplate":            oldKeys{"hostPort": []int{8001, 9001, 8002, 9002}},
		"elasticsearch_hostname_uri": "https://es:9200",
		"mqConfig": oldKeys{
			"host":                     "mq",
			"port":                     5673,
			"user":                     "t@x",
			"password":                 "hunter/mq",
			"exchange":                 "iSight",
			"enableDeadLetterExchange": true,
		},
		"publish":   oldKeys{"data": "T.DATA", "health": "T.HEALTH"},
		"subscribe": oldKeys{"dataArchivalQueue": "T.REQUESTS"},
	}, changes)
}

// converted returns the settings as coldgraph loads them, and the notes. It fails the test if either shows a secret, of
// these tests or of the example files, or if deletion is on.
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
	settings, err := config.Parse(yaml, nil)
	if err != nil || settings.Archive.Delete {
		t.Fatalf("does not load, or deletes: %v\n%s", err, yaml)
	}
	return settings, notes
}
