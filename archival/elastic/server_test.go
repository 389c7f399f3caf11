package elastic

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/config"
)

func TestUnsupportedServicesAreNamed(t *testing.T) {
	for phrase, c := range map[string]struct {
		status int
		answer string
	}{
		"Elastic Serverless": {http.StatusGone, `{"error": {"type": "api_not_available_exception", "reason": "no"}}`},
		"AWS's IAM":          {http.StatusForbidden, `{"Message": "User: anonymous is not authorized"}`},
		"privileges":         {http.StatusForbidden, `{"error": {"type": "security_exception", "reason": "no"}}`},
	} {
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.answer)
		}))
		_, err := Connect(t.Context(), config.Elasticsearch{URL: []string{service.URL}})
		service.Close()
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want an error that says %q, got %v", phrase, err)
		}
	}
}
