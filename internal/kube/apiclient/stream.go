package apiclient

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

const acceptMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

// listTimeout bounds a list, which can be hundreds of megabytes.
const listTimeout = 5 * time.Minute

// listRetries honours the Retry-After with which the API server answers while its watch cache is
// filling, as on the first list of a custom resource.
const listRetries = 10

// Stream opens a list or a watch. A named target is a collection of one.
func (c *Client) Stream(ctx context.Context, target Target, options metav1.ListOptions) (io.ReadCloser, error) {
	if target.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", target.Name).String()
		target.Name = ""
	}
	request := target.address(c.rest.Get())
	if !options.Watch { // The reflector retries a watch.
		request.MaxRetries(listRetries)
	}
	if target.MetadataOnly && options.Watch {
		request.SetHeader("Accept", acceptMetadata)
	} else if target.MetadataOnly {
		request.SetHeader("Accept", acceptMetadataList)
	}
	return request.SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
}

// List hands over a collection from the watch cache one object at a time, so that memory holds
// one of them and not the whole answer. It returns the collection's resourceVersion.
func (c *Client) List(ctx context.Context, target Target, each func(*object.Object)) (string, error) {
	return c.list(ctx, target, metav1.ListOptions{ResourceVersion: "0"}, each)
}

// ListMetadata is List without the objects' content, so that no Secret's value leaves the API
// server. The answer names no kind, so the caller does. Unlike List, it is never behind the last write.
func (c *Client) ListMetadata(ctx context.Context, target Target, kind string, each func(*object.Object)) error {
	target.MetadataOnly = true
	_, err := c.list(ctx, target, metav1.ListOptions{}, func(o *object.Object) {
		o.APIVersion, o.Kind = schema.GroupVersionResource(target.Resource).GroupVersion().String(), kind
		each(o)
	})
	return err
}

func (c *Client) list(ctx context.Context, target Target, options metav1.ListOptions, each func(*object.Object)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	body, err := c.Stream(ctx, target, options)
	if err != nil {
		return "", err
	}
	defer body.Close()

	version, err := readList(body, target.Resource, each)
	if err != nil {
		return "", fmt.Errorf("reading the list of %s: %w", target.Resource, err)
	}
	return version, nil
}

func readList(body io.Reader, resource Resource, each func(*object.Object)) (version string, err error) {
	decoder := jsontext.NewDecoder(body, rawjson.Lenient...)
	var kind string
	err = readParts(decoder, func() error {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if name == "items" && decoder.PeekKind() == '[' {
			return readParts(decoder, func() error {
				document, err := decoder.ReadValue()
				if err != nil {
					return err
				}
				item := object.Read(rawjson.NewUncheckedReader(string(document)))
				if item.Kind == "" { // The items of built-in lists leave their type to the list.
					item.APIVersion, item.Kind = schema.GroupVersionResource(resource).GroupVersion().String(), kind
				}
				each(&item)
				return nil
			})
		}
		member, err := decoder.ReadValue()
		switch name {
		case "kind":
			kind = strings.TrimSuffix(rawjson.Text(rawjson.Parse(member)), "List")
		case "metadata":
			version = rawjson.Text(rawjson.Parse(member).Get("resourceVersion"))
		}
		return err
	})
	return version, err
}

// readParts reads an object or an array to its end. A cut connection is an error, never an end.
func readParts(decoder *jsontext.Decoder, readPart func() error) error {
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		err = readPart()
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}
