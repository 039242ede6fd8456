package storm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/pki"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules"
)

const (
	// ChurnDeploys is how many deploys in a row must give a key a new value.
	ChurnDeploys = 3
	churnVersion = 1
	// maxPastedBytes leaves room in an Event for the rest of its message.
	maxPastedBytes = 550
)

var (
	churnAt = object.AnnotationsAt.Child(policy.AnnotationChurn)
	dataAt  = rawjson.Pointer{"data"}
)

// churn is the format of policy.AnnotationChurn. It lives on the Secret, since deploys can be weeks
// apart and reach any replica. People who may read only metadata see it, so it holds no hash of a value.
type churn struct {
	Version int `json:"v"`
	// Keys has the number of deploys in a row that changed each key, up to ChurnDeploys.
	Keys map[string]int `json:"keys"`
}

func readChurn(secret *object.Object) map[string]int {
	var record churn
	if json.Unmarshal([]byte(secret.Annotations.Get(policy.AnnotationChurn)), &record) != nil || record.Version != churnVersion {
		return nil
	}
	return record.Keys
}

// Churning lists the values of a Secret that each of the last deploys has changed.
func Churning(secret *object.Object) []rawjson.Pointer { return churning(readChurn(secret)) }

func churning(counts map[string]int) (pointers []rawjson.Pointer) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] >= ChurnDeploys {
			pointers = append(pointers, dataAt.Child(key))
		}
	}
	return pointers
}

// ChurningIn reads the annotation that the message of a ValueChurn Event ends with.
func ChurningIn(message string) []rawjson.Pointer {
	_, advised, _ := strings.Cut(message, policy.AnnotationKeep+": ")
	pointers, _ := policy.ParseKeep(advised) // Any other message names nothing.
	return pointers
}

// CountChanges counts the deploys in a row that give a key of a Secret a new value. It patches only a
// write that is stored anyway.
func (r *Rule) CountChanges(req *rules.Request) (result rules.Result) {
	if req.After.Kind != "Secret" || !req.IsUpdate() || settingOf(req) == policy.StormsOff || !req.ByDeployTool() {
		return result
	}
	kept := policy.Kept(req.After.Annotations)
	stored := req.Before.Annotations.Get(policy.AnnotationChurn)
	counts := r.count(req, readChurn(&req.Before), kept)

	var record string
	switch {
	case len(counts) > 0:
		encoded, _ := json.Marshal(churn{Version: churnVersion, Keys: counts}) //nolint:errchkjson // Strings and numbers always encode.
		record = string(encoded)
	case stored != "" && rawjson.Same(nil, req.Before.Document, req.After.Document, append([]rawjson.Pointer{churnAt}, object.ServerOwned...)):
		record = stored
	}
	switch sent, has := req.After.Annotations.Lookup(policy.AnnotationChurn); {
	case record == "" && has && stored != "":
		result.Patch.Remove(churnAt)
	case record != "" && record != sent:
		result.Patch.Set(req.After.Document, churnAt, rawjson.Quote(record))
		if len(counts) == 0 { // A replace dropped it.
			result.Restored.Values = []rawjson.Pointer{churnAt}
		}
	}

	if pointers := churning(counts); len(pointers) > 0 {
		result.Notice = churnNotice(req, pointers, kept)
	}
	return result
}

// count gives the streak of each key that the deploy changes to a new value.
func (r *Rule) count(req *rules.Request, earlier map[string]int, kept []rawjson.Pointer) map[string]int {
	before, after := dataAt.In(req.Before.Document), dataAt.In(req.After.Document)
	counts, changed := map[string]int{}, map[string]bool{}
	for change := range rawjson.Changes(before, after, nil) {
		if len(change.At) != 1 || !change.Before.Exists() || !change.After.Exists() || slices.ContainsFunc(kept, dataAt.Child(change.At...).Within) {
			continue
		}
		key := change.At[0]
		changed[key] = true
		streak := earlier[key]
		if ownedByOther(req, key) {
			streak = 0
		}
		if count := r.values.change(&req.Before, &change, streak); count > 0 {
			counts[key] = min(count, ChurnDeploys)
		}
		if len(changed) == policy.MaxKeepPointers {
			break
		}
	}
	for key, value := range before.All() {
		if !changed[key.Str] {
			r.values.repeat(&req.Before, key.Str, value, earlier[key.Str] > 0)
		}
	}
	return counts
}

// ownedByOther is true where the deploy undoes someone else's edit.
func ownedByOther(req *rules.Request, key string) bool {
	manager := req.WriterManager()
	return slices.ContainsFunc(req.Before.Entries, func(entry object.ManagedFieldsEntry) bool {
		return entry.Name != manager && rawjson.Pointer{"f:data", "f:" + key}.In(rawjson.ParseString(entry.Fields)).Exists()
	})
}

func churnNotice(req *rules.Request, pointers, kept []rawjson.Pointer) report.Notice {
	cure := "add"
	if req.FieldManager == argocd.FieldManager {
		cure = "let Argo CD render through syncgov helm, or add"
	}
	if slices.ContainsFunc(pointers, func(at rawjson.Pointer) bool { return !pki.Read(at.In(req.After.Document).Str).Empty() }) {
		cure = "and syncgov doctor does not find its CA in a webhook configuration, " + cure
	}
	line := slices.Concat(kept, pointers)
	for len(line) > len(kept)+1 && (len(line) > policy.MaxKeepPointers || len(rawjson.Join(line)) > maxPastedBytes) {
		line = line[:len(line)-1]
	}
	return report.Notice{Reason: report.ValueChurn, Message: fmt.Sprintf(
		"%s got a new value in each of %d deploys in a row. If the chart generates it, %s this annotation to the Secret: %s: %s",
		report.Sanitize(rawjson.Join(pointers), maxNameBytes), ChurnDeploys, cure,
		policy.AnnotationKeep, report.Sanitize(strings.ReplaceAll(rawjson.Join(line), ", ", ","), policy.MaxKeepBytes))}
}
