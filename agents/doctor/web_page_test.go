package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestTheCertificateIsCheckedDespiteAnUnknownTimezone(t *testing.T) {
	keys := testbed.NewAuthority(t).Issue(time.Hour)
	settings := config.Examine(os.DevNull, []string{
		"COLDGRAPH_TIMEZONE=Europe/Amsterdm",
		"COLDGRAPH_UI_TLS_CERT_FILE=" + filepath.Join(keys.Dir, "cert.pem"),
		"COLDGRAPH_UI_TLS_KEY_FILE=" + filepath.Join(keys.Dir, "key.pem"),
	})
	all := newExaminer(t.Context(), settings).checkSiteURL(t.Context())
	if len(all) != 1 || all[0].Status != Warning || !strings.Contains(all[0].Detail, "is valid until") {
		t.Errorf("got %+v", all)
	}
}
