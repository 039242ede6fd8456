package integration

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

// shell runs scripts in which helm is the wrapper, and $HELM the real one.
type shell struct {
	*cluster.Cluster
	t *testing.T
	// path is the folders of PATH, and wrapper and helm are two of them.
	path          []string
	wrapper, helm string
}

func newShell(t *testing.T) *shell {
	t.Parallel()
	helm, err := tools.Helm4.Path(t.Context())
	require.NoError(t, err)
	s := &shell{Cluster: shared.For(t), t: t, wrapper: t.TempDir(), helm: filepath.Dir(helm)}
	require.Zero(t, s.Syncgov("helm-install", s.wrapper).Code)
	s.path = []string{s.wrapper, s.helm}
	return s
}

// program makes a folder whose helm is a script.
func (s *shell) program(script string) string {
	dir := s.t.TempDir()
	// Written by another process, since a file that this one has had open for writing can still be busy.
	require.Zero(s.t, s.Run("#!/bin/bash\n"+script+"\n", "sh", "-c", `cat > "$0" && chmod +x "$0"`, filepath.Join(dir, "helm")).Code)
	return dir
}

func (s *shell) env() []string {
	return []string{"PATH=" + strings.Join(s.path, ":") + ":/usr/bin:/bin", "HELM=" + filepath.Join(s.helm, "helm")}
}

func (s *shell) run(script string, args ...string) cluster.Output {
	return s.Run("", "env", append(append(s.env(), "bash", "-c", script, "bash"), args...)...)
}

func TestAllButARenderPassesThroughTheWrapper(t *testing.T) {
	s := newShell(t)
	s.path[1] = s.program(`printf '[%s]' "$@"; cat; echo problem >&2; exit 7`)
	for _, args := range [][]string{{"version", "--short"}, {"--help"}, {"help", "template"}, {"-n", "template", "list", "a b", ""}, {"template", "-h"}} {
		want := cluster.Output{Stdout: "[" + strings.Join(args, "][") + "]input\n", Stderr: "problem\n", Code: 7}
		assert.Equal(t, want, s.run(`echo input | helm "$@"`, args...))
	}
	assert.Equal(t, cluster.Output{Stdout: "[template][-f][-][--set=a=b]input\n", Stderr: "problem\n", Code: 7}, s.run(`echo input | helm template -f - --set=a=b`))
}

func TestAChartWithNothingGeneratedIsPrintedAsHelmPrintsIt(t *testing.T) {
	s := newShell(t)
	for _, chart := range []string{cluster.Chart(), "/no/such/chart"} {
		assert.Equal(t, s.run(`$HELM template "$1"`, chart), s.run(`helm template "$1"`, chart))
	}
}

func TestValuesReachBothRenders(t *testing.T) {
	s := newShell(t)
	chart := writeChart(s.Cluster, "password", "")
	require.NoError(t, os.WriteFile(filepath.Join(chart, "values.schema.json"), []byte(`{"additionalProperties": false, "properties": {"user": {}}}`), 0o600))
	const values = `printf 'user: piped\r\nsyncgovHelm: {rotate: 7}\r\n'`
	for _, script := range []string{
		values + ` | helm template "$1" -f -`,
		values + ` | helm --debug template "$1" --values=/dev/stdin`,
		`helm template "$1" -f <(` + values + `)`,
		`cd "$2"; mkfifo pipe; ` + values + ` > pipe & helm template "$1" -fpipe`,
		`cd "$2"; ` + values + ` > file; helm template "$1" --values file`,
		`helm template "$1" --set-file user=<(printf piped) --set-string syncgovHelm.rotate=7`,
		`helm template "$1" --set user=piped,syncgovHelm.rotate=7`,
	} {
		output := s.run(script, chart, t.TempDir())
		require.Zero(t, output.Code, "%s: %s", script, output.Stderr)
		assert.Contains(t, output.Stdout, "user: piped", script)
		assert.Contains(t, output.Stdout, "syncgov.io/keep: '/data/password'", script)
		assert.Contains(t, output.Stdout, "syncgov.io/rotate: '7'", script)
	}
	assert.Contains(t, s.run(`helm template "$1" --set syncgovHelm.rotat=7`, chart).Stderr, `"syncgovHelm.rotat" is unknown`)
}

func TestWrappersStack(t *testing.T) {
	s := newShell(t)
	chart, second := writeChart(s.Cluster, "password", ""), t.TempDir()
	require.Zero(t, s.Syncgov("helm-install", second).Code)
	const adds = ` "$@" --set user=stacked`
	for name, path := range map[string][]string{
		"one after ours":           {s.wrapper, s.program(`exec $HELM` + adds)},
		"one that calls helm back": {s.wrapper, s.program(`exec helm` + adds), s.helm},
		"one before ours":          {s.program(`exec ` + s.wrapper + `/helm` + adds), s.wrapper, s.helm},
		"ours twice":               {s.wrapper, second, s.program(`exec $HELM` + adds)},
	} {
		s.path = path
		output := s.run(`helm template "$1"`, chart)
		assert.Contains(t, output.Stdout, "user: stacked", name)
		assert.Equal(t, 2, strings.Count(output.Stdout, "syncgov.io/generated"), "%s: %s", name, output.Stderr)
	}
	s.path = []string{s.wrapper, s.program(`exec helm "$@"`)}
	assert.Contains(t, s.run(`helm version`).Stderr, "in a circle")
}

func TestAFailedSecondRenderLosesNoPassword(t *testing.T) {
	s := newShell(t)
	s.path[1] = s.program(`mkdir "$2/taken" 2>/dev/null || { echo broken >&2; exit 1; }; echo "kind: $3"`)
	harmless := s.run(`helm template "$1" Service`, t.TempDir())
	assert.Equal(t, "kind: Service\n", harmless.Stdout)
	assert.Regexp(t, "unmarked.*broken", harmless.Stderr)
	assert.Zero(t, harmless.Code)

	secret := s.run(`helm template "$1" Secret`, t.TempDir())
	assert.Empty(t, secret.Stdout)
	assert.Regexp(t, "(?s)broken.*would replace the live passwords", secret.Stderr)
	assert.NotZero(t, secret.Code)
}

func TestASignalReachesHelmAndEndsTheWrapperAlike(t *testing.T) {
	s := newShell(t)
	s.path[1] = s.program(`echo started >&9; exec sleep 600`)
	started, writer, err := os.Pipe()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", "exec helm template chart 9>&3")
	cmd.Env, cmd.ExtraFiles = s.env(), []*os.File{writer}
	require.NoError(t, cmd.Start())
	require.NoError(t, writer.Close())
	lines := bufio.NewScanner(started)
	for range 2 {
		require.True(t, lines.Scan())
	}

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, cmd.Wait(), "signal: terminated")
	assert.False(t, lines.Scan(), "both runs of Helm have ended")
}
