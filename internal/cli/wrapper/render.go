package wrapper

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// render is one run of Helm.
type render struct {
	stdout, stderr string
	started, ended time.Time
	// stopped says how it failed, if it did.
	stopped error
}

// renderer runs Helm, and passes signals on to it.
type renderer struct {
	helm helm
	call *call

	mu       sync.Mutex
	running  []*os.Process
	received os.Signal
}

func newRenderer(next helm, call *call) *renderer {
	r := &renderer{helm: next, call: call}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	go func() {
		for received := range signals {
			r.mu.Lock()
			r.received = received
			for _, process := range r.running {
				_ = process.Signal(received) // It may have ended.
			}
			r.mu.Unlock()
		}
	}()
	return r
}

func (r *renderer) interrupted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.received != nil
}

// render runs Helm several times at once. One that fails beside one that works gets a second try
// alone, as the two may have met in Helm's cache. Those that worked come first.
func (r *renderer) render(count int) []render {
	renders := make([]render, count)
	var running sync.WaitGroup
	for i := range renders {
		running.Go(func() { renders[i] = r.once(i == 0) })
		if r.call.has("--dependency-update") { // It writes into the chart's folder.
			running.Wait()
		}
	}
	running.Wait()
	if r.interrupted() {
		return renders
	}
	if renders[0].stopped != nil && renders[count-1].stopped == nil {
		slices.Reverse(renders)
	}
	if renders[0].stopped == nil && renders[count-1].stopped != nil {
		renders[count-1] = r.once(false)
	}
	return renders
}

func (r *renderer) once(first bool) (result render) {
	var stdout, stderr strings.Builder
	cmd := &exec.Cmd{Path: r.helm.path, Args: append([]string{r.helm.path}, r.call.args...), Stdout: &stdout, Stderr: &stderr}
	cmd.Env = append(slices.Clip(r.helm.env), renderingVariable+"=1")
	if r.call.stdin != nil {
		cmd.Stdin = bytes.NewReader(r.call.stdin)
	} else if first {
		cmd.Stdin = os.Stdin
	}
	// Values may be secret, so they go through pipes and never to a disk.
	for _, content := range r.call.replays {
		reader, writer, err := os.Pipe()
		if err != nil {
			return render{stopped: fmt.Errorf("passing values on to Helm: %w", err)}
		}
		defer reader.Close()
		go func() {
			defer writer.Close()
			_, _ = writer.Write(content) // Helm may stop before it reads them.
		}()
		cmd.ExtraFiles = append(cmd.ExtraFiles, reader)
	}

	result.started = time.Now()
	if result.stopped = r.start(cmd); result.stopped == nil {
		result.stopped = cmd.Wait()
	}
	result.stdout, result.stderr, result.ended = stdout.String(), stderr.String(), time.Now()
	return result
}

func (r *renderer) start(cmd *exec.Cmd) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	r.running = append(r.running, cmd.Process)
	if r.received != nil {
		_ = cmd.Process.Signal(r.received) // It may have ended.
	}
	return nil
}
