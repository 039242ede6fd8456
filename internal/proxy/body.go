package proxy

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
)

const (
	// maxObject is the API server's limit for the body of a write.
	maxObject = 3 << 20
	// smallUpload is the most that a write holds without waiting for its turn: the least window of HTTP/2.
	smallUpload = 64 << 10
	// maxFrame is the most that Go's HTTP/2 transport copies a body into, to send it.
	maxFrame = 512 << 10
	// maxListStart is how much of a list is read before any of it is passed on.
	maxListStart = 32 << 10
)

// uploadCost is what prepareBody and the transport will hold of a request.
func uploadCost(request *http.Request) int64 {
	if size := request.ContentLength; size >= 0 && size <= maxObject {
		return size + min(size, maxFrame)
	}
	return maxFrame
}

// prepareBody takes a write into memory. The transport can then send it again when an API server
// that shuts down turns it away unread, as the client's own would. A body of unknown size streams.
func prepareBody(request *http.Request, progress func()) error {
	if request.Body == nil {
		return nil
	}
	request.Body = &countedBody{request.Body, func(int) { progress() }}
	if request.ContentLength <= 0 || request.ContentLength > maxObject {
		return nil
	}
	content := make([]byte, request.ContentLength)
	_, err := io.ReadFull(request.Body, content)
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	request.Body = io.NopCloser(bytes.NewReader(content))
	return err
}

// readAhead holds the status line back until limit bytes have arrived, or memory runs short. A
// stall within that can still be answered with a Status; a later one can only break the stream.
func readAhead(response *http.Response, limit int, account *account) error {
	body := &readAheadBody{rest: response.Body}
	response.Body = body
	for size := 0; size < limit && account.take(account.spare, bufferSize); {
		buffer := copyBuffers.Get()
		n, err := fill(buffer[:min(bufferSize, limit-size)], body.rest)
		body.lent, body.start, size = append(body.lent, buffer), append(body.start, buffer[:n]), size+n
		switch {
		case err == nil:
			continue
		case !errors.Is(err, io.EOF):
			return errors.Join(err, body.Close())
		case size > 0:
			response.ContentLength = int64(size) // Spares ReverseProxy a flush for each write.
		}
		break
	}
	return nil
}

// fill differs from io.ReadFull in that a clean end stays io.EOF, and can be told from a broken one.
func fill(buffer []byte, from io.Reader) (filled int, err error) {
	for n := 0; filled < len(buffer) && err == nil; filled += n {
		n, err = from.Read(buffer[filled:])
	}
	return filled, err
}

type readAheadBody struct {
	start, lent net.Buffers
	rest        io.ReadCloser
}

func (b *readAheadBody) Read(buffer []byte) (int, error) {
	if n, _ := b.start.Read(buffer); n > 0 {
		return n, nil
	}
	return b.rest.Read(buffer)
}

func (b *readAheadBody) Close() error {
	for _, buffer := range b.lent {
		copyBuffers.Put(buffer)
	}
	b.start, b.lent = nil, nil
	return b.rest.Close()
}

// countedBody tells the size of each read.
type countedBody struct {
	io.ReadCloser
	count func(bytes int)
}

func (b *countedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.count(n)
	return n, err
}
