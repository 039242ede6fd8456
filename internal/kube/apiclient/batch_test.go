package apiclient

import (
	"bytes"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyASteadyTrickleIsBatched(t *testing.T) {
	for name, test := range map[string]struct {
		firstBytes int
		gap, want  time.Duration
	}{
		"soon after other data": {10, 20 * time.Millisecond, batchPeriod},
		"after a quiet period":  {10, time.Second, time.Second},
		"in the same burst":     {10, time.Millisecond, time.Millisecond},
		"after a flood":         {floodBytes, 20 * time.Millisecond, 20 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ours, theirs := net.Pipe()
				go func() {
					time.Sleep(time.Second)
					_, _ = theirs.Write(make([]byte, test.firstBytes))
					time.Sleep(test.gap)
					_, _ = theirs.Write([]byte("event"))
					_ = theirs.Close()
				}()
				start := time.Now().Add(time.Second)
				all, err := io.ReadAll(&pacedReader{conn: ours})
				require.NoError(t, err)
				assert.True(t, bytes.HasSuffix(all, []byte("event")))
				assert.Equal(t, test.want, time.Since(start))
			})
		})
	}
}
