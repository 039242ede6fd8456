// Package charts has a small chart for each way in which charts generate values, and what must hold
// for it under `syncgov helm`. The same checks run for each deploy tool.
package charts

import (
	"crypto/tls"
	"crypto/x509"
	"embed"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/test/cluster"
)

//go:embed all:templates
var templates embed.FS

// Files are those of a chart, by path. serial goes into the ConfigMap "serial", as an unrelated change.
func Files(name, values string, serial int) map[string]string {
	read := func(file string) string {
		content, err := templates.ReadFile("templates/" + file + ".yaml")
		if err != nil {
			panic(err)
		}
		return string(content)
	}
	return map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "values.yaml": "{" + values + "}",
		"templates/_common.tpl": read("_common"), "templates/all.yaml": read(name),
		"templates/serial.yaml": fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: serial}\ndata: {value: \"%d\"}\n", serial),
	}
}

// Release is one of the charts in a namespace.
type Release struct {
	*cluster.Cluster
	T *testing.T
	// Deploy renders the chart with some values, in YAML's flow style, and returns once all is applied.
	Deploy func(values string)
	// Heal brings back what was deleted, without a change.
	Heal func()
}

// Further resources that the charts have.
const (
	daemonSets  cluster.Resource = "/apis/apps/v1/daemonsets"
	apiServices cluster.Resource = "/apis/apiregistration.k8s.io/v1/apiservices"
)

// Secret is the text of a live key.
func (r *Release) Secret(name, key string) string {
	return r.decode(r.Get(cluster.Secrets, name).Get("data." + gjson.Escape(key)).Str)
}

func (r *Release) configMap(name, key string) string {
	return r.Get(cluster.ConfigMaps, name).Get("data." + gjson.Escape(key)).Str
}

func (r *Release) decode(encoded string) string {
	text, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(r.T, err)
	require.NotEmpty(r.T, text)
	return string(text)
}

// rolls counts how often a workload's pod template changes from now on.
func (r *Release) rolls(resource cluster.Resource, name string) func() int {
	templates := r.Record(resource, name, "spec.template")
	return func() int { return len(templates()) - 1 }
}

// storesNothing deploys an unrelated change.
func (r *Release) storesNothing(values string) {
	r.T.Helper()
	versions := func() map[string]string {
		all := map[string]string{}
		for _, resource := range []cluster.Resource{cluster.Secrets, cluster.ConfigMaps, cluster.Deployments, cluster.StatefulSets, daemonSets} {
			for _, item := range r.Get(resource, "").Get("items").Array() {
				if name := item.Get("metadata.name").Str; name != "serial" && !strings.HasPrefix(name, "kube-") {
					all[string(resource)+"/"+name] = item.Get("metadata.resourceVersion").Str
				}
			}
		}
		return all
	}
	before := versions()
	r.Deploy(values)
	assert.Equal(r.T, before, versions(), "an unrelated change stored something")
}

// verify checks the Secret tls against copies of its CA, as a client would.
func (r *Release) verify(host string, authorities ...string) {
	r.T.Helper()
	pair, err := tls.X509KeyPair([]byte(r.Secret("tls", "tls.crt")), []byte(r.Secret("tls", "tls.key")))
	require.NoError(r.T, err)
	for _, authority := range authorities {
		roots := x509.NewCertPool()
		require.True(r.T, roots.AppendCertsFromPEM([]byte(authority)))
		_, err := pair.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots})
		require.NoError(r.T, err)
	}
}

// tellsNoValue looks for a generated value in all that syncgov wrote.
func (r *Release) tellsNoValue(value string) {
	texts := []string{r.Get(cluster.Events, "").Raw}
	for _, resource := range []cluster.Resource{cluster.Secrets, cluster.ConfigMaps, cluster.Deployments} {
		for _, annotations := range r.Get(resource, "").Get("items.#.metadata.annotations").Array() {
			for key, text := range annotations.Map() {
				if strings.HasPrefix(key, "syncgov.io/") {
					texts = append(texts, text.Str)
				}
			}
		}
	}
	told := strings.Join(texts, "\n")
	assert.NotContains(r.T, told, value)
	assert.NotContains(r.T, told, base64.StdEncoding.EncodeToString([]byte(value)))
}
