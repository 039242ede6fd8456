package twin

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/test/cluster"
)

// checkKept follows the generated values through a deploy. Each is the twin's, or the one that was
// live, and a kept certificate serves as well as the twin's. It takes the Secret's earlier version.
func (p *pair) checkKept(t *testing.T, st step, said, version string) {
	next, live := st.manifest, p.keptCertificate
	assert.NotContains(t, said, "password-", "a warning shows a value")
	if !st.keeps {
		if next.keep && p.git.keep && next.rotate != p.git.rotate && p.calm && next.revision != p.keptPassword.revision {
			p.announced = append(p.announced, "Secret ValuesRotated")
		}
		p.keptPassword, p.keptCertificate = next, next
		return
	}
	if next.revision != p.keptPassword.revision {
		assert.Contains(t, said, "/data/password", "the writer is not told that its value was dropped")
	}

	secret := p.ours.Get(cluster.Secrets, "web")
	if cluster.Decode(secret.Get(`data.tls\.crt`).Str) == p.tls[next.revision].Cert && next.revision != live.revision {
		assert.False(t, live.life == fresh && live.host == next.host, "a good certificate was replaced")
		p.keptCertificate = next
		return
	}
	worse := live.life != fresh && next.life == fresh || next.life != expired && (live.life == expired || live.host != next.host)
	assert.False(t, worse, "it keeps a certificate for %s (%s), where the twin has one for %s (%s)", live.host, live.life, next.host, next.life)
	if next.revision != p.keptPassword.revision {
		p.announced = append(p.announced, "Secret ValuesKept")
	}
	// kubectl's own copy of the manifest has the certificate that was rendered.
	if next.version == p.git.version && next.rotate == p.git.rotate && p.git.keep && p.tool.manager != kubectl.manager {
		assert.Equal(t, version, secret.Get("metadata.resourceVersion").Str, "a write that changes only kept values was stored")
	}
}
