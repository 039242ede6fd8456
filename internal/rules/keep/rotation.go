package keep

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules"
)

const (
	rotationsVersion = 1
	// maxRotations bounds the record. The oldest makes room.
	maxRotations = 256
	digestBytes  = 5
)

var rotationsAt = object.AnnotationsAt.Child(policy.AnnotationRotations)

// rotations is the format of policy.AnnotationRotations. It lives on the object, so every replica
// reads the same, and it is stored if and only if the write is.
type rotations struct {
	Version int `json:"v"`
	// Seen has a digest of each value of syncgov.io/rotate, oldest first.
	Seen []string `json:"seen"`
}

// readRotations takes a damaged record for an empty one.
func readRotations(o *object.Object) rotations {
	var record rotations
	if json.Unmarshal([]byte(o.Annotations.Get(policy.AnnotationRotations)), &record) != nil {
		return rotations{}
	}
	return record
}

// digest only gives each value the same size. The value is no secret.
func digest(rotation string) string {
	sum := sha256.Sum256([]byte(rotation))
	return hex.EncodeToString(sum[:digestBytes])
}

func (r *rotations) has(rotation string) bool { return slices.Contains(r.Seen, digest(rotation)) }

func (r *rotations) add(rotation string) {
	if rotation != "" && !r.has(rotation) {
		r.Seen = append(r.Seen[max(0, len(r.Seen)+1-maxRotations):], digest(rotation))
	}
}

// rotates is true for a value of syncgov.io/rotate that the object has never had. A rollback brings
// an earlier one, along with a password that was rendered then and may never have been live. The
// write that adds keep is there to protect the live values, so it never rotates.
func rotates(before, after *object.Object) bool {
	rotation := policy.Rotation(after.Annotations)
	if rotation == "" || rotation == policy.Rotation(before.Annotations) || !protected(before) {
		return false
	}
	record := readRotations(before)
	return !record.has(rotation)
}

// protected is also true for a workload that has no value to keep, and only reads generated ones.
func protected(o *object.Object) bool {
	return o.Annotations.Has(policy.AnnotationKeep) || o.Annotations.Has(policy.AnnotationGenerated)
}

// recordRotation brings the record up to date, and says whether the write needed that. The record
// changes only in a write that is stored anyway.
func recordRotation(req *rules.Request, result *rules.Result) (patched bool) {
	before, after := &req.Before, &req.After
	// A replace drops the record, and kubectl rollout undo brings an old one.
	wanted := cmp.Or(before.Annotations.Get(policy.AnnotationRotations), after.Annotations.Get(policy.AnnotationRotations))
	was, is := policy.Rotation(before.Annotations), policy.Rotation(after.Annotations)
	changes := was != is || is != "" && !protected(before)
	if changes {
		record := readRotations(before)
		if !before.Exists() { // It may come from a backup.
			record = readRotations(after)
		}
		record.Version = rotationsVersion
		record.add(was)
		record.add(is)
		encoded, _ := json.Marshal(record) //nolint:errchkjson // Strings always encode.
		wanted = string(encoded)
	}
	if wanted == after.Annotations.Get(policy.AnnotationRotations) {
		return false
	}
	result.Patch.Set(after.Document, rotationsAt, rawjson.Quote(wanted))
	if !changes {
		result.Restored.Values = append(result.Restored.Values, rotationsAt)
	}
	return true
}
