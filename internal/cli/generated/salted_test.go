package generated

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/policy"
)

func TestASaltedOrEncryptedValueFollowsItsInput(t *testing.T) {
	for _, expression := range []string{
		`sha256sum (print $salt .password)`,
		`printf "sha256$%s$%s" $salt (printf "%s:%s" .password $salt | sha256sum)`,
		`print $own (sha256sum (print $own .password)) | b64enc`,
		`encryptAES .masterKey .password`, `encryptAES $salt .password`, `encryptAES .password $salt`,
		`encryptAES .masterKey (printf "%s:%s" .password $salt)`,
	} {
		s := newSite(t)
		text := `---{{ $salt := randAlphaNum 12 }}{{ $own := randAlphaNum 12 }}` + file("f", expression)[3:] + file("salt", "$salt") + file("key", "randBytes 32")
		s.values = map[string]string{"password": "first", "masterKey": "of the user"}
		s.deploy(text)
		first, key := s.text("f"), s.text("key")
		for range 20 {
			s.deploy(text)
			assert.Equal(t, first, s.text("f"), expression)
		}
		s.values["password"] = "other"
		s.deploy(text)
		assert.Contains(t, s.first, s.text("f"), expression)
		assert.Equal(t, key, s.text("key"), expression)
	}
}

func TestAHashThatCannotBeTracedIsLeftWithItsSalt(t *testing.T) {
	c := newChart(t)
	text := `{{ $salt := randAlphaNum 12 }}` + secret("db", `salt: "{{ $salt }}"`, `key: "{{ randAlphaNum 16 | sha256sum }}"`,
		`hash: "{{ print $salt (sha256sum .password) | sha256sum }}"`)
	c.values["password"] = "chosen"
	db := c.objects(text)["Secret/db"]
	assert.Equal(t, "/data/key", db.keep())
	assert.Contains(t, db.annotation(policy.AnnotationNotKept), "made from a password in the values")
}
