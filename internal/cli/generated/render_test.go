package generated

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/internal/policy"
)

// chart plays Helm, with a seeded source and the functions of that name. The real Helm is in test/integration.
type chart struct {
	t      testing.TB
	random *rand.Rand
	now    time.Time
	values map[string]string
	// in has what the wrapper adds to the renders.
	in Input
	// renders counts those of the last call to mark, and first is the one that was marked.
	renders int
	first   string
}

func newChart(t testing.TB) *chart {
	return &chart{t: t, random: rand.New(rand.NewPCG(1, 2)), now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), values: map[string]string{}}
}

func (c *chart) drawn(alphabet string) func(int) string {
	return func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabet[c.random.IntN(len(alphabet))]
		}
		return string(text)
	}
}

func (c *chart) render(text string) string {
	var ascii, binary []byte
	for b := range 256 {
		if binary = append(binary, byte(b)); b >= ' ' && b <= '~' {
			ascii = append(ascii, byte(b))
		}
	}
	hex, b64 := c.drawn(hex), func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	parsed := template.Must(template.New("").Funcs(template.FuncMap{
		"randAlphaNum": c.drawn(alphanumeric), "randNumeric": c.drawn(digits), "randAscii": c.drawn(string(ascii)),
		// Bitnami's library makes these, with @ for nearly every symbol.
		"strong": func(length int) string {
			text := []byte("__" + c.drawn(alphanumeric+"_"+strings.Repeat("@", 32))(length-2))
			c.random.Shuffle(length, func(i, j int) { text[i], text[j] = text[j], text[i] })
			return string(text)
		},
		"randBytes": func(count int) string { return b64(c.drawn(string(binary))(count)) },
		"uuidv4": func() string {
			return hex(8) + "-" + hex(4) + "-4" + hex(3) + "-" + c.drawn("89ab")(1) + hex(3) + "-" + hex(12)
		},
		"toJson": func(text string) (string, error) {
			encoded, err := json.Marshal(text)
			return string(encoded), err
		},
		"b64enc": b64, "quote": strconv.Quote,
		"sha256sum": func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) },
		"nindent": func(n int, text string) string {
			return strings.ReplaceAll("\n"+text, "\n", "\n"+strings.Repeat(" ", n))
		},
		"now":    func() time.Time { return c.now },
		"either": func(a, b string) string { return []string{a, b}[c.renders%2] },
		"bcrypt": func(password string) (string, error) {
			hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
			return string(hash), err
		},
		"encryptAES": func(password, text string) string {
			padding := aes.BlockSize - len(text)%aes.BlockSize
			data := []byte(c.drawn(string(binary))(aes.BlockSize) + text + strings.Repeat(string(binary[padding]), padding))
			block, _ := aes.NewCipher([]byte(password + strings.Repeat("\x00", 32))[:32])
			cipher.NewCBCEncrypter(block, data[:aes.BlockSize]).CryptBlocks(data[aes.BlockSize:], data[aes.BlockSize:])
			return b64(string(data))
		},
		"genCA": func(name string) pkitest.Pair { return pkitest.CA(c.t, name, pkitest.Fresh) },
		"issue": func(ca pkitest.Pair, host string) pkitest.Pair { return ca.Issue(c.t, pkitest.Fresh, host) },
	}).Parse(text))
	var out strings.Builder
	require.NoError(c.t, parsed.Execute(&out, c.values))
	c.renders++
	return out.String()
}

// mark renders as often as Mark asks.
func (c *chart) mark(text string) Result {
	c.renders = 0
	in := c.in
	in.Started, in.Ended, in.Namespace, in.Values = c.now, c.now, "shop", func() map[string]string { return c.values }
	in.Renders = []string{c.render(text), c.render(text)}
	c.first = in.Renders[0]
	result, err := Mark(in)
	if errors.Is(err, ErrLaterRenders) {
		c.now = c.now.Add(time.Second)
	}
	if errors.Is(err, ErrLaterRenders) || errors.Is(err, ErrMoreRenders) {
		in.Renders = append(in.Renders, c.render(text), c.render(text))
		result, err = Mark(in)
	}
	require.NoError(c.t, err)
	return result
}

// objects reads a marked render, by Kind/name.
func (c *chart) objects(text string) map[string]*object {
	parsed, err := parse(split(c.mark(text).Manifests), "shop", func(*document) bool { return false })
	require.NoError(c.t, err)
	byName := map[string]*object{}
	for _, o := range parsed {
		byName[o.String()] = o
	}
	return byName
}

func (o *object) keep() string { return o.annotation(policy.AnnotationKeep) }

func (o *object) marked() string { return o.annotation(policy.AnnotationGenerated) }

func secret(name string, keys ...string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: %s\nstringData:\n  %s\n", name, strings.Join(keys, "\n  "))
}

// workload reads the Secret db.
func workload(annotation string) string {
	return `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata:
      annotations:
        ` + annotation + `
    spec:
      containers: [{name: c, envFrom: [{secretRef: {name: db}}]}]
`
}
