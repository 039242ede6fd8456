package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Status is the revision's, as its payload says. Helm goes by that, not by the label.
func (r Release) Status() string { return rawjson.Text(r.document.Get("info.status")) }

// StatusSince is when the operation began that left the revision pending or uninstalling.
func (r Release) StatusSince() time.Time {
	if deleted := r.document.Get("info.deleted").Time(); (Revision{Status: r.Status()}).IsUninstalling() && !deleted.IsZero() {
		return deleted
	}
	return r.LastDeployed()
}

// MarkFailed returns the storage object as Helm would have left it, had its operation failed.
// The label has to change with the payload, since Helm finds revisions by it.
func MarkFailed(storage *object.Object, now time.Time) ([]byte, error) {
	release, err := Unpack(storage)
	if err != nil {
		return nil, err
	}
	failed := rawjson.Quote("failed")
	var inPayload, inStorage rawjson.Patch
	inPayload.Add(rawjson.Pointer{"info", "status"}, failed)
	inPayload.Add(rawjson.Pointer{"info", "description"}, rawjson.Quote("Marked failed by syncgov unlock; it was left "+release.Status()))
	payload, err := inPayload.Apply(release.document.Raw)
	if err != nil {
		return nil, ErrUnreadable
	}
	packed, err := pack(payload, storage.Kind)
	if err != nil {
		return nil, fmt.Errorf("packing the release: %w", err)
	}
	inStorage.Add(rawjson.Pointer{"data", "release"}, rawjson.Quote(packed))
	inStorage.Add(object.LabelsAt.Child("status"), failed)
	inStorage.Add(object.LabelsAt.Child("modifiedAt"), rawjson.Quote(strconv.FormatInt(now.Unix(), 10)))
	return inStorage.Apply(storage.Document.Raw)
}

// pack is the reverse of Unpack. It compresses as hard as Helm, or a large release might no longer fit.
func pack(payload []byte, storageKind string) (string, error) {
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression) // Fails only for an unknown level.
	_, err := writer.Write(payload)
	if err = errors.Join(err, writer.Close()); err != nil {
		return "", err
	}
	packed := base64.StdEncoding.EncodeToString(compressed.Bytes())
	if storageKind == "Secret" {
		packed = base64.StdEncoding.EncodeToString([]byte(packed))
	}
	return packed, nil
}
