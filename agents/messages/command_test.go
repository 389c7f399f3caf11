package messages

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

var noDefaults config.RequestDefaults

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDatesOfAMessage(t *testing.T) {
	type dates struct{ from, to string }
	cases := []struct{ sent, want dates }{
		{
			sent: dates{"2020-01-01T00:00:00Z", "2020-03-31T00:00:00Z"},
			want: dates{"2019-12-31T23:00:00Z", "2020-03-31T22:00:00Z"},
		},
		{
			sent: dates{"2020-03-29T00:00:00.000Z", "2020-03-29T00:00:00+00:00"},
			want: dates{"2020-03-28T23:00:00Z", "2020-03-29T22:00:00Z"},
		},
		{
			sent: dates{"2020-01-01 00:00:00", "2020-01-01T00:00"},
			want: dates{"2019-12-31T23:00:00Z", "2020-01-01T23:00:00Z"},
		},
		{ // These are not midnights, so they stay as they are.
			sent: dates{"2020-01-01T08:00:00Z", "2020-01-02T00:00:01Z"},
			want: dates{"2020-01-01T08:00:00Z", "2020-01-02T00:00:01Z"},
		},
		{ // An offset other than UTC is kept.
			sent: dates{"2020-01-01T00:00:00-05:00", "2020-01-31T00:00:00-05:00"},
			want: dates{"2020-01-01T05:00:00Z", "2020-02-01T05:00:00Z"},
		},
		{
			sent: dates{"2020", "2020-Q1"},
			want: dates{"2019-12-31T23:00:00Z", "2020-03-31T22:00:00Z"},
		},
	}
	zone := must(time.LoadLocation("Europe/Amsterdam"))
	for _, test := range cases {
		body := must(json.Marshal(map[string]string{"startDate": test.sent.from, "endDate": test.sent.to}))
		command := must(ParseCommand(body, noDefaults))
		query := must(command.Request.Query(zone))
		got := dates{query.From.Format(time.RFC3339), query.To.Format(time.RFC3339)}
		if got != test.want {
			t.Errorf("%v: got %v, want %v", test.sent, got, test.want)
		}
	}
}

func TestDefaultsFillOnlyWhatIsLeftOut(t *testing.T) {
	defaults := config.RequestDefaults{All: true, Labels: []string{"GIT"}, Types: []string{"ON"}}
	cases := []struct {
		body string
		want snapshot.Request
	}{
		{
			body: `{"startDate": "2020", "endDate": "2020", "daysToRetain": 7.0, "labels": null}`,
			want: snapshot.Request{All: true, Labels: defaults.Labels, Types: defaults.Types, Retain: "7"},
		},
		{
			body: `{"startDate": "2020", "all": false, "labels": [], "types": ["BY"], "other": [{}]}`,
			want: snapshot.Request{From: "2020", Labels: []string{}, Types: []string{"BY"}},
		},
		{
			body: `{"archivalName": "a", "daysToRetain": "36h", "neighbors": true, "context": "linked", "task": null}`,
			want: snapshot.Request{
				Name: "a", All: true, Labels: defaults.Labels, Types: defaults.Types, Retain: "36h", Neighbors: true,
				Context: "linked",
			},
		},
	}
	for _, test := range cases {
		test.want.Reply = true
		got := must(ParseCommand([]byte(test.body), defaults)).Request
		if !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %+v, want %+v", test.body, got, test.want)
		}
	}
}

func TestTheSizeLimitIsExact(t *testing.T) {
	padded := []byte(`{"archivalName": "a"}` + strings.Repeat(" ", maxSize))
	if _, err := ParseCommand(padded[:maxSize], noDefaults); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := ParseCommand(padded[:maxSize+1], noDefaults); err == nil {
		t.Error("a message past the limit was read")
	}
}

// FuzzMessage requires that any message is either understood, or refused in one short line.
func FuzzMessage(f *testing.F) {
	seeds := []string{
		`{"archivalName": "q1", "startDate": "2020-01-01T00:00:00Z", "endDate": "2020-03-31T00:00:00+05:30", ` +
			`"daysToRetain": 7}`,
		`{"archivalName": "\u0000\n", "all": true, "labels": ["A"], "types": [1], "neighbors": true, ` +
			`"daysToRetain": 1e308}`,
		`{"startDate": "0000-01-01T00:00:00+24:00", "endDate": "9999-12-31T00:00:00-23:59"}`,
		`{"task": "remove_container", "containerID": "abc"}`,
		`{"task": "wake", "all": true}`,
		`{"action": "STOP"}`,
		`{"daysToRetain": 1e999}`,
		"STOP", "", "null", "[]", "\xff", strings.Repeat("[", 20000),
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		IsStop(body) // It must not panic.
		if name := SnapshotName(body); utf8.RuneCountInString(name) > 255 || strings.ContainsAny(name, "\x00\n\x1b") {
			t.Errorf("the name is not fit for a log: %q", name)
		}
		command, err := ParseCommand(body, noDefaults)
		switch {
		case err != nil:
			requireOneShortLine(t, err)
		case command.Task == TaskCreate:
			requireUsableOrRefused(t, command.Request)
		default:
			hasRequest := !reflect.DeepEqual(command.Request, snapshot.Request{})
			hasContainer := command.ContainerID != ""
			needsContainer := command.Task == TaskRemove
			if hasRequest || hasContainer != needsContainer {
				t.Errorf("got %+v", command)
			}
		}
	})
}

func requireUsableOrRefused(t *testing.T, request snapshot.Request) {
	query, err := request.Query(time.UTC)
	if err != nil {
		if _, isRefusal := snapshot.AsRefusal(err); !isRefusal {
			t.Fatalf("%v would be blamed on the archive", err)
		}
		requireOneShortLine(t, ExplainFailure(Command{Request: request}, err))
		return
	}
	if _, err := json.Marshal(query); err != nil {
		t.Errorf("%+v cannot be stored: %v", query, err)
	}
	if hasRange := query.To.After(query.From); hasRange == query.All {
		t.Errorf("%+v must have either a range or All", query)
	}
}

func requireOneShortLine(t *testing.T, refusal error) {
	text := refusal.Error()
	if len(text) > 1200 || strings.ContainsAny(text, "\n\r\x1b") || !utf8.ValidString(text) {
		t.Errorf("refused with %q", text)
	}
}

func TestDefaultsDoNotApplyToASubject(t *testing.T) {
	const body = `{"subject": ["Customer:id=1"], "along": ["-OWNS->"], "startDate": "2020", "endDate": "2021"}`
	defaults := config.RequestDefaults{All: true, Labels: []string{"GIT"}, Types: []string{"ON"}}
	want := snapshot.Request{
		From: "2020", To: "2021", Subjects: []string{"Customer:id=1"}, Along: []string{"-OWNS->"}, Reply: true,
	}
	if got := must(ParseCommand([]byte(body), defaults)).Request; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
