package generated

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnotherLengthOrAlphabetKeepsThePasswordAndSaysSo(t *testing.T) {
	for generator, was := range map[string]string{
		"randAlphaNum 32": "randAlphaNum 16", "randNumeric 16": "randAlphaNum 16", "strong 16": "randAlphaNum 16", "uuidv4": "randAlphaNum 16",
		"randAlphaNum 32 | b64enc": "randAlphaNum 16 | b64enc",
		// These differ in their padding.
		"randBytes 48": "randBytes 32", "randBytes 64": "randBytes 32", "randBytes 32": "randBytes 24",
	} {
		s := newSite(t)
		chart := func(generator string) string { return file("f", `printf "password = %s" (`+generator+`)`) }
		s.deploy(chart(was))
		first := s.text("f")
		s.deploy(chart(generator))
		assert.Equal(t, first, s.text("f"), generator)
		assert.Regexp(t, "/data/v with another length or alphabet.*syncgovHelm.rotate", s.results["f"].Notice.Message, generator)
		s.deploy(chart(generator))
		assert.NotContains(t, s.results["f"].Notice.Message, "another length", generator)
	}
}
