//go:build !linux

package cluster

import (
	"context"
	"errors"
	"net"
	"syscall"
)

// NodeUnavailable says why this machine cannot run a node.
func NodeUnavailable() error { return errors.New("a node needs Linux") }

func nodeAttributes() *syscall.SysProcAttr { return nil }

func (*node) dial(context.Context, string, string) (net.Conn, error) { return nil, NodeUnavailable() }
