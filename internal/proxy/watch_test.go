package proxy

import (
	"bytes"
	"compress/gzip"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/policy"
)

const (
	plainWatch    = "/api/v1/secrets?watch=true"
	streamingList = plainWatch + "&sendInitialEvents=true&allowWatchBookmarks=true"
	added         = `{"type":"ADDED"}`
	bookmark      = `{"type":"BOOKMARK","object":{"metadata":{"annotations":{"k8s.io/initial-events-end":"true"}}}}`
)

func TestAWatchThatIsNeverAnsweredEndsWithAStatus(t *testing.T) {
	t.Parallel()
	r := startBefore(t, policy.Proxy{CallTimeout: 300 * time.Millisecond}, hang)
	got := r.call(http.MethodGet, plainWatch, "")
	assert.Equal(t, http.StatusGatewayTimeout, got.code)
	assert.Contains(t, got.body, "GET /api/v1/secrets made no progress for 300ms")
	assert.Contains(t, r.scrape(), `syncgov_proxy_deadlines_exceeded_total{resource="secrets",verb="watch"} 1`)
}

// flushed compresses as the API server does, without ending the stream.
func flushed(t *testing.T, text string) string {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := io.WriteString(writer, text)
	require.NoError(t, err)
	require.NoError(t, writer.Flush())
	return compressed.String()
}

func TestAWatchIsTimedUntilItsInitialEventsHaveEnded(t *testing.T) {
	many := strings.Repeat(added, 1000)
	for name, c := range map[string]struct {
		path, accept, encoding, sent string
		ends                         bool
	}{
		"a quiet watch":              {path: plainWatch},
		"a list that never begins":   {path: streamingList, ends: true},
		"a list that stalls":         {path: streamingList, sent: many, ends: true},
		"a whole list":               {path: streamingList, sent: many + bookmark},
		"a stall in gzip":            {path: streamingList, encoding: "gzip", sent: flushed(t, many), ends: true},
		"a whole list in gzip":       {path: streamingList, encoding: "gzip", sent: flushed(t, many+bookmark)},
		"an unknown encoding":        {path: streamingList, encoding: "zstd", sent: many},
		"a list that has no end":     {path: plainWatch + "&sendInitialEvents=true", sent: many},
		"a table, which may hide it": {path: streamingList, accept: "application/json;as=Table", sent: many},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				request := parse(t, "GET "+c.path)
				request.Header.Set("Accept", c.accept)
				f := &forwarding{forwarder: &forwarder{settings: policy.Proxy{CallTimeout: time.Minute}, log: slog.New(slog.DiscardHandler)}, call: classify(request)}
				f.counters = newMeter().countersFor("watch", "secrets")
				silence := &slow{pauses: []time.Duration{time.Hour}}
				response, err := f.sendTimed(roundTripper(func(r *http.Request) (*http.Response, error) {
					silence.ctx = r.Context()
					body := io.NopCloser(io.MultiReader(iotest.HalfReader(strings.NewReader(c.sent)), silence))
					return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Encoding": {c.encoding}}, Body: body}, nil
				}), request)
				require.NoError(t, err)
				defer response.Body.Close()
				began := time.Now()
				got, err := io.ReadAll(response.Body)
				require.NoError(t, err, "the client must resume, and not list again")
				assert.True(t, strings.HasPrefix(string(got), c.sent))
				assert.Equal(t, map[bool]time.Duration{true: time.Minute, false: time.Hour}[c.ends], time.Since(began))
			})
		})
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestTheMarkIsFoundAcrossReads(t *testing.T) {
	stream := strings.NewReader(added + string(initialEventsEnd) + "rest")
	skipPast(iotest.OneByteReader(stream), initialEventsEnd)
	assert.Equal(t, len("rest"), stream.Len())
}
