package check

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/pki"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

const (
	// maxValues bounds those that are compared with each other. Later ones are passed over.
	maxValues = 4096
	// minShared is the shortest text that two places do not share by chance.
	minShared = 8

	setInValues = "Set them in the chart's values, or let cert-manager issue the certificate if the chart offers that. " +
		"Until then each deploy replaces them together, so they match."
)

// value is a certificate, a key or other text that may be in a second place too.
type value struct {
	place   Finding
	pointer rawjson.Pointer
	kept    bool
	// obstacle says why keep cannot hold it, if it cannot.
	obstacle string

	material pki.Material
	digest   [sha256.Size]byte
}

// keeping is what syncgov.io/keep does on one object.
type keeping struct {
	manifest
	pointers []rawjson.Pointer
	obstacle string
}

func keepingOf(m manifest, kinds *policy.ExtraKinds) keeping {
	own, _ := m.metadata(kinds)
	k := keeping{manifest: m}
	switch {
	case m.GroupKind().Group == "admissionregistration.k8s.io":
		k.obstacle = "the API server sends no write of that kind to a webhook"
	case policy.RecreatedHook(own.Annotations):
		k.obstacle = hookObstacle
	case kinds.Works(policy.AnnotationKeep, own.Resource):
		k.pointers = policy.Kept(own.Annotations)
	}
	return k
}

const hookObstacle = "a hook is created anew each time"

func (k keeping) value(pointer rawjson.Pointer, at *yaml.Node, content string) value {
	v := value{place: k.finding(at, ""), pointer: slices.Clone(pointer), obstacle: k.obstacle}
	if k.Kind == "Secret" && len(pointer) > 0 && pointer[0] == "stringData" {
		v.pointer[0] = "data"
	} else if decoded, err := base64.StdEncoding.DecodeString(content); err == nil && (k.Kind == "Secret" || isCABundle(pointer)) {
		content = string(decoded)
	}
	v.kept, v.material = slices.ContainsFunc(k.pointers, v.pointer.Within), pki.Read(content)
	if len(content) >= minShared {
		v.digest = sha256.Sum256([]byte(content))
	}
	return v
}

func isCABundle(pointer rawjson.Pointer) bool {
	return len(pointer) > 0 && pointer[len(pointer)-1] == "caBundle"
}

func (v *value) String() string { return v.pointer.String() + " of " + v.place.Object }

func (v *value) isCopyOf(other *value) bool {
	return v.digest == other.digest && v.digest != [sha256.Size]byte{}
}

func (v *value) belongsWith(other *value) bool {
	return v.isCopyOf(other) || v.material.BelongsWith(other.material)
}

// certificates collects, from one render, the kept values and all that might belong with them.
type certificates struct{ values []value }

func (c *certificates) add(m manifest, kinds *policy.ExtraKinds) {
	// syncgov helm had two renders to go by.
	if member(descend(m.node, object.AnnotationsAt...), policy.AnnotationGenerated) == nil {
		c.walk(keepingOf(m, kinds), nil, m.node)
	}
}

// walk opens no alias of a list or a map, so that none can make it loop.
func (c *certificates) walk(k keeping, pointer rawjson.Pointer, node *yaml.Node) {
	const minPEM = 100
	for i, child := range node.Content {
		if node.Kind == yaml.SequenceNode {
			c.walk(k, append(pointer, strconv.Itoa(i)), child)
		} else if i%2 == 1 {
			c.walk(k, append(pointer, node.Content[i-1].Value), child)
		}
	}
	if content := text(resolve(node)); len(c.values) < maxValues && (len(content) >= minPEM || content != "" && (len(k.pointers) > 0 || isCABundle(pointer))) {
		if v := k.value(pointer, node, content); v.kept || isCABundle(pointer) || !v.material.Empty() {
			c.values = append(c.values, v)
		}
	}
}

// parted gives one finding for each object that keeps a value while the next deploy replaces its counterpart.
func (c *certificates) parted() (findings []Finding) {
	for i := range c.values {
		kept := &c.values[i]
		if last := len(findings) - 1; !kept.kept || last >= 0 && findings[last].Object == kept.place.Object && findings[last].File == kept.place.File {
			continue
		}
		if other := c.counterpart(kept); other != nil {
			finding := kept.place
			finding.Message = fmt.Sprintf("%s names %s but not %s, which belongs with it. After the next deploy they could no longer match. ", policy.AnnotationKeep, kept.pointer, other)
			if other.obstacle == "" {
				finding.Message += "Keep both, or neither."
			} else {
				finding.Message += fmt.Sprintf("That one cannot be kept, since %s, so keep neither. %s", other.obstacle, setInValues)
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// counterpart prefers one that cannot be kept, as that decides the cure.
func (c *certificates) counterpart(kept *value) (found *value) {
	for i := range c.values {
		if other := &c.values[i]; !other.kept && (found == nil || found.obstacle == "" && other.obstacle != "") && madeTogether(kept, other) {
			found = other
		}
	}
	return found
}

// madeTogether has one render to go by, and so takes a CA that is much older than its certificate for a fixed one.
func madeTogether(a, b *value) bool {
	if !a.belongsWith(b) {
		return false
	}
	first, second := a.material.FirstDue(), b.material.FirstDue()
	if a.isCopyOf(b) || first == nil || second == nil {
		return true
	}
	isCA := func(certificate *x509.Certificate) bool { return certificate.IsCA }
	return slices.ContainsFunc(slices.Concat(a.material.Certificates, b.material.Certificates), isCA) && pki.MadeTogether(first, second)
}
