package inject

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/syncgov/syncgov/internal/cli/input"
)

// Write prints the whole input as YAML. The sidecar can be many times the size of its pod, so each
// is made again here, and none is held in memory.
func (r *Result) Write(to io.Writer) error {
	out := bufio.NewWriter(to) // It keeps its first error for Flush.
	pending, number := r.changed, 0
	for document := range r.file.Documents() {
		// kubectl takes a stream that starts with { for JSON, so the first document has its separator too.
		_, _ = out.WriteString("---\n")
		inside := 0
		for inside < len(pending) && pending[inside].document == number {
			inside++
		}
		if inside == 0 {
			_, _ = out.WriteString(strings.TrimSuffix(document.Text(), "\n"))
			_ = out.WriteByte('\n')
		} else if err := r.rewrite(out, document, pending[:inside]); err != nil {
			return err
		}
		pending, number = pending[inside:], number+1
	}
	return out.Flush()
}

// rewrite prints a document whose pods get the sidecar. Lists within a List become part of it.
func (r *Result) rewrite(out *bufio.Writer, document input.Document, pending []candidate) error {
	number := 0
	for item, fault := range document.Items() {
		if fault != nil {
			return fault
		}
		var content string
		if len(pending) > 0 && pending[0].item == number {
			injected, _, err := r.inject(pending[0])
			if err != nil {
				return err
			}
			content, pending = injected, pending[1:]
		} else {
			value, err := item.JSON()
			if err != nil {
				return err
			}
			content = value.Raw
		}
		if item.Listed {
			content = "[" + content + "]"
		}
		if item.Listed && number == 0 {
			_, _ = out.WriteString("apiVersion: v1\nkind: List\nitems:\n")
		}
		text, err := toYAML(content)
		if err != nil {
			return err
		}
		_, _ = out.Write(text)
		number++
	}
	return nil
}

// toYAML decodes first, since JSON has escapes, such as \/, that the YAML parser refuses.
// Version 2 of the library is kubectl's, and quotes what that would misread.
func toYAML(document string) ([]byte, error) {
	var value any
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return yaml.Marshal(value)
}
