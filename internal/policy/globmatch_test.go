package policy

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/glob"
	"github.com/stretchr/testify/require"
)

func TestAGlobWithManyAlternativesIsMatchedInTime(t *testing.T) {
	for _, group := range []string{"{a,?}", "{*a,*?}"} {
		globs, err := ParseGlobs(strings.Repeat(group, 35) + "b?")
		require.NoError(t, err)
		matched := make(chan bool, 1)
		go func() { matched <- globs.Match(strings.Repeat("a", 63)) }()
		select {
		case got := <-matched:
			require.False(t, got, group)
		case <-time.After(20 * time.Second):
			require.FailNow(t, "the match does not end", group)
		}
	}
}

func TestAGlobMeansWhatItDoesToArgoCD(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, parts ...string) string {
		var text strings.Builder
		for range random.IntN(most + 1) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	for range 20000 {
		pattern := some(6, "a", "b", "é", ".", "-", "*", "**", "?", "{", "}", ",", "{a,b*}", "{,-}", "{}", "[a-c]", "[!a]", "[ab-]", "[^]", "[", "]", `\`)
		theirs, theirErr := glob.Compile(pattern)
		ours, err := CompileGlob(pattern)
		require.Equal(t, theirErr, err, pattern)
		for i := 0; err == nil && i < 20; i++ {
			name := some(4, "a", "b", "é", ".", "-", "/", "^", ",", "{", "\n")
			require.Equal(t, theirs.Match(name), ours(name), "%q on %q", pattern, name)
		}
	}
}
