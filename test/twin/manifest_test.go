package twin

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/syncgov/syncgov/internal/pki/pkitest"
	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// noCount stands for a count that is not given.
const noCount = -1

// life is how far a certificate has got when it is rendered.
type life string

const (
	fresh   life = "fresh"
	aging   life = "aging"
	expired life = "expired"
)

var days = map[life]pkitest.Days{fresh: pkitest.Fresh, aging: {From: -300, To: 65}, expired: {From: -366, To: -1}}

// manifest is one revision in Git: a Secret, a workload and at most one autoscaler.
type manifest struct {
	// revision gives the password and the certificate, which are new in each render.
	revision int
	replicas int
	// version goes into the image, and into a key of the Secret that is not kept.
	version int
	scaler  autoscaler
	// scalerFirst applies the autoscaler before the workload, as Helm does for a StatefulSet.
	scalerFirst bool

	keep   bool
	rotate string
	life   life
	host   string
}

// Where the password is in the workload.
const (
	envPointer = "/spec/template/spec/containers/0/env/0/value"
	envPath    = "spec.template.spec.containers.0.env.0.value"
)

func (m manifest) String() string {
	text := fmt.Sprintf("revision %d: replicas=%s app:%d, %s", m.revision, m.count(), m.version, m.scaler)
	if m.scalerFirst {
		text += " first"
	}
	if m.keep {
		text += fmt.Sprintf(", keep rotate=%s, a certificate for %s (%s)", m.rotate, m.host, m.life)
	}
	return text
}

func (m manifest) password() string { return fmt.Sprint("password-", m.revision) }

func (m manifest) count() string {
	if m.replicas == noCount {
		return ""
	}
	return strconv.Itoa(m.replicas)
}

// document is one rendered object, in JSON.
type document struct {
	resource   cluster.Resource
	name, text string
}

// render gives the objects in the order in which they are applied.
func (m manifest) render(kind manifests.Kind, tls pkitest.Pair) []document {
	secret := document{cluster.Secrets, "web", fmt.Sprintf(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"web","annotations":%s},"data":%s}`,
		cluster.Map(m.annotations("/data/password,/data/tls.crt,/data/tls.key")...),
		cluster.Map("password="+cluster.Encode(m.password()), "version="+cluster.Encode(strconv.Itoa(m.version)),
			"tls.crt="+cluster.Encode(tls.Cert), "tls.key="+cluster.Encode(tls.Key)))}
	switch {
	case m.scaler.kind == noScaler:
		return []document{secret, m.workload(kind)}
	case m.scalerFirst:
		return []document{secret, m.scaler.render(kind), m.workload(kind)}
	default:
		return []document{secret, m.workload(kind), m.scaler.render(kind)}
	}
}

func (m manifest) workload(kind manifests.Kind) document {
	workload := manifests.Workload{
		Kind: kind, Replicas: m.count(), Image: fmt.Sprint("app:", m.version),
		Labels: []string{"app.kubernetes.io/instance=web"}, Annotations: m.annotations(envPointer),
	}
	return document{kind.Resource, "web", cluster.ToJSON(fmt.Sprintf("%s          env: [{name: PASSWORD, value: %s}]\n", workload, m.password()))}
}

func (m manifest) annotations(pointers string) []string {
	annotations := []string{"example.com/team=shop"}
	if m.keep {
		annotations = append(annotations, "syncgov.io/keep="+pointers)
	}
	if m.rotate != "" {
		annotations = append(annotations, "syncgov.io/rotate="+m.rotate)
	}
	return annotations
}

func asOneFile(documents []document) string {
	var file strings.Builder
	for _, each := range documents {
		fmt.Fprintf(&file, "---\n%s\n", each.text)
	}
	return file.String()
}
