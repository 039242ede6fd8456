package generated

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkMark has about 100 objects, of which 8 workloads read a password, and a certificate.
func BenchmarkMark(b *testing.B) {
	parts := []string{
		`{{ $ca := genCA "ca" }}{{ $c := issue $ca "web" }}`,
		secret("tls", "ca: {{ quote $ca.Cert }}", "crt: {{ quote $c.Cert }}", "key: {{ quote $c.Key }}"),
	}
	for i := range 45 {
		name, objects := fmt.Sprint("part-", i), workload("a: b")
		if i < 8 {
			objects = strings.ReplaceAll(secret("db", password)+workload(checksum), "name: db", "name: "+name)
		}
		parts = append(parts, strings.ReplaceAll(objects+"---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\n", "web", name))
	}
	c, text := newChart(b), strings.Join(parts, "")
	in := Input{Renders: []string{c.render(text), c.render(text)}, Started: c.now, Ended: c.now, Values: func() map[string]string { return nil }}
	b.ReportAllocs()
	for b.Loop() {
		_, err := Mark(in)
		require.NoError(b, err)
	}
}
