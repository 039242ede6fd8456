package apiclient

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// listTimeout bounds a list, which can be hundreds of megabytes.
const listTimeout = 5 * time.Minute

// Stream opens a list or a watch. A named target is a collection of one.
func (c *Client) Stream(ctx context.Context, target Target, options metav1.ListOptions) (io.ReadCloser, error) {
	if target.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", target.Name).String()
		target.Name = ""
	}
	request := target.address(c.rest.Get())
	return request.SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
}

// List hands over a collection from the watch cache one object at a time, so that memory holds
// one of them and not the whole answer. It returns the collection's resourceVersion.
func (c *Client) List(ctx context.Context, target Target, each func(*object.Object)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	body, err := c.Stream(ctx, target, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return "", err
	}
	defer body.Close()

	version, err := readList(json.NewDecoder(body), target.Resource, each)
	if err != nil {
		return "", fmt.Errorf("reading the list of %s: %w", target.Resource, err)
	}
	return version, nil
}

func readList(decoder *json.Decoder, resource Resource, each func(*object.Object)) (version string, err error) {
	if _, err := decoder.Token(); err != nil {
		return "", err
	}
	var kind string
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return "", err
		}
		if key == "items" {
			err = readItems(decoder, func(item *object.Object) {
				if item.Kind == "" { // The items of built-in lists leave their type to the list.
					item.APIVersion, item.Kind = schema.GroupVersionResource(resource).GroupVersion().String(), kind
				}
				each(item)
			})
		} else {
			var member json.RawMessage
			err = decoder.Decode(&member)
			switch key {
			case "kind":
				kind = strings.TrimSuffix(rawjson.Parse(member).Str, "List")
			case "metadata":
				version = rawjson.Parse(member).Get("resourceVersion").Str
			}
		}
		if err != nil {
			return "", err
		}
	}
	// More is also false on a cut connection, which must not pass for the end of the list.
	_, err = decoder.Token()
	return version, err
}

func readItems(decoder *json.Decoder, each func(*object.Object)) error {
	if opening, err := decoder.Token(); err != nil || opening == nil {
		return err
	}
	for decoder.More() {
		var document json.RawMessage
		if err := decoder.Decode(&document); err != nil {
			return err
		}
		item := object.Parse(rawjson.Parse(document))
		each(&item)
	}
	_, err := decoder.Token()
	return err
}
