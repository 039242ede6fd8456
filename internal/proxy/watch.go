package proxy

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// initialEventsEnd marks the bookmark that ends a streaming list, alike in JSON, protobuf and CBOR.
var initialEventsEnd = []byte(metav1.InitialEventsAnnotationKey)

// watchBody ends cleanly whatever went wrong: client-go resumes a watch whose connection was lost,
// but lists everything again after a stream error.
type watchBody struct{ io.ReadCloser }

func (b watchBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

// followInitialEvents calls ended once the first part of a streaming list has passed, or when that
// cannot be told.
func followInitialEvents(response *http.Response, ended func()) {
	copied, copies := io.Pipe()
	encoding := response.Header.Get("Content-Encoding")
	response.Body = &teeBody{response.Body, copies}
	go func() {
		defer ended()
		defer copied.Close()
		if encoding == "" {
			skipPast(copied, initialEventsEnd)
		} else if inflated, err := gzip.NewReader(copied); err == nil {
			skipPast(inflated, initialEventsEnd)
		}
	}()
}

func skipPast(stream io.Reader, mark []byte) {
	buffer := make([]byte, 4<<10)
	for kept := 0; ; {
		n, err := stream.Read(buffer[kept:])
		if n += kept; err != nil || bytes.Contains(buffer[:n], mark) {
			return
		}
		kept = copy(buffer, buffer[max(0, n-len(mark)):n]) // The mark may lie across two reads.
	}
}

// teeBody shows a body to a second reader, for as long as that one reads.
type teeBody struct {
	io.ReadCloser
	copies *io.PipeWriter
}

func (b *teeBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	_, _ = b.copies.Write(buffer[:n])
	return n, err
}

func (b *teeBody) Close() error {
	_ = b.copies.Close()
	return b.ReadCloser.Close()
}
