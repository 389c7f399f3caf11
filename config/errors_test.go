package config

import (
	"errors"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// expectRefusal checks that err is a *usererror.Error of one line, with each part of want. "…" separates the parts.
// Every password in these tests begins with "hunter", which no message may repeat.
func expectRefusal(t *testing.T, input string, err error, want string) {
	t.Helper()
	fault, ok := errors.AsType[*usererror.Error](err)
	if !ok {
		t.Errorf("%q: got %v, want a *usererror.Error", input, err)
		return
	}
	message := fault.Error()
	if strings.ContainsAny(message, "\n\x1b") || strings.Contains(message, "hunter") {
		t.Errorf("%q: %q has a control character or the password", input, message)
	}
	for part := range strings.SplitSeq(want, "…") {
		if !strings.Contains(message, part) {
			t.Errorf("%q: got %q, want %q", input, message, part)
		}
	}
}

func TestFaultsInTheFile(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		// Faults in the form of the file.
		{"archive:\n  olderthan: 2y", `line 2: archive: unknown key "olderthan"; did you mean "older_than"?`},
		{"archive:\nolder_than: 2y", "line 2…under archive or under archive.rules"},
		{"archive:\n  rules:\n    - label: A\n      tmie: t", `line 4: archive.rules[0]: …"time"`},
		{"log: {colour: 1}", "the keys here are format, level"},
		{`"\e[31m": 1`, "unknown key"},
		{"timezone: UTC\ntimezone: UTC", "line 2…keep one"},
		{"timezone: UTC\n---\ntimezone: UTC", "line 2…second YAML document"},
		{"neo4j:\n\turl: x", "line 2…indent with spaces"},
		{"- a", "line 1: keys with values"},
		{"&a {<<: *a}", "contains itself"},
		{"archive:\n  rules:\n    - label: *\n", "line 3…quotes"},

		// Faults in passwords that YAML misreads.
		{"neo4j:\n  password: @hunter2", "line 2…quotes"},
		{"neo4j:\n  password: *hunter2", "line 2…quotes"},
		{"neo4j:\n  password: #hunter2", "line 2…quotes"},
		{"neo4j:\n  password: a #hunter2", "line 2…quotes"},
		{"neo4j:\n  password: !hunter2", "line 2…quotes"},
		{"neo4j:\n  password: &hunter2", "line 2…quotes"},
		{"neo4j:\n  password: [hunter2]", "line 2…quotes"},
		{"neo4j:\n  password: {{hunter2}}", "quotes"},
		{"neo4j:\n  password: !!int hunter2", "quotes"},
		{"neo4j:\n  password:hunter2", "line 2…space after the colon"},
		{"neo4j: {password:hunter2}", "line 1…space after the colon"},

		// Faults in timezone and neo4j.
		{"\ntimezone: Mars/Base", "line 2: timezone…IANA"},
		{"timezone: Local", "IANA"},
		{"neo4j: {url: 'bolt://u:hunter2@h'}", "neo4j.url…login"},
		{"neo4j: {url: 'http://h:7474'}", "scheme…bolt://"},
		{"neo4j: {url: 'h:7687'}", "not a URL"},
		{"neo4j: {url: 'bolt://'}", "one server"},
		{"neo4j: {url: 'bolt://h:99999'}", "port"},
		{"neo4j: {url: 'bolt://h/sales'}", "neo4j.database"},
		{"neo4j: {ca_file: ca.pem}", "bolt+s"},

		// Faults in elasticsearch.
		{"elasticsearch:\n  url:\n    - http://a\n    - http://u:hunter/2@b", "line 4: elasticsearch.url[1]…login"},
		{"elasticsearch:\n  url: http://a, http://b", "line 2…[a, b]"},
		{"elasticsearch: {url: []}", "empty"},
		{"elasticsearch: {ca_file: ca.pem}", "https://"},
		{"elasticsearch: {password: hunter2}", "elasticsearch.user"},
		{"elasticsearch: {user: u, api_key: hunter2}", "one way"},
		{"elasticsearch: {prefix: Prod}", "lower-case"},
		{"elasticsearch: {prefix: 'a*'}", "index name"},
		{"elasticsearch: {shards: 0}", "from 1"},
		{"elasticsearch: {replicas: -1}", "from 0"},
		{"elasticsearch: {replicas: all}", "whole number"},

		// Faults in archive.
		{"archive:\n  older_than: 3m", "line 2: archive.older_than…ambiguous"},
		{"archive:\n\n  before: 03/04/2024", "line 3: archive.before…ambiguous"},
		{"archive: {before: 2020, older_than: 1y}", "keep one"},
		{"archive: {schedule: nightly}", "five cron fields"},
		{"archive: {schedule: '0 0 30 2 *'}", "no time"},
		{"archive: {schedule: '@every -5m'}", "no time"},
		{"archive: {schedule: TZ=UTC}", "set timezone"},
		{"archive: {lease: 2s}", "3s or more"},
		{"archive: {max_duration: 0}", "no limit"},
		{"archive: {max_rate: -1}", "negative"},
		{"archive: {batch_size: '5,000'}", "whole number"},
		{"archive: {batch_size: 1000000}", "from 1 to 100000"},
		{"archive: {delete: maybe}", "true or false"},
		{"archive: {max_delete_percent: 101}", "from 0 to 100"},
		{"archive: {max_delete_percent: NaN}", "not a number"},
		{"archive: {rules: []}", "write a rule"},
		{"archive:\n  rules:\n    -\n", "line 3…empty"},
		{"archive: {keys: {A: ['']}}", "name is empty"},
		{"archive: {rules: {label: A, type: B}}", "either label or type"},
		{"archive: {rules: {type: B, take_along: -C->}}", "applies to nodes"},
		{"archive: {rules: {take_along: HAS_LINE}}", "one direction"},
		{"archive: {rules: {take_along: <-A->}}", "one direction"},
		{"archive: {rules: {take_along: -A->-B->}}", "several relationships in a row"},
		{"archive: {rules: {take_along: '-[:A]->-[:B]->'}}", "several relationships in a row"},
		{"archive: {rules: {label: A, without_labels: A}}", "matches nothing"},
		{"archive: {rules: {unless: {status: OPEN, HELD}}}", "unless.HELD: no value"},
		{"archive: {rules: {unit: days}}", "auto, s, ms, us, ns"},
		{"archive: {rules: {earliest: 90}}", "not a date"},
		{"archive: {rules: {format: yyyy-MM-dd}}", "%Y for the year"},
		{"archive:\n  rules:\n    - label: A\n    - label: B\n      before: soon", "line 5: archive.rules[1].before"},

		// Faults in snapshots.
		{"snapshots: {image: 'neo4j 5'}", "image"},
		{"snapshots: {docker_host: 'npipe://h'}", "scheme"},
		{"snapshots: {docker_host: 'ssh://ada:hunter2@h'}", "holds a login"},
		{"snapshots: {bind: example.com}", "IP address"},
		{"snapshots: {host: 'http://h'}", "without a scheme"},
		{"snapshots: {max_active: 0}", "snapshots.max_active"},
		{"snapshots: {ports: 7575-7577}", "odd"},
		{"snapshots: {ports: 7577-7575}", "rising"},
		{"snapshots: {ports: [1, 70000]}", "not a port"},
		{"snapshots: {ports: 0-1}", "from 1"},
		{"snapshots: {ports: [1, 2, 2, 3]}", "port 2 is named twice"},
		{"snapshots: {password: hunter2}", "8 characters"},
		{"snapshots: {password: hunter/22}", "no /"},
		{"snapshots: {password: -hunter22}", "leading -"},
		{"snapshots: {memory: 2048}", "with its unit"},
		{"snapshots: {memory: '1,5g'}", "not a size"},
		{"snapshots: {env: {NEO4J_AUTH: neo4j/hunter22}}", "snapshots.password"},
		{"snapshots: {env: [A=hunter2]}", "keys with values"},
		{"snapshots: {max_retain: 0}", "max_retain"},
		{"snapshots: {engine: k8s}", "docker, kubernetes"},
		{"snapshots: {kubernetes: {namespace: a}}", "set snapshots.engine"},
		{"snapshots: {engine: kubernetes, ports: 1-2}", "snapshots.ports: this is for Docker…max_active"},
		{"snapshots: {engine: kubernetes, registry_user: a}", "imagePullSecrets"},
		{"snapshots: {engine: kubernetes, kubernetes: {namespace: a/b}}", "namespace…lower-case"},

		// Faults in amqp, ui, metrics and log.
		{"amqp: {url: 'amqp://u:hunter#2@h'}", "%23"},
		{"amqp: {url: 'amqp://u:1/hunter@h'}", "%2F"},
		{"amqp: {url: 'hunter2://h'}", "scheme"},
		{"amqp: {queue: " + strings.Repeat("q", 256) + "}", "255"},
		{"ui: {listen: 8080}", "host and port"},
		{"ui: {public_url: 'https://h/?a=b'}", "query"},
		{"ui: {token: hunter 2}", "header"},
		{"ui: {bolt_url: 'https://h'}", "ui.bolt_url…bolt+s://"},
		{"ui: {tls_cert_file: cert.pem}", "set ui.tls_key_file"},
		{"ui: {tls_key_file: key.pem}", "set ui.tls_cert_file"},
		{"ui: {oidc: {client_secret: hunter2}}", "ui.oidc.issuer…missing"},
		{"ui: {oidc: {issuer: 'https://h', admins: [a]}}", "ui.oidc.client_id…missing"},
		{"ui: {oidc: {issuer: 'https://h', client_id: c}}", "nobody could log in"},
		{"ui: {oidc: {issuer: 'http://h', client_id: c, admins: [a]}}", "use https://"},
		{"ui: {oidc: {issuer: 'https://h/.well-known/x', client_id: c, admins: [a]}}", "end it before"},
		{"metrics: {listen: 'h:http'}", "metrics.listen"},
		{"log: {format: xml}", "text, json"},
		{"log: {level: loud}", "debug, info"},
	} {
		_, err := Parse([]byte(c.text), nil)
		expectRefusal(t, c.text, err, c.want)
	}
}

