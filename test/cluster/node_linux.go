package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// NodeUnavailable says why this machine cannot run a node, or is nil.
func NodeUnavailable() error {
	if os.Geteuid() != 0 {
		return errors.New("a node needs root, to give its pods a range of user IDs")
	}
	for _, program := range []string{"apt-get", "nsenter", "mount"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("a node needs Debian or Ubuntu: %w", err)
		}
	}
	probe := exec.CommandContext(context.Background(), "mount", "--types=proc", "proc", "/proc")
	probe.Dir, probe.SysProcAttr = "/", nodeAttributes()
	if output, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("a node needs namespaces of its own, which this machine refuses: %w %s", err, output)
	}
	return nil
}

func nodeAttributes() *syscall.SysProcAttr {
	attributes, ids := childAttributes(), []syscall.SysProcIDMap{{HostID: firstNodeID, Size: nodeIDs}}
	attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC
	attributes.UidMappings, attributes.GidMappings, attributes.GidMappingsEnableSetgroups = ids, ids, true
	attributes.Credential = &syscall.Credential{}
	return attributes
}

// dial connects within the node's network.
func (n *node) dial(ctx context.Context, network, address string) (connection net.Conn, err error) {
	namespace, err := os.Open("/proc/" + n.pid() + "/ns/net")
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // It stays locked, so Go ends the thread and never reuses it.
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			connection, err = new(net.Dialer).DialContext(ctx, network, address)
		}
	}()
	<-done
	return connection, err
}
