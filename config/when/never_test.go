package when

import (
	"testing"
	"time"
)

func TestWhatMeansNever(t *testing.T) {
	yearOne := time.Date(1, time.January, 1, 0, 0, 0, 0, time.FixedZone("", 3600))
	for _, value := range []any{nil, false, int64(0), -1.0, "", " NULL", "0000-00-00 00:00:00", yearOne, Day{}} {
		if !MeansNever(value) {
			t.Errorf("%#v means never", value)
		}
	}
	for _, value := range []any{true, int64(7), "infinity", "today", "２０２６-１２-３０", "0026-12-30", []any{}} {
		if MeansNever(value) {
			t.Errorf("%#v may be a recent time", value)
		}
	}
}