func TestFaultsInVariables(t *testing.T) {
	const file = "archive: {lease: 1min}\nelasticsearch:\n  url: [http://x, http://y]"
	for variables, want := range map[string]string{
		"COLDGRAPH_ARCHIVE_LEASE=1s":                                    "COLDGRAPH_ARCHIVE_LEASE: …3s or more",
		"COLDGRAPH_ARCHIVE_DELETE=maybe":                                "COLDGRAPH_ARCHIVE_DELETE: …true or false",
		"COLDGRAPH_ARCHIVE_BEFORE=2020 COLDGRAPH_ARCHIVE_OLDER_THAN=1y": "keep one",
		"COLDGRAPH_ELASTICSEARCH_URL=http://a,http://u:hunter2@b":       "COLDGRAPH_ELASTICSEARCH_URL: …login",
		"COLDGRAPH_UI_TOKEN_FILE=hunter2":                               "COLDGRAPH_UI_TOKEN_FILE: cannot read",
		"COLDGRAPH_UI_TOKEN_FILE=a COLDGRAPH_UI_TOKEN=hunter2":          "unset one",
	} {
		_, err := Parse([]byte(file), strings.Fields(variables))
		expectRefusal(t, variables, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("archive: {rules: [&a {label: A, unless: {b: c}}, {<<: *a}], schedule: '@every 1h'}\n" +
		"snapshots: {ports: [[1, 2]]}")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse([]byte(text), nil)
		if err == nil {
			if err := c.Validate(); err != nil {
				t.Fatalf("parsed, but not valid: %v", err)
			}
			return
		}
		if !usererror.IsInvalid(err) || strings.Contains(err.Error(), "\n") {
			t.Fatalf("got %q", err)
		}
	})
}

