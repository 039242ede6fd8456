package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/charts"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/tools"
)

// components makes a render of about 100 objects, as a large public chart has.
const components = 40

// benchChart has, for each component, a password and a workload with its checksum, and one CA for all.
const benchChart = `
{{- define "secret" }}
---
apiVersion: v1
kind: Secret
metadata: {name: part-{{ . }}}
data:
  password: {{ randAlphaNum 24 | b64enc | quote }}
{{- end }}
{{- $ca := genCA "ca" 365 }}
{{- $leaf := genSignedCert "web" nil (list "web") 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: tls}
data: {ca.crt: {{ b64enc $ca.Cert }}, tls.crt: {{ b64enc $leaf.Cert }}, tls.key: {{ b64enc $leaf.Key }}}
{{- range until %d }}
{{- if lt . 8 }}
{{ include "secret" . }}
{{ include "workload" (dict "name" (print "part-" .) "reads" (print "part-" .) "annotations" (dict "checksum/secret" (include "secret" . | sha256sum))) }}
{{- else }}
{{ include "workload" (dict "name" (print "part-" .) "reads" "other") }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: part-{{ . }}}
spec: {selector: {app: part-{{ . }}}, ports: [{port: 80}]}
{{- end }}
`

// measureHelm times renders through `syncgov helm` beside Helm's own, in turns. Our own work is the
// time that it adds to a stand-in for Helm that prints recorded renders, the start of the process included.
func measureHelm(t cluster.T, s scale, results *report) {
	helm, err := tools.Helm4.Path(t.Context())
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "syncgov-bench-")
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	write := func(path, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o700)) //nolint:gosec // One is a program.
	}
	run := func(path string, command ...string) (time.Duration, string) {
		cmd := exec.CommandContext(t.Context(), command[0], append(command[1:], "template", filepath.Join(dir, "chart"))...)
		cmd.Env = append(os.Environ(), "PATH="+path+string(os.PathListSeparator)+os.Getenv("PATH"))
		start := time.Now()
		output, err := cmd.Output()
		require.NoError(t, err)
		return time.Since(start), string(output)
	}
	for path, content := range charts.Files("password", "", 0) {
		write("chart/"+path, content)
	}
	write("chart/templates/all.yaml", fmt.Sprintf(benchChart, components))
	write("recorded/helm", fmt.Sprintf("#!/bin/sh\ncd %q\nmkdir taken 2>/dev/null && exec cat 0\nexec cat 1\n", dir))

	var own, wrapped, work []time.Duration
	const roundsEach = 9 // The time to find a key's primes varies widely.
	for round := range roundsEach*s.handlerRounds + 1 {
		took, render := run("", helm)
		write(fmt.Sprint(round%2), render)
		if round == 0 {
			continue
		}
		own = append(own, took)
		took, _ = run(filepath.Dir(helm), cluster.Binary(t), "helm")
		wrapped = append(wrapped, took)
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "taken")))
		took, render = run(filepath.Join(dir, "recorded"), cluster.Binary(t), "helm")
		require.Contains(t, render, "syncgov.io/generated")
		standIn, _ := run("", filepath.Join(dir, "recorded", "helm"))
		work = append(work, took-standIn)
	}
	results.compare("A render through `syncgov helm`, p50", percentile(wrapped, 50), percentile(own, 50), "Helm alone")
	results.compare("Its own work in that, p50", percentile(work, 50), percentile(own, 50), "Helm alone")
}
