package config

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v3"

	"github.com/coldgraph/coldgraph/config/when"
)

func mustParse(t *testing.T, text string, environ ...string) *Config {
	t.Helper()
	c, err := Parse([]byte(text), environ)
	if err != nil {
		t.Fatalf("%q with %q: %v", text, environ, err)
	}
	return c
}

func diff(want, got any) string {
	return cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(when.Age{}))
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

//go:embed coldgraph.example.yaml
var exampleFile string

func TestExampleHoldsTheDefaults(t *testing.T) {
	for _, text := range []string{exampleFile, "", "# nothing\n", "---\n", "neo4j:\narchive:\n  rules:\n  lease: ''\n  batch_size: ~"} {
		if d := diff(Default(), mustParse(t, text)); d != "" {
			t.Errorf("%.30q:\n%s", text, d)
		}
	}
}

func TestEveryKeyIsInTheExampleAndTheManual(t *testing.T) {
	var example map[string]any
	manual, err := os.ReadFile("../docs/settings.md")
	if err := errors.Join(err, yaml.Unmarshal([]byte(exampleFile), &example)); err != nil {
		t.Fatal(err)
	}
	var visit func(section reflect.Type, written map[string]any)
	visit = func(section reflect.Type, written map[string]any) {
		for i, key := range keysOf(section) {
			value, found := written[key]
			if !found || !bytes.Contains(manual, []byte("`"+key+"`")) {
				t.Errorf("%s of %s is missing from the example or the manual", key, section)
			} else if key == "rules" {
				visit(reflect.TypeFor[Rule](), value.([]any)[0].(map[string]any))
			} else if field := section.Field(i).Type; field.Kind() == reflect.Struct && field != reflect.TypeFor[when.Age]() {
				visit(field, value.(map[string]any))
			}
		}
	}
	visit(reflect.TypeFor[Config](), example)
}

func TestRulesAndKeys(t *testing.T) {
	got := mustParse(t, `
archive:
  rules:
    - &order
      label: Order
      time: orderDate
      unless: {status: [DISPUTED, " x", ""], code: 007, legalHold: true}
      take_along: [-HAS_LINE->, <-REPLIES-TO-, "-[:PAID]->"]
      before: 1998-01-01
    - {<<: *order, label: Invoice, unless: {open: yes}, take_along: []}
    - {type: PAID, unit: ms, older_than: 90}
  keys: {Customer: customerID, Line: [order, position]}`).Archive
	order := Rule{
		Label: "Order", Time: "orderDate", Unit: "auto", Earliest: "1990", Before: "1998-01-01",
		Unless:    map[string][]string{"status": {"DISPUTED", " x", ""}, "code": {"007"}, "legalHold": {"true"}},
		TakeAlong: []Hop{{"HAS_LINE", true}, {"REPLIES-TO", false}, {"PAID", true}},
	}
	invoice := order
	invoice.Label, invoice.Unless, invoice.TakeAlong = "Invoice", map[string][]string{"open": {"yes"}}, nil
	paid := Rule{Type: "PAID", Time: "inSightsTime", Unit: "ms", Earliest: "1990", OlderThan: when.MustAge("90d")}
	if d := diff([]Rule{order, invoice, paid}, got.Rules); d != "" {
		t.Error(d)
	}
	if d := diff(map[string][]string{"*": {"uuid"}, "Customer": {"customerID"}, "Line": {"order", "position"}}, got.Keys); d != "" {
		t.Error(d)
	}
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const clean = "neo4j:\n  url: bolt://db:7687\narchive:\n  before: 2023-01-01\n  batch_size: 2000\n  delete: true\n"
	for _, spellings := range [][]string{
		{
			clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "---\n" + clean + "---\n",
			`{neo4j: {url: "bolt://db:7687/"}, archive: {before: "2023-01-01", batch_size: "2000", delete: "true"}}`,
			`{neo4j: {url: 'bolt://db:7687'}, archive: {before: 2023-01-01, batch_size: 2_000, delete: Yes}}`,
		},
		{"archive: {max_delete_percent: 12.5}", "archive: {max_delete_percent: '12.5'}"},
		{"archive: {before: 2023}", "archive: {before: '2023'}"},
		{"archive: {older_than: 90d}", "archive: {older_than: 90}", "archive: {older_than: '90'}"},
		{"ui: {public_url: https://x/a}", "ui: {public_url: https://x/a/}"},
		{"amqp: {url: amqp://u:p$@x}", "amqp: {url: amqp://u:p$@x/}"},
		{"archive: {keys: {A: [id]}}", "archive: {keys: {A: id}}"},
		{"elasticsearch: {url: [https://es/path]}", "elasticsearch: {url: https://es/path/}"},
		{"archive: {rules: [{label: A, with_labels: [B]}]}", "archive: {rules: {label: A, with_labels: B}}"},
		{"snapshots: {ports: 1-4}", "snapshots: {ports: [1, 2, 3, 4]}", "snapshots: {ports: [[1, 2], ['3', 4]]}", "snapshots: {ports: [1-2, 3-4]}"},
		{"snapshots: {memory: 1536m}", "snapshots: {memory: 1.5 GiB}", "snapshots: {memory: 1610612736}"},
	} {
		want := mustParse(t, spellings[0])
		if diff(Default(), want) == "" {
			t.Errorf("%q changed nothing", spellings[0])
		}
		for _, text := range spellings[1:] {
			if d := diff(want, mustParse(t, text)); d != "" {
				t.Errorf("%q:\n%s", text, d)
			}
		}
	}
}

