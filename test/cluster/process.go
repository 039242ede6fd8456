package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/require"
)

// process is a child with a log file and a process group of its own.
type process struct {
	name, log string
	env       []string
	cmd       *exec.Cmd
	exited    chan struct{}
}

// start runs a program until the handle's test ends. If that fails, the end of the log is shown.
func (c *Cluster) start(name, program string, env []string, args ...string) *process {
	return c.startWith(childAttributes(), name, program, env, args...)
}

func (c *Cluster) startWith(attributes *syscall.SysProcAttr, name, program string, env []string, args ...string) *process {
	p := &process{name: name, log: c.WriteFile(c.Unique(name)+".log", ""), env: env, exited: make(chan struct{})}
	output, err := os.OpenFile(p.log, os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(c.t, err)
	defer output.Close()
	p.cmd = exec.Command(program, args...) //nolint:noctx // The cleanup ends it, and its children with it.
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = append(os.Environ(), env...), output, output, attributes

	started := make(chan error)
	go func() {
		runtime.LockOSThread() // The child is killed when this thread ends.
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait()
		}
		close(p.exited)
	}()
	require.NoError(c.t, <-started)

	atExit(c.t, func() {
		p.kill()
		if c.t.Failed() && name != "etcd" && name != "containerd" && !strings.HasPrefix(name, "kube") {
			c.t.Logf("the end of the log of %s:\n%s", name, p.tail())
		}
	})
	return p
}

// Spawn runs a program of the caller's own, with the handle's credentials. It returns the process
// id, what it has printed so far, and a way to end it early.
func (c *Cluster) Spawn(program string, args ...string) (pid int, output func() string, kill func()) {
	p := c.start(filepath.Base(program), program, []string{"KUBECONFIG=" + c.Kubeconfig}, args...)
	return p.cmd.Process.Pid, p.output, p.kill
}

func (p *process) again(c *Cluster) *process {
	return c.start(p.name, p.cmd.Path, p.env, p.cmd.Args[1:]...)
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) mustRun(t T) {
	if !p.running() {
		t.Errorf("%s ended (%s):\n%s", p.name, p.cmd.ProcessState, p.tail())
		t.FailNow()
	}
}

func (p *process) signal(sig syscall.Signal) {
	if p.running() {
		_ = syscall.Kill(-p.cmd.Process.Pid, sig)
	}
}

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

func (p *process) tail() string {
	text := p.output()
	return text[max(0, len(text)-3000):]
}

func tempDir(t T) string {
	dir, err := os.MkdirTemp("", "syncgov-cluster-")
	require.NoError(t, err)
	atExit(t, func() {
		if os.Getenv("SYNCGOV_KEEP_LOGS") == "" {
			_ = os.RemoveAll(dir)
			return
		}
		_ = os.RemoveAll(filepath.Join(dir, "etcd"))
		fmt.Fprintln(os.Stderr, "The cluster's logs are in", dir)
	})
	return dir
}

var exit struct {
	sync.Mutex
	cleanups []func()
	listen   sync.Once
}

// atExit runs a cleanup when t ends, or on Ctrl-C, which `go test` would not.
func atExit(t T, cleanup func()) {
	cleanup = sync.OnceFunc(cleanup)
	t.Cleanup(cleanup)
	exit.Lock()
	defer exit.Unlock()
	exit.cleanups = append(exit.cleanups, cleanup)
	exit.listen.Do(func() {
		interrupted := make(chan os.Signal, 1)
		signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		go func() {
			<-interrupted
			exit.Lock()
			for _, cleanup := range slices.Backward(exit.cleanups) {
				cleanup()
			}
			os.Exit(130)
		}()
	})
}
