package policy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/syncgov/syncgov/internal/object"
)

// defaultCallTimeout is above the 60 s after which the API server ends a call by itself.
const defaultCallTimeout = 90 * time.Second

// MaxWatchSelectorsBytes limits AnnotationWatchSelectors.
const MaxWatchSelectorsBytes = 4096

// ParseProxyLabel says whether a value of LabelProxy asks for the sidecar.
func ParseProxyLabel(text string) (enabled bool, err error) {
	switch word(text) {
	case "enabled", "true":
		return true, nil
	case "disabled", "false", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is not a choice; write enabled or disabled", shown(text))
}

// Proxy is what a pod's annotations ask of the sidecar.
type Proxy struct {
	// CallTimeout is zero for no limit.
	CallTimeout time.Duration
	Selectors   WatchSelectors
}

// ReadProxy reads the annotations of a pod.
func ReadProxy(annotations object.StringMap) (settings Proxy, err error) {
	settings.CallTimeout = defaultCallTimeout
	if text, set := annotations.Lookup(AnnotationCallTimeout); set {
		if settings.CallTimeout, err = ParseLimit(text); err != nil {
			return settings, fmt.Errorf("%s: %w", AnnotationCallTimeout, err)
		}
	}
	if text, set := annotations.Lookup(AnnotationWatchSelectors); set {
		if settings.Selectors, err = ParseWatchSelectors(text); err != nil {
			return settings, fmt.Errorf("%s: %w", AnnotationWatchSelectors, err)
		}
	}
	return settings, nil
}

// ParseWatchSelectors reads a YAML map of resources to label selectors.
func ParseWatchSelectors(text string) (WatchSelectors, error) {
	const example = "write lines such as `secrets: mirror=true`"
	if len(text) > MaxWatchSelectorsBytes {
		return nil, fmt.Errorf("%d bytes are too many; the limit is %d", len(text), MaxWatchSelectorsBytes)
	}
	var document yaml.Node
	switch err := yaml.Unmarshal([]byte(text), &document); {
	case err != nil || len(document.Content) > 0 && document.Content[0].Kind != yaml.MappingNode:
		return nil, fmt.Errorf("%s is not a YAML map; %s", shown(text), example)
	case len(document.Content) == 0 || len(document.Content[0].Content) == 0:
		return nil, errors.New("it is empty; " + example)
	}
	var selectors WatchSelectors
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		resource, selector := pair[0], pair[1]
		// YAML takes a leading ! for a tag, and would drop that part of the selector.
		if selector.Kind != yaml.ScalarNode || selector.Style&yaml.TaggedStyle != 0 {
			return nil, fmt.Errorf("the selector of %s is not a string; put it in quotes", shown(resource.Value))
		}
		if selector.Tag == "!!null" { // It would select the objects with a label named null.
			selector.Value = ""
		}
		if err := selectors.Add(resource.Value, selector.Value); err != nil {
			return nil, err
		}
	}
	return selectors, nil
}
