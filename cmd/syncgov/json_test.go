package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJSONHoldsNothingThatATerminalObeys(t *testing.T) {
	var printed strings.Builder
	cmd := new(cobra.Command)
	cmd.SetOut(&printed)
	require.NoError(t, printJSON(cmd, "é<\x1b\x7f\u009b\u202e\U000e0001\n"))
	assert.Equal(t, `"é<\u001b\u007f\u009b\u202e\udb40\udc01\n"`+"\n", printed.String())
}
