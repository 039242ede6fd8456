package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPanicAdmitsTheWriteUntouched(t *testing.T) {
	var logged string
	log := funcr.New(func(_, line string) { logged += line }, funcr.Options{})
	handler := newServer(log, nil).handler("/panic", func(*review) *response {
		panic("hunter2")
	})
	response, _ := admit(t, handler, "/panic", update("", "secrets", "{}", "{}"))
	assert.True(t, response.Allowed)
	assert.Nil(t, response.Patch)
	assert.Contains(t, logged, "the write is admitted")
	assert.NotContains(t, logged, "hunter2")
}

type endless struct{ read int }

func (e *endless) Read(buffer []byte) (int, error) {
	e.read += len(buffer)
	return len(buffer), nil
}

func TestLimits(t *testing.T) {
	d := newServer(logr.Discard(), nil)
	status := func(length int64, body io.Reader) int {
		sent, recorder := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", body), httptest.NewRecorder()
		sent.ContentLength = length
		d.handler("/limits", func(*review) *response { return new(response) }).ServeHTTP(recorder, sent)
		return recorder.Code
	}
	var declared, undeclared endless
	assert.Equal(t, http.StatusRequestEntityTooLarge, status(1<<40, &declared))
	assert.Zero(t, declared.read)
	assert.Equal(t, http.StatusRequestEntityTooLarge, status(-1, &undeclared))
	assert.LessOrEqual(t, undeclared.read, maxReviewBytes+1)
	assert.Equal(t, http.StatusBadRequest, status(100, strings.NewReader("{}")))
	assert.Equal(t, http.StatusBadRequest, status(2, strings.NewReader("{}")))
	assert.Equal(t, http.StatusOK, status(-1, strings.NewReader(`{"request":{"uid":"1"}}`)))

	assert.Equal(t, largeBytesInFlight, d.large.free, "every request gave its memory back")

	padded := `{"request":{"uid":"1"}}` + strings.Repeat(" ", 2*freeBytes)
	require.True(t, (&body{budget: d.large}).reserveForGood(largeBytesInFlight))
	assert.Equal(t, http.StatusOK, status(int64(len(padded)), strings.NewReader(padded)), "large requests hold up no small one")
	require.True(t, (&body{budget: d.small}).reserveForGood(smallBytesInFlight))
	assert.Equal(t, http.StatusServiceUnavailable, status(int64(len(padded)), strings.NewReader(padded)))
	assert.Equal(t, http.StatusOK, status(23, strings.NewReader(padded[:23])), "the usual review waits for no memory")
}

// reserveForGood plays a request that has arrived whole.
func (b *body) reserveForGood(size int) bool {
	defer b.progress(false)
	return b.tryReserve(size)
}

func TestABodyTakesMemoryOnlyAsItArrives(t *testing.T) {
	for sent, most := range map[int]int{0: 0, freeBytes - 1: 0, freeBytes: growth * freeBytes, 1 << 20: growth << 20} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(strings.Repeat(" ", sent)))
		request.ContentLength = maxReviewBytes
		cutShort := body{budget: &budget{free: largeBytesInFlight}, connection: http.NewResponseController(httptest.NewRecorder())}
		_, err := cutShort.read(request)
		require.Error(t, err)
		assert.LessOrEqual(t, cutShort.held, most, sent)
	}
}

// deadlines notes that a read was cut off.
type deadlines struct {
	http.ResponseWriter
	cut bool
}

func (d *deadlines) SetReadDeadline(time.Time) error { d.cut = true; return nil }

func TestAStalledBodyIsCutOffOnlyWhenAnotherWaits(t *testing.T) {
	pool, connection := &budget{free: 100}, new(deadlines)
	stalled, waiting := &body{budget: pool, connection: http.NewResponseController(connection)}, &body{budget: pool}
	require.True(t, stalled.tryReserve(60))
	stalled.awaited = time.Now().Add(-2 * stallTimeout)
	assert.True(t, waiting.reserveForGood(40))
	assert.False(t, connection.cut)
	assert.False(t, waiting.tryReserve(160))
	assert.True(t, connection.cut)
	stalled.release()
	assert.True(t, waiting.tryReserve(160), "the oldest can always finish")
}

func TestADrainingReplicaClosesItsConnections(t *testing.T) {
	draining := make(chan struct{})
	routes, review := testHandlers(t).mux(draining), update("", "secrets", "{}", "{}")
	assert.Empty(t, post(routes, "/mutate/objects", review).Header().Get("Connection"))
	close(draining)
	assert.Equal(t, "close", post(routes, "/mutate/objects", review).Header().Get("Connection"))
}
