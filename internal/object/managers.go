package object

import "github.com/syncgov/syncgov/internal/rawjson"

// Manager identifies an entry of managedFields, as the API server does.
type Manager struct {
	Name        string
	Applies     bool
	Subresource string
	// APIVersion is empty for an applier, which has one entry whatever version it uses.
	APIVersion string
}

// Entry is one entry of managedFields.
type Entry struct {
	Manager
	Time string
	// Fields is the entry's fieldsV1, and Document the whole entry.
	Fields, Document rawjson.Value
}

// Entries locates the entries of managedFields, in their order.
func (o *Object) Entries() []Entry {
	if !o.ManagedFields.IsArray() {
		return nil
	}
	entries := make([]Entry, 0, 4)
	for document := range o.ManagedFields.Values() {
		entry := Entry{Document: document}
		for key, value := range document.All() {
			switch key.Str {
			case "manager":
				entry.Name = value.Str
			case "operation":
				entry.Applies = value.Str == "Apply"
			case "subresource":
				entry.Subresource = value.Str
			case "apiVersion":
				entry.APIVersion = value.Str
			case "time":
				entry.Time = value.Str
			case "fieldsV1":
				entry.Fields = value
			}
		}
		if entry.Applies {
			entry.APIVersion = ""
		}
		entries = append(entries, entry)
	}
	return entries
}

// OwnsAnnotation says whether the entry's manager wrote the annotation key.
func (e *Entry) OwnsAnnotation(key string) bool {
	return rawjson.Pointer{"f:metadata", "f:annotations", "f:" + key}.In(e.Fields).Exists()
}

// Find returns the entry of a manager, or nil.
func Find(entries []Entry, manager Manager) *Entry {
	for i := range entries {
		if entries[i].Manager == manager {
			return &entries[i]
		}
	}
	return nil
}
