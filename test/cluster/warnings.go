package cluster

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Send is Do, and also returns the warnings that kubectl would print, one on each line.
func (c *Cluster) Send(method, path, contentType, body string) (answer gjson.Result, warnings string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	response, err := c.open(ctx, method, path, contentType, body)
	if err != nil {
		return answer, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		return answer, "", &StatusError{response.StatusCode, gjson.GetBytes(text, "message").Str, response.Header.Get("Retry-After")}
	}
	return gjson.ParseBytes(text), strings.Join(response.Header.Values("Warning"), "\n"), err
}
