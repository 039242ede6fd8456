package apiclient

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"time"

	"k8s.io/client-go/rest"
)

const (
	// batchPeriod is how long a change may wait to be read together with others.
	batchPeriod = 200 * time.Millisecond
	// batchBuffer holds a few events, so that a batch takes few system calls.
	batchBuffer = 128 << 10
	// batchGap is the silence that ends a batch.
	batchGap = 2 * time.Millisecond
	// floodBytes in one batch are a list or a burst, which no pause may slow down.
	floodBytes = 1 << 20
)

// Batched gives a configuration for busy watches. Its connection lets data pile up in the kernel, and
// reads it once in a period: most of what a lone event costs is waking up for it. Data that comes
// after a quiet period is read at once.
func Batched(cluster *rest.Config) *rest.Config {
	batched, dial := rest.CopyConfig(cluster), cluster.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	batched.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return bufferedConn{conn, bufio.NewReaderSize(&pacedReader{conn: conn}, batchBuffer)}, nil
	}
	return batched
}

type bufferedConn struct {
	net.Conn
	buffered *bufio.Reader
}

func (c bufferedConn) Read(buffer []byte) (int, error) { return c.buffered.Read(buffer) }

// pacedReader reads until the socket falls silent, and then sleeps out the period.
type pacedReader struct {
	conn net.Conn
	// The current batch.
	began time.Time
	bytes int
}

func (r *pacedReader) Read(buffer []byte) (int, error) {
	_ = r.conn.SetReadDeadline(time.Now().Add(batchGap)) // A closed connection shows in the read.
	n, err := r.conn.Read(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		if r.bytes < floodBytes {
			time.Sleep(batchPeriod - time.Since(r.began))
		}
		_ = r.conn.SetReadDeadline(time.Time{})
		n, err = r.conn.Read(buffer)
		r.began, r.bytes = time.Now(), 0
	}
	r.bytes += n
	return n, err
}
