package generated

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnotherLengthOrAlphabetKeepsThePasswordAndSaysSo(t *testing.T) {
	for _, generator := range []string{"randAlphaNum 32", "randNumeric 16", "strong 16", "uuidv4"} {
		s := newSite(t)
		chart := func(generator string) string { return file("f", `printf "password = %s" (`+generator+`)`) }
		s.deploy(chart("randAlphaNum 16"))
		first := s.text("f")
		s.deploy(chart(generator))
		assert.Equal(t, first, s.text("f"), generator)
		assert.Regexp(t, "/data/v with another length or alphabet.*syncgovHelm.rotate", s.results["f"].Notice.Message, generator)
		s.deploy(chart(generator))
		assert.NotContains(t, s.results["f"].Notice.Message, "another length", generator)
	}
}
