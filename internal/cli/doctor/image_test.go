package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/cli/clitest"
)

func TestTheDefaultImageName(t *testing.T) {
	for proxy, want := range map[string]string{
		`{image: "ghcr.io/syncgov/syncgov:0.1.0", pullPolicy: Never}`:            `^info .*never pulled.*image\.repository`,
		`{image: "ghcr.io/syncgov/syncgov@sha256:00", pullPolicy: Never}`:        `^info .*never pulled`,
		`{image: "ghcr.io/syncgov/syncgov:0.1.0", pullPolicy: IfNotPresent}`:     `^warning .*may pull.*image\.repository`,
		`{image: "ghcr.io/syncgov/syncgov@sha256:00", pullPolicy: IfNotPresent}`: `^$`,
		`{image: "ghcr.io/syncgov/syncgov-fork:0.1.0", pullPolicy: Never}`:       `^$`,
		`{image: "example.com:5000/syncgov:0.1.0"}`:                              `^$`,
	} {
		assert.Regexp(t, want, found(t, running(t, "proxy: "+proxy), Image), proxy)
	}
	assert.Empty(t, found(t, clitest.New(t), Image))
}
