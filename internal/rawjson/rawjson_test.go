package rawjson

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{``, `{}`, `{"a":[1,"\"]"]}`, `{"a":`, `[1,]`, `"\ud800"`, `-`, "{\"a\":\"\x01\"}", `{} {}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		assert.Equal(t, json.Valid(document), Check(document) == nil)

		r := NewReader(string(document))
		r.Object(func(string) { r.Array(func() { r.Object(func(string) {}) }) })
		assert.Equal(t, json.Valid(document), r.Finish() == nil)
	})
}

func TestCheckBoundsDepthButNotWidth(t *testing.T) {
	const maxDepth = 10000
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	require.NoError(t, Check(nested(maxDepth)))
	require.ErrorIs(t, Check(nested(maxDepth+1)), ErrMalformed)
	require.NoError(t, Check([]byte("["+strings.Repeat("{},", 3*maxDepth)+"{}]")))
}

func FuzzPointer(f *testing.F) {
	for _, seed := range []string{"/data/tls.key", "/a~1b/~0", "/~01", "", "/", "a", "/a~", "/a//b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if pointer, err := ParsePointer(text); err == nil {
			assert.Equal(t, text, pointer.String())
		}
	})
}

// awkward holds what means something in a pointer, a gjson path, JSON or a terminal.
var awkward = []string{"a", "b.c", "d/e", "~1", "#", "*", "@this", `"`, `\`, "é\u2028", "\x1b[2J", "0"}

func randomDocument(random *rand.Rand, depth int) string {
	if depth == 0 {
		return Quote(awkward[random.IntN(3)])
	}
	var members []string
	for _, key := range awkward {
		if random.IntN(4) == 0 {
			members = append(members, Quote(key)+":"+randomDocument(random, depth-1))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func apply(t *testing.T, patch *Patch, document string) string {
	t.Helper()
	if patch.Empty() {
		return document
	}
	decoded, err := jsonpatch.DecodePatch(patch.Bytes())
	require.NoError(t, err)
	patched, err := decoded.Apply([]byte(document))
	require.NoError(t, err)
	return string(patched)
}

func TestSetPutsAnyTextAtAnyPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		document := randomDocument(random, 3)
		var patch Patch
		want := map[string]string{}
		for range 3 {
			at := Pointer{awkward[random.IntN(3)], awkward[random.IntN(len(awkward))], awkward[random.IntN(len(awkward))]}
			want[at.String()] = awkward[random.IntN(len(awkward))]
			patch.Set(ParseString(document), at, Quote(want[at.String()]))
		}
		patched := ParseString(apply(t, &patch, document))
		for text, value := range want {
			at, err := ParsePointer(text)
			require.NoError(t, err)
			require.Equal(t, value, at.In(patched).Str)
		}
	}
}

func TestIgnoringEveryChangeLeavesDocumentsTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		before, after := ParseString(randomDocument(random, 3)), ParseString(randomDocument(random, 3))
		var places []Pointer
		for change := range Changes(before, after, nil) {
			require.Equal(t, change.Before.Raw, change.At.In(before).Raw)
			require.Equal(t, change.After.Raw, change.At.In(after).Raw)
			places = append(places, change.At)
		}
		require.True(t, Same(nil, before, after, places))
		if len(places) > 0 {
			require.False(t, Same(nil, before, after, places[1:]), "%s and %s", before.Raw, after.Raw)
		}
	}
}

func TestChanges(t *testing.T) {
	before := ParseString(`{"list":[1,{"a":1},3],"gone":{"a":1},"same":{"a":1},"status":1}`)
	after := ParseString(`{"list":[1,{"a":2}],"new":{},"same":{"a":1},"status":2}`)
	var got []string
	for _, change := range slices.Collect(Changes(before, after, []Pointer{{"status"}})) {
		got = append(got, fmt.Sprintf("%s %s>%s", change.At, change.Before.Raw, change.After.Raw))
	}
	assert.Equal(t, []string{"/list/1/a 1>2", "/list/2 3>", "/new >{}", "/gone/a 1>"}, got)
}
