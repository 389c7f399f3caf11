package rangeread

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

func TestParseNamesTheField(t *testing.T) {
	all := Request{All: true}
	invalidByField := map[string][]Request{
		"from":   {{}, {To: "2020"}, {From: "03/04/2020", To: "2020"}},
		"to":     {{From: "2020"}, {From: "2020", To: "2019"}},
		"all":    {{All: true, To: "2020"}},
		"labels": {all.withLabels(""), all.withLabels("\xff"), all.withLabels(strings.Repeat("a", 8001))},
		"types":  {{All: true, Types: make([]string, maxNames+1)}},
	}
	for field, requests := range invalidByField {
		for _, request := range requests {
			_, err := request.Parse(time.UTC)
			if fault, ok := errors.AsType[*usererror.Error](err); !ok || fault.Setting != field {
				t.Errorf("%.80v: got %v, want a fault in %s", request, err, field)
			}
		}
	}
}

func TestRequestsThatMeanTheSameGiveEqualQueries(t *testing.T) {
	byQuarter := must(Request{From: "2020-Q1", To: "2020-Q1"}.withLabels("B", "A", "B").Parse(time.UTC))
	byDays := must(Request{From: "2020-01-01", To: "31 Mar 2020"}.withLabels("A", "B").Parse(time.UTC))
	if !byQuarter.Equal(byDays) {
		t.Errorf("%+v differs from %+v", byQuarter, byDays)
	}
}
