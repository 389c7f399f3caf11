package elastic

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// Ping asks whether the archive's records can be read, for callers that would rather say no than wait out a restart.
func (a *Archive) Ping(ctx context.Context) error {
	silent := a.unreachable(errors.New("no answer in " + connectLimit.String()))
	ctx, cancel := context.WithTimeoutCause(ctx, connectLimit, silent)
	defer cancel()
	err := a.pingEach(ctx)
	// An index that another process has just created is away for a moment.
	for began := time.Now(); hasStatus(err, http.StatusServiceUnavailable) && time.Since(began) < 2*time.Second; {
		time.Sleep(50 * time.Millisecond)
		err = a.pingEach(ctx)
	}
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

func (a *Archive) pingEach(ctx context.Context) (err error) {
	for range a.settings.URL {
		if _, err = a.once(ctx, esapi.GetRequest{Index: a.Names().State(), DocumentID: "ping"}); !Transient(err) {
			break
		}
	}
	return err
}
