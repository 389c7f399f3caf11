package usererror

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestThePartsAreJoinedInOrder(t *testing.T) {
	inFile := Origin{File: "a.yaml", Line: 3}
	complete := &Error{Origin: inFile, Setting: "key", Operation: "read", Cause: "cause", Hint: "hint"}
	inVariable := Origin{Variable: "COLDGRAPH_KEY"}
	for want, err := range map[string]*Error{
		"cause":                                 {Cause: "cause"},
		"a.yaml line 3: key: read: cause; hint": complete,
		"line 3: cause":                         {Origin: Origin{Line: 3}, Cause: "cause"},
		"COLDGRAPH_KEY: cause":                  {Origin: inVariable, Setting: "key", Cause: "cause"},
		"no such name":                          {Setting: "name", SettingImplied: true, Cause: "no such name"},
		"key: a?b; c?d":                         Invalid("key", "a\x1bb", "c\nd"),
	} {
		if got := err.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWrappingKeepsTheHintAndTheChain(t *testing.T) {
	err := Wrap("list", Wrap("read", WithHint(io.EOF, "start it; then wait")))
	parts := From(err)
	if parts.Problem() != "list: read: EOF" || parts.Hint != "start it; then wait" || !errors.Is(err, io.EOF) {
		t.Errorf("got %#v", parts)
	}
	if err := Wrap("list", nil); err != nil {
		t.Errorf("got %v for nil", err)
	}
}

func TestFromLosesNoWords(t *testing.T) {
	err := fmt.Errorf("before: %w, and after", New("cause", "hint"))
	if got := From(err).Error(); got != err.Error() {
		t.Errorf("got %q, want %q", got, err)
	}
}

func TestInSettingRenamesACopy(t *testing.T) {
	original := Invalid("labels", `"labels" is unknown`, "correct it")
	if got := InSetting("--label", original).Error(); got != `--label: "labels" is unknown; correct it` {
		t.Errorf("got %q", got)
	}
	if original.Setting != "labels" {
		t.Errorf("the original now names %s", original.Setting)
	}
}

func TestInvalidInputIsFoundUnderOtherErrors(t *testing.T) {
	buried := WithHint(fmt.Errorf("connect: %w", Invalid("key", "cause", "")), "hint")
	if !IsInvalid(buried) || IsInvalid(New("cause", "hint")) || IsInvalid(nil) {
		t.Error("only the first error blames the input")
	}
}

func TestSameComparesWhatTheUserIsTold(t *testing.T) {
	if !Same(errors.New("away"), errors.New("away")) {
		t.Error("two errors with the same words differ")
	}
	if Same(New("away", "wait"), New("away", "")) || Same(nil, io.EOF) {
		t.Error("errors with different words are the same")
	}
}
