package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// Limits of AnnotationKeep.
const (
	MaxKeepPointers = 32
	MaxKeepBytes    = 4096
)

// AnnotationRotations is where the webhook records the values that AnnotationRotate has had.
const AnnotationRotations = Prefix + "rotations"

// Rotation is an object's value of AnnotationRotate, or "".
func Rotation(annotations object.StringMap) string { return trim(annotations.Get(AnnotationRotate)) }

// Kept is what an object's AnnotationKeep names. An invalid one keeps nothing.
func Kept(annotations object.StringMap) []rawjson.Pointer {
	pointers, _ := ParseKeep(annotations.Get(AnnotationKeep))
	return pointers
}

// ParseKeep reads the JSON Pointers of AnnotationKeep, separated by commas or white space.
// A pointer that another one covers is dropped.
func ParseKeep(text string) ([]rawjson.Pointer, error) {
	if len(text) > MaxKeepBytes {
		return nil, fmt.Errorf("%d bytes are too many; the limit is %d", len(text), MaxKeepBytes)
	}
	items := strings.FieldsFunc(trim(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(items) == 0 {
		return nil, errors.New("it is empty; write JSON Pointers such as /data/password,/data/tls.key")
	}
	if len(items) > MaxKeepPointers {
		return nil, fmt.Errorf("%d pointers are too many; the limit is %d", len(items), MaxKeepPointers)
	}
	var pointers []rawjson.Pointer
	for _, item := range items {
		pointer, err := rawjson.ParsePointer(item)
		if err == nil {
			err = keepable(pointer)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %w; write a JSON Pointer such as /data/password", shown(item), err)
		}
		if !slices.ContainsFunc(pointers, pointer.Within) {
			pointers = slices.DeleteFunc(pointers, func(other rawjson.Pointer) bool { return other.Within(pointer) })
			pointers = append(pointers, pointer)
		}
	}
	return pointers, nil
}

func keepable(pointer rawjson.Pointer) error {
	switch pointer[0] {
	case "apiVersion", "kind":
		return errors.New("is part of the object's identity")
	case "status":
		return errors.New("is in the status, which manifests do not write")
	case "stringData":
		return errors.New("is never stored: the API server moves stringData to data")
	case "metadata":
		if len(pointer) < 2 || pointer[1] != "labels" && pointer[1] != "annotations" {
			return errors.New("is part of the object's identity")
		}
		if len(pointer) == 2 || strings.HasPrefix(pointer[2], strings.TrimSuffix(Prefix, "/")) {
			return errors.New("covers syncgov's own keys, which must stay editable")
		}
	}
	return nil
}