func TestPasswordsArriveIntact(t *testing.T) {
	for written, want := range map[string]Secret{
		"pa$$w#rd@1": "pa$$w#rd@1", "${HOME}": "${HOME}", "'#a b #c '": "#a b #c ", `"@x"`: "@x", "x # a comment": "x",
		"00123": "00123", "1e3": "1e3", "no": "no", "2024-01-01": "2024-01-01", "|\n    line\n": "line",
	} {
		if got := mustParse(t, "neo4j:\n  password: "+written, "HOME=/root").Neo4j.Password; got != want {
			t.Errorf("%q: got %q", written, string(got))
		}
	}
	for _, content := range []string{" s=$#@", " s=$#@\n", "\ufeff s=$#@\r\n", " s=$#@\n  \n\n"} {
		if got := mustParse(t, "", "COLDGRAPH_NEO4J_PASSWORD_FILE="+writeFile(t, content)).Neo4j.Password; got != " s=$#@" {
			t.Errorf("a file of %q: got %q", content, string(got))
		}
	}
}

func TestVariablesOverrideTheFile(t *testing.T) {
	got := mustParse(t, "neo4j: {user: a, database: kept}\narchive: {before: 2020}",
		"COLDGRAPH_NEO4J_USER=b", "COLDGRAPH_NEO4J_DATABASE=", "COLDGRAPH_NEO4J_PASSWORD=a=b", "COLDGRAPH_ARCHIVE_OLDER_THAN=2y",
		"COLDGRAPH_ELASTICSEARCH_URL=http://a/, http://b", "COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES=0", "COLDGRAPH_ELASTICSEARCH_PREFIX=prod",
		"COLDGRAPH_SNAPSHOTS_PORTS=1-2", "COLDGRAPH_AMQP_REQUEST_DEFAULTS_ALL=true", "COLDGRAPH_LOG_LEVEL=DEBUG",
		"COLDGRAPH_TEST_NEO4J_URL=x", "COLDGRAPH_INTO_PASSWORD=x", "COLDGRAPH_UI_PORT=tcp://10.0.0.1:80", "odd")
	want := Default()
	want.Neo4j.User, want.Neo4j.Database, want.Neo4j.Password = "b", "kept", "a=b"
	want.Archive.OlderThan = when.MustAge("2y")
	want.Elasticsearch = Elasticsearch{URL: []string{"http://a", "http://b"}, Prefix: "prod", Shards: 1}
	want.Snapshots.Ports, want.Snapshots.WorkDir = Ports{{1, 2}}, filepath.Join(filepath.Dir(want.Snapshots.WorkDir), "prod")
	want.AMQP.RequestDefaults.All, want.Log.Level = true, slog.LevelDebug
	if d := diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestLoadFindsTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	user := func(path string, environ ...string) string {
		c, err := Load(path, environ)
		if err != nil {
			return err.Error()
		}
		return c.Neo4j.User
	}
	without := user("")
	if err := os.WriteFile(DefaultFile, []byte("neo4j: {user: here}"), 0o600); err != nil {
		t.Fatal(err)
	}
	variable, faulty := "COLDGRAPH_CONFIG="+writeFile(t, "neo4j: {user: variable}"), writeFile(t, "\nx: 1")
	for _, c := range [][2]string{
		{without, "neo4j"},
		{user(""), "here"},
		{user("", variable), "variable"},
		{user(writeFile(t, "neo4j: {user: flag}"), variable), "flag"},
		{user("", "COLDGRAPH_CONFIG=absent.yaml"), "absent.yaml: cannot read the file: no such file"},
		{user("."), ".: cannot read the file: is a directory"},
		{user(faulty), faulty + ` line 2: unknown key "x"`},
		{user(writeFile(t, strings.Repeat("#", maxFileSize+1))), "larger than 1 MiB"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	c := mustParse(t, `{neo4j: {password: hunter22}, elasticsearch: {api_key: hunter22}, amqp: {url: "amqp://u:hunter22@h"}, ui: {token: hunter22},
		snapshots: {password: hunter22, registry_user: u, registry_password: hunter22}}`)
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s %q", c, c, c, c.UI.Token, c.UI.Token)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "all", c, "one", c.UI.Token)
	if err := errors.Join(json.NewEncoder(&out).Encode(c), yaml.NewEncoder(&out).Encode(c)); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String(), "hunter22") || !strings.Contains(out.String(), "[redacted]") {
		t.Error(out.String())
	}
}

func TestCutoff(t *testing.T) {
	c := mustParse(t, "timezone: Europe/Amsterdam\narchive: {rules: [{label: A}, {label: B, before: 2020-Q2}, {label: C, older_than: 1mo}]}")
	now := time.Date(2024, time.March, 30, 23, 30, 0, 0, time.UTC) // already the 31st in Amsterdam
	expect := func(archive Archive, want ...string) {
		t.Helper()
		for i, rule := range archive.Rules {
			cutoff, err := archive.Cutoff(rule, now, c.Zone())
			if want[i] == "" && !errors.Is(err, ErrNoCutoff) || want[i] != "" && cutoff.Format(time.RFC3339) != want[i] {
				t.Errorf("rule %d: got %v, %v; want %q", i, cutoff, err, want[i])
			}
		}
	}
	const second, third = "2020-03-31T22:00:00Z", "2024-02-28T23:30:00Z"
	expect(c.Archive, "", second, third)
	c.Archive.Before = "2023"
	flagged := c.Archive
	flagged.SetCutoff("", when.MustAge("0"))
	expect(flagged, "2024-03-30T23:30:00Z", "2024-03-30T23:30:00Z", "2024-03-30T23:30:00Z")
	c.Archive.SetCutoff("", when.Age{})
	expect(c.Archive, "2022-12-31T23:00:00Z", second, third)
	c.Archive.SetCutoff("03/04/2024", when.Age{})
	if _, err := c.Archive.Cutoff(c.Archive.Rules[0], now, c.Zone()); err == nil || c.Validate() == nil {
		t.Error("an ambiguous date from a flag passed")
	}
}

func TestRuleReader(t *testing.T) {
	reader := mustParse(t, "archive: {rules: {unit: ms, earliest: 1970}}").Archive.Rules[0].Reader(time.UTC)
	if got, _, ok := reader.Read(int64(5000)); !ok || got.Unix() != 5 {
		t.Errorf("got %v, %t", got, ok)
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{"url", "user", "orderDate", "older_than", "id"}
	for word, want := range map[string]string{
		"uri": "url", "usre": "user", "ORDER_DATE": "orderDate", "olderthan": "older_than", "Id": "id", "shipped": "", "x": "", "": "",
	} {
		if got, ok := Nearest(word, candidates); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %t; want %q", word, got, ok, want)
		}
	}
}

func TestARuleReadsAYearAsItsLastDay(t *testing.T) {
	reader := mustParse(t, "archive: {rules: {format: '%Y'}}").Archive.Rules[0].Reader(time.UTC)
	if got, _, _ := reader.Read(int64(2026)); got.Format(time.DateOnly) != "2026-12-31" {
		t.Errorf("got %v", got)
	}
}
