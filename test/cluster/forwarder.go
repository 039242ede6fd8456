package cluster

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"sync"

	"github.com/stretchr/testify/require"
)

// forwarder stands in for kube-proxy: each new connection goes to one ready pod, and stays there.
type forwarder struct {
	listener net.Listener
	dial     dialer

	mu        sync.Mutex
	endpoints []string
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

func forward(t T, address string, dial dialer) *forwarder {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	require.NoError(t, err)
	f := &forwarder{listener: listener, dial: dial}
	t.Cleanup(f.close)
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go f.connect(caller)
		}
	}()
	return f
}

func (f *forwarder) close() { _ = f.listener.Close() }

func (f *forwarder) add(endpoint string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endpoints = append(f.endpoints, endpoint)
}

func (f *forwarder) remove(endpoint string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endpoints = slices.DeleteFunc(f.endpoints, func(other string) bool { return other == endpoint })
}

func (f *forwarder) connect(caller net.Conn) {
	defer caller.Close()
	f.mu.Lock()
	endpoints := slices.Clone(f.endpoints)
	f.mu.Unlock()
	if len(endpoints) == 0 {
		return
	}
	pod, err := f.dial(context.Background(), "tcp", endpoints[rand.IntN(len(endpoints))]) //nolint:gosec // Load balancing.
	if err != nil {
		return
	}
	go func() {
		defer pod.Close()
		_, _ = io.Copy(pod, caller)
	}()
	_, _ = io.Copy(caller, pod)
}
