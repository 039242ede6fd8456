package generated

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/policy"
)

func TestATimeThatMovesOnTakesNoPasswordWithIt(t *testing.T) {
	for _, when := range []string{`now.Format "2006-01-02"`, `now.Format "2006-01-02 15:04"`, `(now.AddDate 0 0 1).UTC.Format "2006-01-02T15:04:05Z"`} {
		for _, layout := range []string{`at = %[1]s\npassword = %[2]s`, `{\"p\":\"%[2]s\",\"at\":\"%[1]s\"}`, `backup-%[1]s-%[2]s`} {
			s := newSite(t)
			text := `---{{ $p := randAlphaNum 16 }}` + file("db", "$p")[3:] + file("f", `printf "`+layout+`" (`+when+`) $p`)
			s.now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
			s.deploy(text)
			first := s.text("db")
			// The first step ends a second before midnight.
			for _, step := range []time.Duration{36*time.Hour - time.Second, 24 * time.Hour, time.Hour} {
				s.now = s.now.Truncate(time.Minute).Add(step)
				s.deploy(text)
				assert.Nil(t, s.results["f"].Denial, when+layout)
				assert.Equal(t, first, s.text("db"), when+layout)
				assert.Contains(t, s.text("f"), strings.TrimSpace(first), when+layout)
			}
			assert.Regexp(t, "2026-03-0[45]", s.text("f"), when+layout)
		}
	}
}

func TestAnExpiryDateIsNotKept(t *testing.T) {
	db := newChart(t).objects(secret("db", password, `expires: "{{ (now.AddDate 0 0 1).Format "2006-01-02T15:04:05Z" }}"`))["Secret/db"]
	assert.Equal(t, "/data/password", db.keep())
	assert.Contains(t, db.annotation(policy.AnnotationNotKept), "expiry date")
}
