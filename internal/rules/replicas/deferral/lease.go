package deferral

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

// LeaseLabel is on each Lease of version 1, and names the install.
const LeaseLabel = policy.Prefix + "deferredBy"

// Lease is version 1 of a record, which earlier releases kept in syncgov's own namespace. They stored
// it before they knew the fate of its write, so most of it serves to find that out.
type Lease struct {
	Version int `json:"version"`
	object.Ref
	Count, Live int64
	At          time.Time
	Autoscaler  string
	ToZero      bool
	// WrittenAt is the time of the Writer's entry in managedFields, and Owners are those of the count.
	Writer, WrittenAt string
	Owners            []string
	// LastApplied is true if the write put Count into the annotation of client-side apply.
	LastApplied bool
	// Generation is that of the workload before the write, if the write changed more of its spec.
	Generation int64
}

// FromLease returns nil for a Lease without a usable record.
func FromLease(lease *object.Object) *Lease {
	var record Lease
	if json.Unmarshal([]byte(lease.Annotations.Get(policy.AnnotationDeferred)), &record) != nil ||
		record.Version != 1 || record.Kind == "" || record.Namespace == "" || record.Name == "" || !IsCount(record.Count) {
		return nil
	}
	return &record
}

// Expires is when the deploy is over.
func (l *Lease) Expires() time.Time { return l.At.Add(Window) }

// Record gives the Lease as a record of its workload. It is nil if the write was refused, or if
// its writer has deployed again.
func (l *Lease) Record(workload *object.Object) *Record {
	redeployed := l.WrittenAt != "" && slices.ContainsFunc(workload.Entries, func(entry object.ManagedFieldsEntry) bool {
		return entry.Name == l.Writer && entry.Subresource == "" && entry.Time > l.WrittenAt
	})
	if workload.UID != l.UID || workload.Generation <= l.Generation || redeployed {
		return nil
	}
	return &Record{
		Count: l.Count, Live: l.Live, At: l.At, Until: l.Expires(), Autoscaler: l.Autoscaler, ToZero: l.ToZero,
		Writer: l.Writer, UID: l.UID, Generation: workload.Generation,
	}
}
