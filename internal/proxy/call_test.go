package proxy

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncgov/syncgov/internal/policy"
)

func parse(t *testing.T, line string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	return httptest.NewRequestWithContext(t.Context(), method, path, nil)
}

func TestWhichCallsMayStaySilent(t *testing.T) {
	for line, endless := range map[string]bool{
		"GET /api/v1/pods?watch=true":                      true,
		"GET /api/v1/pods?watch=1":                         true,
		"GET /api/v1/watch/pods":                           true,
		"GET /api/v1/namespaces/a/pods/b/log?follow=1":     true,
		"POST /api/v1/namespaces/a/pods/b/exec":            true,
		"GET /api/v1/namespaces/a/services/b/proxy/events": true,
		"GET /api/v1/pods?watch=false":                     false,
		"GET /api/v1/namespaces/a/pods/b/log?follow=false": false,
		"GET /api/v1/namespaces/a/pods/b/log":              false,
		"GET /api/v1/namespaces/watch/pods/exec":           false,
		"PATCH /api/v1/namespaces/a/pods/b?watch=true":     false,
		"GET /version":      false,
		"GET /api/v1/watch": false,
	} {
		assert.Equal(t, endless, classify(parse(t, line)).endless, line)
	}
}

func mirrored(tb testing.TB) policy.WatchSelectors {
	selectors, err := policy.ParseWatchSelectors("secrets: mirror=true")
	require.NoError(tb, err)
	return selectors
}

func TestOnlyListsAndWatchesAreNarrowed(t *testing.T) {
	for line, want := range map[string]string{
		"GET /api/v1/secrets": "labelSelector=mirror%3Dtrue",
		"GET /api/v1/namespaces/a/secrets?limit=5&continue=x":               "continue=x&labelSelector=mirror%3Dtrue&limit=5",
		"GET /api/v1/secrets?watch=true&labelSelector=a":                    "labelSelector=a%2Cmirror%3Dtrue&watch=true",
		"GET /api/v1/watch/secrets?labelSelector=+":                         "labelSelector=mirror%3Dtrue",
		"GET /api/v1/secrets?labelSelector=a&labelSelector=b":               "labelSelector=a%2Cmirror%3Dtrue",
		"GET /api/v1/secrets?fieldSelector=metadata.name=b":                 "fieldSelector=metadata.name=b",
		"GET /api/v1/secrets?watch=1&fieldSelector=type=a,metadata.name==b": "watch=1&fieldSelector=type=a,metadata.name==b",
		"GET /api/v1/secrets?fieldSelector=metadata.name!=b":                "fieldSelector=metadata.name%21%3Db&labelSelector=mirror%3Dtrue",
		"GET /api/v1/watch/namespaces/a/secrets/b":                          "",
		"GET /api/v1/namespaces/a/secrets/b":                                "",
		"GET /api/v1/namespaces/secrets/configmaps":                         "",
		"GET /apis/example.com/v1/secrets":                                  "",
		"POST /api/v1/namespaces/a/secrets":                                 "",
		"DELETE /api/v1/namespaces/a/secrets":                               "",
		"DELETE /api/v1/namespaces/a/secrets?labelSelector=a=b":             "labelSelector=a=b",
	} {
		request := parse(t, line)
		assert.Equal(t, want, classify(request).query(request, mirrored(t)), line)
	}
}

func FuzzAJoinedSelectorIsTheConjunction(f *testing.F) {
	for _, seed := range []string{"", "a=b", "a=", "!a", "a in (x", "a notin (x,y)", "a,", "mirror=false", "a>1"} {
		f.Add(seed)
	}
	selectors := mirrored(f)
	f.Fuzz(func(t *testing.T, own string) {
		request := parse(t, "GET /api/v1/secrets?labelSelector="+url.QueryEscape(own))
		query, err := url.ParseQuery(classify(request).query(request, selectors))
		require.NoError(t, err)
		alone, err := labels.Parse(own)
		if err != nil || strings.ContainsRune(own, 0) { // The parser stops at a NUL.
			return
		}
		joined, err := labels.Parse(query.Get("labelSelector"))
		require.NoError(t, err)
		for _, set := range []labels.Set{{}, {"a": "b"}, {"mirror": "true"}, {"mirror": "true", "a": "b"}, {"mirror": "true", "a": ""}} {
			assert.Equal(t, alone.Matches(set) && set["mirror"] == "true", joined.Matches(set), set)
		}
	})
}
