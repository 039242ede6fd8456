package policy

import (
	"fmt"

	"github.com/syncgov/syncgov/internal/mark"
)

// Keys that `syncgov helm` adds to a render.
const (
	// AnnotationGenerated holds a mark.Mark.
	AnnotationGenerated = Prefix + "generated"
	// AnnotationNotKept says in plain words which generated values change with each render, and why.
	AnnotationNotKept = Prefix + "notKept"
	// LabelFollowed is on a Secret or ConfigMap whose deletion other objects must follow.
	LabelFollowed = Prefix + "followed"
)

// AnnotationOrigin is where the webhook records how an object with LabelFollowed came to be.
const AnnotationOrigin = Prefix + "origin"

// LabelRenewed is how the webhook rolls pods that have no checksum. It holds the time.
const LabelRenewed = Prefix + "renewed"

// The values of AnnotationOrigin.
const (
	OriginRender = "render"
	OriginBackup = "backup"
)

// ParseGenerated reads AnnotationGenerated, whose pointers are bound as those of AnnotationKeep are.
func ParseGenerated(text string) (*mark.Mark, error) {
	m, err := mark.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, value := range m.Values {
		if err := keepable(value.Pointer()); err != nil {
			return nil, fmt.Errorf("%s %w", shown(value.At), err)
		}
	}
	return m, nil
}
