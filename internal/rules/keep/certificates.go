package keep

import (
	"crypto/x509"
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/pki"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
)

// maxPEMValues bounds the certificates and keys of one write, each of which is compared with all
// others. With more, they are kept like any other value.
const maxPEMValues = 128

// pemValue is a certificate or a key that a write changes.
type pemValue struct {
	at           rawjson.Pointer
	live, wanted pki.Material
}

// release is a set of kept values that a write may change after all.
type release struct {
	pointers []rawjson.Pointer
	// why completes "Let a new value through, because".
	why    string
	reason report.Reason
}

// releaseCertificates lets a certificate through that must not be kept, with its key, its CA, and
// the CA's other certificates in this object.
func releaseCertificates(changed []rawjson.Pointer, before, after *object.Object, now time.Time) (r release) {
	var kept []pemValue
	for _, pointer := range changed {
		kept = append(kept, pemChanges(follow(pointer, before, after).end(), nil)...)
	}
	if len(kept) == 0 || len(kept) > maxPEMValues {
		return r
	}
	passing := pemChanges(level{live: before.Document, wanted: after.Document}, slices.Concat(changed, object.ServerOwned))

	var group []pemValue
	kept = slices.DeleteFunc(kept, func(value pemValue) bool {
		why, reason := value.outdated(now), report.ValuesRotated
		if why == "" {
			why, reason = value.partedFrom(passing), report.KeepYielded
		}
		if why != "" {
			if group = append(group, value); r.why == "" {
				r.why, r.reason = why, reason
			}
		}
		return why != ""
	})
	for i := 0; i < len(group); i++ {
		r.pointers = append(r.pointers, group[i].at)
		kept = slices.DeleteFunc(kept, func(value pemValue) bool {
			joins := value.live.BelongsWith(group[i].live) || value.wanted.BelongsWith(group[i].wanted)
			if joins {
				group = append(group, value)
			}
			return joins
		})
	}
	return r
}

func pemChanges(l level, ignored []rawjson.Pointer) (values []pemValue) {
	for change := range rawjson.Changes(l.live, l.wanted, ignored) {
		value := pemValue{at: l.at.Child(change.At...), live: pki.Read(change.Before.Str), wanted: pki.Read(change.After.Str)}
		if !value.live.Empty() || !value.wanted.Empty() {
			if values = append(values, value); len(values) > maxPEMValues {
				break
			}
		}
	}
	return values
}

// outdated says why the write's certificate is better than the live one, or nothing. A rollback
// brings an older one, which renews nothing.
func (v pemValue) outdated(now time.Time) string {
	brought := v.wanted.Without(v.live)
	live, wanted := v.live.Without(v.wanted).FirstDue(), brought.FirstDue()
	invalid := func(certificate *x509.Certificate) bool { return !pki.Valid(certificate, now) }
	switch {
	case live == nil || wanted == nil || slices.ContainsFunc(brought.Certificates, invalid):
		return ""
	case now.After(live.NotAfter):
		return "the live certificate expired on " + live.NotAfter.Format(time.DateOnly)
	case !now.Before(pki.RenewAt(live)) && wanted.NotAfter.After(live.NotAfter):
		return "the live certificate is in the last third of its life, which ends on " + live.NotAfter.Format(time.DateOnly)
	case !slices.Equal(v.live.Names(), v.wanted.Names()):
		return "the new certificate has other names than the live one"
	default:
		return ""
	}
}

// partedFrom names a value that passes, and would no longer match this one if that were kept.
func (v pemValue) partedFrom(passing []pemValue) string {
	for _, other := range passing {
		if other.wanted.BelongsWith(v.wanted) && !other.wanted.BelongsWith(v.live) {
			return partedReason(other.at)
		}
	}
	return ""
}

// remaining drops the pointers below which the write changes nothing but released values.
func (r release) remaining(changed []rawjson.Pointer, before, after *object.Object) []rawjson.Pointer {
	return slices.DeleteFunc(changed, func(pointer rawjson.Pointer) bool {
		end := follow(pointer, before, after).end()
		return r.touches(pointer) && rawjson.Same(pointer, end.live, end.wanted, r.pointers)
	})
}

func (r release) touches(kept rawjson.Pointer) bool {
	return slices.ContainsFunc(r.pointers, func(released rawjson.Pointer) bool { return released.Within(kept) })
}

// carveOut writes the released values again where restoring a whole map, such as /data, undid them.
func (r release) carveOut(patch *rawjson.Patch, restored []rawjson.Pointer, before, after *object.Object) {
	for _, pointer := range r.pointers {
		at := slices.IndexFunc(restored, pointer.Within)
		if at < 0 {
			continue
		}
		below, whole := pointer[len(restored[at]):], follow(restored[at], before, after).end()
		switch live, wanted := below.In(whole.live), below.In(whole.wanted); {
		case live.Exists() && wanted.Exists():
			patch.Replace(pointer, wanted.Raw)
		case !below[:len(below)-1].In(whole.live).IsObject(): // A kept list keeps its length.
		case wanted.Exists():
			patch.Add(pointer, wanted.Raw)
		default:
			patch.Remove(pointer)
		}
	}
}
