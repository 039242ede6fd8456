package cluster

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/syncgov/syncgov/test/tools"
)

// T is what the package needs of a testing.T. Main provides one outside of tests.
type T interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Failed() bool
	FailNow()
}

// Main runs a function like a test, and returns an exit code.
func Main(run func(T)) int {
	s := new(script)
	for _, step := range []func(){func() { run(s) }, s.cleanUp} {
		done := make(chan struct{})
		go func() {
			defer close(done)
			step()
		}()
		<-done
	}
	if s.failed.Load() {
		return 1
	}
	return 0
}

type script struct {
	cleanups []func()
	failed   atomic.Bool
}

func (*script) Helper()                  {}
func (*script) Context() context.Context { return context.Background() }
func (s *script) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }
func (s *script) Failed() bool           { return s.failed.Load() }

func (*script) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *script) Errorf(format string, args ...any) {
	exit.Lock() // After Ctrl-C this never returns, as what fails then is no news.
	defer exit.Unlock()
	s.Logf(tools.Fatal+": "+format, args...)
	s.failed.Store(true)
}

func (s *script) FailNow() {
	s.failed.Store(true)
	runtime.Goexit()
}

func (s *script) cleanUp() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

const (
	// patience is generous, for two busy cores. Only a failing test waits that long.
	patience     = 2 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// Await returns once a condition holds, and fails if it never does.
func (c *Cluster) Await(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			c.t.Errorf("after %s, it is still not true that %s", patience, what)
			c.t.FailNow()
		}
	}
}

// Throughout fails if a condition stops holding within a period.
func (c *Cluster) Throughout(period time.Duration, what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(period); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if !holds() {
			c.t.Errorf("it stopped being true that %s", what)
			c.t.FailNow()
		}
	}
}

// AwaitCalm returns once a reading has stayed the same for a period, and fails if it never does.
func (c *Cluster) AwaitCalm(period time.Duration, what string, read func() string) {
	c.t.Helper()
	last, since := read(), time.Now()
	c.Await(what+" stays the same for "+period.String(), func() bool {
		if now := read(); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) >= period
	})
}
