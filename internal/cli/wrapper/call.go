package wrapper

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// firstExtraFile is the descriptor of the first of a command's ExtraFiles.
const firstExtraFile = 3

// call is a `helm template`, made repeatable and freed of our own settings.
type call struct {
	args []string
	// stdin is nil unless an argument names it. replays are what the arguments find under /dev/fd.
	stdin   []byte
	replays [][]byte

	// chart is empty unless it is a folder.
	chart, namespace string
	// files and assignments are the values that could be read, each in rising order of precedence.
	files       [][]byte
	assignments [][2]string
	settings
}

// isTemplate finds the command among the global flags, nearly all of which take a value.
func isTemplate(args []string) bool {
	if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		return false
	}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !strings.HasPrefix(arg, "-"):
			return arg == "template"
		case arg == "--debug", arg == "--kube-insecure-skip-tls-verify", strings.Contains(arg, "="):
		case strings.HasPrefix(arg, "--") || len(arg) == len("-n"):
			i++
		}
	}
	return false
}

func (c *call) has(flag string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
}

func readCall(args []string) (*call, error) {
	c := &call{namespace: os.Getenv("HELM_NAMESPACE")}
	rewriters := map[string]func(string) (string, error){
		"-f": c.valuesFiles, "--values": c.valuesFiles, "--set-file": c.setFiles,
		"--set": c.set, "--set-string": c.set, "--set-json": c.setJSON, "--set-literal": c.set,
		"-n": c.setNamespace, "--namespace": c.setNamespace,
	}
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if short := args[i][:min(len(args[i]), len("-f"))]; rewriters[short] != nil && flag != short {
			flag, value, joined = short, args[i][len(short):], true
		}
		given := args[i : i+1]
		rewrite := rewriters[flag]
		if rewrite == nil || !joined && i+1 == len(args) {
			c.args = append(c.args, given...)
			c.readChart(args[i])
			continue
		}
		if !joined {
			given = args[i : i+2]
			value = given[1]
			i++
		}
		switch rewritten, err := rewrite(value); {
		case err != nil:
			return nil, err
		case rewritten == value:
			c.args = append(c.args, given...)
		case rewritten != "":
			c.args = append(c.args, flag, rewritten)
		}
	}
	return c, c.resolve()
}

func (c *call) setNamespace(name string) (string, error) {
	c.namespace = name
	return name, nil
}

// readChart takes in the chart's own values, if arg is its folder.
func (c *call) readChart(arg string) {
	if _, err := os.Stat(filepath.Join(arg, "Chart.yaml")); err == nil {
		own, _ := os.ReadFile(filepath.Join(arg, "values.yaml")) //nolint:gosec // The caller named it.
		c.chart, c.files = arg, slices.Insert(c.files, 0, own)
	}
}

func (c *call) valuesFiles(list string) (string, error) {
	paths := strings.Split(list, ",")
	for i, path := range paths {
		content, repeatable, err := c.read(path)
		if err != nil {
			return "", err
		}
		c.files = append(c.files, content)
		if rest, had := withoutSettings(content); had || !repeatable {
			paths[i] = c.replay(path, rest)
		}
	}
	return strings.Join(paths, ","), nil
}

func (c *call) setFiles(list string) (string, error) {
	pairs := strings.Split(list, ",")
	for i, pair := range pairs {
		key, path, _ := strings.Cut(pair, "=")
		content, repeatable, err := c.read(path)
		if err != nil {
			return "", err
		}
		c.assignments = append(c.assignments, [2]string{key, string(content)})
		if !repeatable {
			pairs[i] = key + "=" + c.replay(path, content)
		}
	}
	return strings.Join(pairs, ","), nil
}

func isStdin(path string) bool {
	return slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"}, strings.TrimSpace(path))
}

// read leaves to Helm what is no file here, such as a URL, and what it cannot open.
func (c *call) read(path string) (content []byte, repeatable bool, err error) {
	source := os.Stdin
	if !isStdin(path) {
		if source, err = os.Open(path); err != nil { //nolint:gosec // The caller named it.
			return nil, true, nil // Helm says it best.
		}
		defer source.Close()
		info, err := source.Stat()
		if err != nil || info.IsDir() {
			return nil, true, nil // As above.
		}
		repeatable = info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/fd/") && !strings.HasPrefix(path, "/proc/self/fd/")
	}
	if content, err = io.ReadAll(source); err != nil {
		return nil, false, fmt.Errorf("reading the values in %s: %w", path, err)
	}
	return content, repeatable, nil
}

// replay returns the path under which each run of Helm finds content.
func (c *call) replay(path string, content []byte) string {
	if isStdin(path) {
		c.stdin = append([]byte{}, slices.Concat(c.stdin, content)...)
		return path
	}
	c.replays = append(c.replays, content)
	return "/dev/fd/" + strconv.Itoa(firstExtraFile+len(c.replays)-1)
}

// set takes our own assignments out of a list of them.
func (c *call) set(list string) (string, error) {
	var others []string
	for _, assignment := range splitUnescaped(list) {
		key, value, _ := strings.Cut(assignment, "=")
		c.assignments = append(c.assignments, [2]string{key, strings.ReplaceAll(value, `\,`, ",")})
		if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(key)), strings.ToLower(settingsKey)+".") {
			others = append(others, assignment)
		}
	}
	return strings.Join(others, ","), nil
}

func splitUnescaped(list string) (items []string) {
	for item := range strings.SplitSeq(list, ",") {
		if last := len(items) - 1; last >= 0 && strings.HasSuffix(items[last], `\`) {
			items[last] += "," + item
		} else {
			items = append(items, item)
		}
	}
	return items
}
