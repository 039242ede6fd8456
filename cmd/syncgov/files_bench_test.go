package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/cli/input"
)

const (
	jsonDeployment = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","labels":{"syncgov.io/mode":"audit"}},` +
		`"spec":{"template":{"spec":{"containers":[{"name":"web","image":"web:1"}]}}}}`
	yamlDeployment = "  apiVersion: apps/v1\n  kind: Deployment\n  metadata:\n    name: web\n    labels:\n      syncgov.io/mode: audit\n" +
		"  spec:\n    template:\n      spec:\n        containers:\n        - name: web\n          image: web:1\n"
)

// BenchmarkFiles runs check and inject at two sizes, up to the limit. A linear command has the same MB/s at both.
// peak/input is the most memory that the process held, over the size of the file.
func BenchmarkFiles(b *testing.B) {
	dense := strings.TrimSuffix(jsonDeployment, "}") + `,"dense":[` + strings.Repeat(`{"a":0},`, 49_000) + "0]}"
	for _, shape := range []struct{ name, head, repeated, tail string }{
		{"yaml-documents", "", "---\n" + yamlDeployment, ""},
		{"yaml-list", "apiVersion: v1\nitems:\n", "-" + yamlDeployment[1:], "kind: List\n"},
		{"json-list", `{"items":[`, jsonDeployment + ",", `{}],"kind":"List"}`},
		{"json-dense", `{"items":[`, dense + ",", `{}],"kind":"List"}`},
		{"yaml-dense", "", "---\n" + yamlDeployment + "  dense:\n" + strings.Repeat("  - a: b\n", 49_000), ""},
		{"json-no-object", "[", "0,", "0]"},
		{"yaml-no-object", "", "- 0\n", ""},
	} {
		for _, mib := range []int{13, input.MaxBytes >> 20} {
			path := filepath.Join(b.TempDir(), "input")
			text := shape.head + strings.Repeat(shape.repeated, (mib<<20-len(shape.head+shape.tail))/len(shape.repeated)) + shape.tail
			require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
			for _, command := range []string{"check", "inject"} {
				b.Run(fmt.Sprintf("%s/%s/%dMiB", command, shape.name, mib), func(b *testing.B) {
					b.SetBytes(int64(len(text)))
					for b.Loop() {
						ratio := peakOf(b, command, path) / float64(len(text))
						b.ReportMetric(ratio, "peak/input")
						assert.Less(b, ratio, 20.0)
					}
				})
			}
		}
	}
}

// peakOf runs a command in a process of its own, and returns its largest resident size in bytes.
func peakOf(b *testing.B, command, path string) float64 {
	child := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkChild$", "-test.benchtime=1x", command, path) //nolint:gosec // This program.
	child.Env = append(os.Environ(), "GOGC=100")
	output, err := child.CombinedOutput()
	require.NoError(b, err, string(output))
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(output)
	require.NotNil(b, match, string(output))
	kib, err := strconv.ParseFloat(string(match[1]), 64)
	require.NoError(b, err)
	return kib * 1024
}

// BenchmarkChild is that process.
func BenchmarkChild(b *testing.B) {
	if flag.NArg() == 0 {
		b.Skip("BenchmarkFiles runs this")
	}
	root := newRoot()
	root.SetArgs(flag.Args())
	root.SetOut(io.Discard)
	root.SetErr(io.Discard)
	require.NoError(b, root.Execute())
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(b, err)
	fmt.Print(string(status))
}
