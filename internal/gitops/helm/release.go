// Package helm reads the labels and annotations that Helm sets, and the releases that it stores.
package helm

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Helm's names.
const (
	// ReleaseAnnotation and NamespaceAnnotation are on every object that Helm deploys.
	ReleaseAnnotation   = "meta.helm.sh/release-name"
	NamespaceAnnotation = "meta.helm.sh/release-namespace"
	// StorageLabels selects the Secrets, or ConfigMaps, that hold releases.
	StorageLabels = "owner=helm"
)

// MaxReleaseBytes is the most that a release may unpack to.
const MaxReleaseBytes = 16 << 20

// ErrUnreadable never quotes the release, which holds Secrets.
var ErrUnreadable = errors.New("not a Helm release of at most 16 MiB")

// Release is an unpacked release.
type Release struct {
	document rawjson.Value
	manifest string
}

// Unpack reads the release in a Secret or a ConfigMap.
func Unpack(storage *object.Object) (Release, error) {
	var packed io.Reader = strings.NewReader(storage.Document.Get("data.release").Str)
	if storage.Kind == "Secret" {
		packed = base64.NewDecoder(base64.StdEncoding, packed)
	}
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, packed))
	if err != nil {
		return Release{}, ErrUnreadable
	}
	document, err := io.ReadAll(io.LimitReader(unpacked, MaxReleaseBytes+1))
	if err != nil || len(document) > MaxReleaseBytes || rawjson.Check(document) != nil {
		return Release{}, ErrUnreadable
	}
	release := Release{document: rawjson.Parse(document)}
	if !release.document.Get("chart").IsObject() {
		return Release{}, ErrUnreadable
	}
	release.manifest = release.document.Get("manifest").Str
	return release, nil
}

// FirstDeployed is when revision 1 was made.
func (r Release) FirstDeployed() time.Time { return r.document.Get("info.first_deployed").Time() }

// LastDeployed is when Helm began this revision.
func (r Release) LastDeployed() time.Time { return r.document.Get("info.last_deployed").Time() }

// IsRollback is true for a revision that a rollback made, whatever its status is by now.
func (r Release) IsRollback() bool {
	return strings.HasPrefix(r.document.Get("info.description").Str, "Rollback ")
}

// ByFlux is true for a release of Flux's helm-controller, which labels all that it renders. The
// writer's name cannot tell, since it may impersonate any ServiceAccount.
func (r Release) ByFlux() bool {
	return strings.Contains(r.manifest, " helm.toolkit.fluxcd.io/name: ")
}

// Objects yields what the chart rendered, but for hooks.
func (r Release) Objects() iter.Seq[object.Object] {
	return func(yield func(object.Object) bool) {
		for document := range strings.SplitSeq(r.manifest, "\n---") {
			converted, _ := yaml.YAMLToJSON([]byte(document)) // What is not YAML is no object.
			if rendered := object.Parse(rawjson.Parse(converted)); rendered.Exists() && !yield(rendered) {
				return
			}
		}
	}
}

// Rendered returns an object as the chart rendered it, or the zero Object.
func (r Release) Rendered(ref object.Ref) object.Object {
	for rendered := range r.Objects() {
		if rendered.Kind == ref.Kind && rendered.Name == ref.Name {
			return rendered
		}
	}
	return object.Object{}
}

// Installation identifies a release from its install to its uninstall.
type Installation [sha256.Size]byte

// Installation includes the nanosecond of the install, which only those know who may read the release.
func (r Release) Installation(namespace, name string) Installation {
	return sha256.Sum256([]byte(namespace + "/" + name + "/" + r.document.Get("info.first_deployed").Str))
}

// Inputs identifies a chart with its values.
type Inputs [sha256.Size]byte

// Inputs hashes what went into the release. It leaves out what came out, which a random password
// changes each time, and the file times that Helm 4 stores.
func (r Release) Inputs() Inputs {
	hash := sha256.New()
	add := func(value rawjson.Value) {
		_ = binary.Write(hash, binary.BigEndian, int64(len(value.Raw)))
		_, _ = io.WriteString(hash, value.Raw)
	}
	add(r.document.Get("config"))
	for key, part := range r.document.Get("chart").All() {
		switch key.Str {
		case "metadata", "values", "schema":
			add(part)
		case "lock":
			add(part.Get("digest"))
		case "templates", "files":
			for file := range part.Values() {
				add(file.Get("name"))
				add(file.Get("data"))
			}
		}
	}
	return Inputs(hash.Sum(nil))
}

// Output identifies a rendered manifest.
type Output [sha256.Size]byte

// Output hashes what came out of the chart.
func (r Release) Output() Output {
	hash := sha256.New()
	_, _ = io.WriteString(hash, r.manifest)
	return Output(hash.Sum(nil))
}

// Wrote says whether a write to one of Helm's objects comes from Helm. Programs that embed Helm
// write under names of their own, but own its annotation.
func Wrote(written *object.Object, fieldManager string) bool {
	if !written.Annotations.Has(ReleaseAnnotation) {
		return false
	}
	if strings.Contains(strings.ToLower(fieldManager), fieldmanager.Helm) {
		return true
	}
	return slices.ContainsFunc(written.Entries, func(entry object.ManagedFieldsEntry) bool {
		return entry.Name == fieldManager && entry.OwnsAnnotation(ReleaseAnnotation)
	})
}
