// Package input reads files of manifests for the commands that need no cluster.
//
// A parsed document takes tens of times its size in memory. So a file stays text, and only one
// document, or a few items of a List, are parsed at a time.
package input

import (
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/syncgov/syncgov/internal/rawjson"
)

// MaxBytes is the largest file that is read.
const MaxBytes = 32 << 20

// Stdin is how messages call standard input.
const Stdin = "<stdin>"

// File is the text of a file, in UTF-8 and with Unix line ends.
type File struct {
	Name string
	text string
}

// Files that were joined with cat carry their byte order marks along.
var lineEnds = strings.NewReplacer("\r\n\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n")

// Read takes UTF-8, or UTF-16 with a byte order mark, as kubectl does.
func Read(name string, stream io.Reader) (File, error) {
	limited := &io.LimitedReader{R: stream, N: MaxBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	switch {
	case limited.N == 0:
		return File{}, fmt.Errorf("%s is over the limit of %d MiB; split it", name, MaxBytes>>20)
	case err != nil:
		return File{}, fmt.Errorf("reading %s: %w", name, err)
	}
	return Text(name, rawjson.InPlace(text)), nil
}

// Text is a File for manifests that stand within another, as a patch does.
func Text(name, text string) File { return File{Name: name, text: lineEnds.Replace(text)} }

// ReadFile is Read for a path.
func ReadFile(path string) (File, error) {
	stream, err := os.Open(path) //nolint:gosec // The user names it.
	if err != nil {
		return File{}, err
	}
	defer stream.Close()
	return Read(path, stream)
}

// Size is in bytes.
func (f File) Size() int { return len(f.text) }

// Blank is true for what a failed `helm template` pipes on.
func (f File) Blank() bool { return strings.TrimSpace(f.text) == "" }

// Error is a fault at a line of a file.
type Error struct {
	File string
	Line int
	// Fault quotes nothing from the file. Cause is the parser's own words, which may.
	Fault, Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message()) }

// Message is the error without its place.
func (e *Error) Message() string { return strings.TrimSuffix(e.Fault+": "+e.Cause, ": ") }

// piece is a stretch of a file, and the line at which it starts.
type piece struct {
	file, text string
	line       int
}

// slice costs as much as the text before start is long, so callers cut from what is left.
func (p piece) slice(start, end int) piece {
	return piece{p.file, p.text[start:end], p.line + strings.Count(p.text[:start], "\n")}
}

func (p piece) from(start int) piece { return p.slice(start, len(p.text)) }

// Document is what stands between two lines of ---, or one of several JSON values in a row.
type Document struct {
	piece
	isJSON bool
}

// Text is the document as it was written, comments and all.
func (d Document) Text() string { return d.text }

// Documents parses no YAML, so it is cheap to call again.
func (f File) Documents() iter.Seq[Document] {
	return func(yield func(Document) bool) {
		for rest := (piece{f.Name, f.text, 1}); rest.text != ""; {
			end, next := separator(rest.text)
			if part := rest.slice(0, end); strings.TrimSpace(part.text) != "" && !part.documents(yield) {
				return
			}
			rest = rest.from(next)
		}
	}
}

func (p piece) documents(yield func(Document) bool) bool {
	if !looksLikeJSON(p.text) || p.jsonError() != nil {
		return yield(Document{piece: p})
	}
	for value := range p.jsonValues() {
		if !yield(Document{piece: value, isJSON: true}) {
			return false
		}
	}
	return true
}

// separator finds the first ---. Whatever follows it on its line belongs to the next document.
func separator(text string) (start, end int) {
	for line := range strings.Lines(text) {
		if after, found := strings.CutPrefix(line, "---"); found && (endsWord(after) || after[0] == '#') {
			return start, start + len(line) - len(strings.TrimLeft(after, " \t\n"))
		}
		start += len(line)
	}
	return start, start
}

func endsWord(after string) bool { return after == "" || strings.ContainsAny(after[:1], " \t\n") }