func TestAHintIsKeptApartFromItsCause(t *testing.T) {
	_, err := Parse([]byte("archive:\n  older_than: 3m"), nil)
	fault := usererror.From(err)
	if fault.Setting != "archive.older_than" || fault.Origin.Line != 2 || fault.Cause != `"3m" is ambiguous` {
		t.Errorf("got %#v", fault)
	}
	if fault.Hint != "write 3min for minutes or 3mo for months" {
		t.Errorf("got the hint %q", fault.Hint)
	}
}

func TestFaultsNameTheFlagsThatStandInForKeys(t *testing.T) {
	flags := Names{URL: "--url", User: "--user", Password: "PASSWORD", CAFile: "--ca-file"}
	for _, c := range []struct{ url, caFile, variable, want string }{
		{url: "http://a,b", want: "--url: this is not a URL"},
		{url: "http://u:hunter2@a", want: "--url: …use --user and PASSWORD"},
		{url: "http://a", caFile: "ca.pem", want: "--ca-file: --url is not encrypted…remove --ca-file"},
		{url: "http://a", variable: "PASSWORD=hunter2", want: "PASSWORD: …set --user"},
		{url: "http://a", variable: "PASSWORD_FILE=hunter2", want: "PASSWORD_FILE: cannot read"},
	} {
		_, err := ElasticsearchFromFlags(flags, c.url, "", c.caFile, []string{c.variable})
		expectRefusal(t, c.url, err, c.want)
	}
}

func TestRulesCannotMatchReservedLabels(t *testing.T) {
	for rule, want := range map[string]string{
		"{label: _ColdgraphLock}":        `archive.rules[0].label…"_ColdgraphLock"…coldgraph's own`,
		"{with_labels: [A, _Coldgraph]}": `archive.rules[0].with_labels…"_Coldgraph"…coldgraph's own`,
	} {
		_, err := Parse([]byte("archive: {rules: "+rule+"}"), nil)
		expectRefusal(t, rule, err, want)
	}
	mustParse(t, "archive: {rules: {label: Coldgraph, with_labels: My_Coldgraph, without_labels: _ColdgraphLock}}")
}

func TestACutoffNeedsItsCentury(t *testing.T) {
	for before, want := range map[string]string{
		"26": "not a date", "026": "not a date", "Dec 26": "not a date", "13 Dec 26": "not a date",
		"26-Q4": "not a date", "261213": "not a date", "26-12-13": "ambiguous", "13/12/26": "ambiguous",
		"0026": "year in full", "0026-12-13": "year in full", "13 Dec 0026": "year in full",
	} {
		_, err := Parse([]byte("archive: {before: '"+before+"'}"), nil)
		expectRefusal(t, before, err, "archive.before…"+want)
	}
}

func TestDoubtfulFilesAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"hunter2 \r\n":  "ends with a space",
		"\n":            "is empty",
		"\xff\xfeh\x00": "not UTF-8",
	} {
		_, err := Parse(nil, []string{"COLDGRAPH_NEO4J_PASSWORD_FILE=" + writeFile(t, content)})
		expectRefusal(t, content, err, want)
	}
	for text, want := range map[string]string{
		"```yaml\n":              "line 1: not valid YAML",
		"neo4j:\n  password: @x": "line 2: not valid YAML",
	} {
		_, err := Parse([]byte(text), nil)
		expectRefusal(t, text, err, want)
	}
}
