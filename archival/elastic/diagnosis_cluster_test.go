package elastic

import "testing"

func TestWatermarkReserve(t *testing.T) {
	const gib = 1 << 30
	const total = 1000 * gib
	tests := []struct {
		watermark, headroom string
		want                int64
	}{
		{watermark: "75%", want: 250 * gib},
		{watermark: "0.75", headroom: "-1", want: 250 * gib},
		{watermark: "75%", headroom: "200GB", want: 200 * gib},
		{watermark: "50gb", want: 50 * gib},
		{watermark: "", want: 0},
	}
	for _, test := range tests {
		if got := watermarkReserve(total, test.watermark, test.headroom); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
