// Package wrapper is `syncgov helm`: it runs the real Helm, and marks what `helm template` generates.
package wrapper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/syncgov/syncgov/internal/cli/generated"
	"github.com/syncgov/syncgov/internal/report"
)

const (
	maxWarning = 2000
	// gcPercent lets a usual render end before the first collection, which would double its cost.
	gcPercent = 800
)

// mayHoldPassword decides whether a render that could not be compared is safe to print unmarked.
var mayHoldPassword = regexp.MustCompile(`(?i)kind"?: *["']?Secret\b|passw|-----BEGIN |caBundle|://[^\s/]*:[^\s/]+@`)

// Run stands in for Helm, on the process's own streams, and returns the exit status. asHelm is true
// where the program was called by that name.
func Run(args []string, asHelm bool) (status int, err error) {
	next, err := findHelm(asHelm)
	if err != nil {
		return 0, err
	}
	if !isTemplate(args) || os.Getenv(renderingVariable) != "" {
		return next.become(args, asHelm)
	}
	debug.SetGCPercent(gcPercent)
	call, err := readCall(args)
	if err != nil {
		return 0, err
	}
	r := newRenderer(next, call)
	first, err := r.marked()
	if first.stopped != nil || err == nil {
		_, _ = io.WriteString(os.Stderr, first.stderr)
		_, err = io.WriteString(os.Stdout, first.stdout)
	}
	if first.stopped != nil {
		return endLike(first.stopped)
	}
	return 0, err
}

// become replaces this process, which leaves streams, signals and the exit status to Helm.
func (h helm) become(args []string, asHelm bool) (int, error) {
	if runtime.GOOS == "windows" {
		cmd := &exec.Cmd{Path: h.path, Args: append([]string{h.path}, args...), Env: h.env, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
		return endLike(cmd.Run())
	}
	name := h.path
	if asHelm { // Helm tells its plugins to call it by this name, which brings their renders here.
		name = os.Args[0]
	}
	return 0, fmt.Errorf("running %s: %w", h.path, syscall.Exec(h.path, append([]string{name}, args...), h.env)) //nolint:gosec // That is the job.
}

// endLike gives Helm's exit status, or dies of the signal that Helm died of.
func endLike(err error) (int, error) {
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return 0, err
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return exit.ExitCode(), nil
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil && status.Signal() != syscall.SIGQUIT { // Go answers that with a stack dump.
		signal.Reset()
		if self.Signal(status.Signal()) == nil {
			time.Sleep(time.Second) // Delivery is not instant.
		}
	}
	const bySignal = 128
	return bySignal + int(status.Signal()), nil
}

// marked returns the first render, with its marks and our warnings.
func (r *renderer) marked() (render, error) {
	if !r.call.enabled {
		return r.render(1)[0], nil
	}
	if r.call.has("--output-dir") {
		return r.render(1)[0].warn("--output-dir is not marked, so no generated value in it is kept."), nil
	}
	renders := r.render(2)
	if renders[0].stopped != nil {
		return renders[0], nil //nolint:nilerr // The render carries Helm's failure.
	}
	result, err := r.compare(renders)
	if errors.Is(err, generated.ErrLaterRenders) {
		time.Sleep(time.Until(renders[0].ended.Truncate(time.Second).Add(time.Second)))
	}
	if errors.Is(err, generated.ErrLaterRenders) || errors.Is(err, generated.ErrMoreRenders) {
		renders = append(renders, r.render(2)...)
		result, err = r.compare(renders)
	}

	first := renders[0]
	if at := slices.IndexFunc(renders, func(each render) bool { return each.stopped != nil }); at >= 0 && r.interrupted() {
		return renders[at], nil
	}
	if err != nil && mayHoldPassword.MatchString(first.stdout) {
		return render{}, fmt.Errorf("%w\nPrinted nothing, since a deploy of an unmarked render would replace the live passwords. To accept that, set the Helm value %s.enabled=false", err, settingsKey)
	} else if err != nil {
		return first.warn(fmt.Sprintf("Printed the render unmarked: %v", err)), nil
	}
	first.stdout = result.Manifests
	return first.warn(result.Warnings...), nil
}

func (r *renderer) compare(renders []render) (result generated.Result, err error) {
	in := generated.Input{
		Started: renders[0].started, Ended: renders[0].ended, Namespace: r.call.namespace,
		Rotate: r.call.rotate, Key: digestKey(), Values: r.call.flatValues, Patches: r.call.patches(),
	}
	for _, each := range renders {
		if each.stopped != nil {
			return result, fmt.Errorf("one render worked, and another failed: %w: %s", each.stopped, strings.TrimSpace(each.stderr))
		}
		in.Renders = append(in.Renders, each.stdout)
	}
	defer func() {
		if cause := recover(); cause != nil { // Its text might hold a value.
			err = fmt.Errorf("internal error of type %T while comparing the renders; please report it", cause)
		}
	}()
	return generated.Mark(in)
}

func (r render) warn(warnings ...string) render {
	for _, warning := range warnings {
		r.stderr += "syncgov: " + report.Sanitize(warning, maxWarning) + "\n"
	}
	return r
}
