// Package deferral defines the stored form of a replica count that a deploy asked for and did not get.
package deferral

import (
	"encoding/json"
	"math"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncgov/syncgov/internal/gitops/fieldmanager"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
)

const (
	// RenewAfter is how often a repeated write renews its record. So the latest write may be this
	// much later than Record.At.
	RenewAfter = 2 * time.Minute
	// Window is the longest that a deploy is taken to go on after Record.At.
	Window = RenewAfter + 10*time.Minute
	// ContestedWindow takes its place where the autoscaler would soon have undone the count.
	ContestedWindow = RenewAfter + time.Minute
	// LongestDelay bounds how late a count is delivered: after syncgov was down, or in a long operation of Argo CD.
	LongestDelay = 24 * time.Hour

	// Version 1 was a Lease.
	version = 2
	// MaxBytes is more than any record takes.
	MaxBytes = 2048
)

// Record is one deferred count: the annotation syncgov.io/deferred of its workload. The patch that
// keeps the live count also sets the record, so it exists only if that write was stored.
type Record struct {
	Version int `json:"v"`
	// Count is what the write asked for, and Live what was kept in its place.
	Count int64 `json:"count"`
	Live  int64 `json:"live"`
	// At is the time of the write, and Until the end of its deploy, unless an operation of Argo CD outlasts it.
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
	// Autoscaler names what the count was kept for. ToZero is true if that scales to 0 by itself.
	Autoscaler string `json:"autoscaler"`
	ToZero     bool   `json:"toZero,omitempty"`
	// Writer is the field manager of the write. Repeats counts its tries in a row that look like a loop.
	Writer  string `json:"writer,omitempty"`
	Repeats int    `json:"repeats,omitempty"`
	// UID tells the workload from a copy of it.
	UID types.UID `json:"uid"`
	// Generation is the highest that the last write through the webhook can have left the workload at.
	Generation int64 `json:"generation"`
}

// Of returns the record of a workload, or nil. It does not point into the workload's document.
func Of(workload *object.Object) *Record { return In(workload.Annotations, workload.UID) }

// In is Of for a version of the workload that may lack its UID. A record that this release cannot read is none.
func In(annotations object.StringMap, workload types.UID) *Record {
	text := annotations.Get(policy.AnnotationDeferred)
	if text == "" || len(text) > MaxBytes {
		return nil
	}
	var record Record
	if json.Unmarshal([]byte(text), &record) != nil || record.Version != version || record.UID != workload || !IsCount(record.Count) {
		return nil
	}
	return &record
}

// HasRepeats is false for nearly every workload, and costs far less than Of.
func HasRepeats(workload *object.Object) bool {
	return gjson.Get(workload.Annotations.Get(policy.AnnotationDeferred), "repeats").Exists()
}

// IsCount says whether the API server accepts a number as a count of replicas.
func IsCount(number int64) bool { return number >= 0 && number <= math.MaxInt32 }

// Encode gives the stored form.
func (r Record) Encode() string {
	r.Version = version
	text, _ := json.Marshal(r) //nolint:errchkjson // Only a year past 9999 fails.
	return string(text)
}

// Overtaken says whether the workload has been scaled since the held write, even if back to the same
// count, or was written while the webhook was away. Either would have replaced the deploy's count.
func (r *Record) Overtaken(workload *object.Object, live int64) bool {
	return live != r.Live || workload.Generation > r.Generation
}

// Spent says whether the count can no longer become due, whatever the autoscaler does next.
func (r *Record) Spent(workload *object.Object, live int64, now time.Time) bool {
	if live == r.Count || r.Overtaken(workload, live) && (live > 0 || !r.ToZero) {
		return true
	}
	if r.Writer == fieldmanager.ArgoCD { // Its operation may still be running.
		return now.Sub(r.At) > LongestDelay
	}
	return now.After(r.Until)
}
