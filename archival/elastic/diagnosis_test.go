package elastic

import "testing"

func TestWatermarkReserve(t *testing.T) {
	const total = 1000 << 30
	for _, c := range []struct {
		watermark, headroom string
		gibibytes           int64
	}{{"75%", "", 250}, {"0.75", "-1", 250}, {"75%", "200GB", 200}, {"50gb", "", 50}, {"", "", 0}} {
		if got := reserve(total, c.watermark, c.headroom); got != c.gibibytes<<30 {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
