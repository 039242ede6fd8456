package policy

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseLimit(t *testing.T) {
	for want, spellings := range map[time.Duration][]string{
		10 * time.Minute: {"600", " 10m ", "10M", "10 min", "10 Minutes", "600s", "600.0", "\ufeff10m\r\n", "9m 60s", "0600"},
		90 * time.Minute: {"1.5h", "1h30m", "1 hour 30 mins", "5400"},
		24 * time.Hour:   {"1d", "1 day", "24h"},
		0:                {"0", "0s", "unlimited", " Unlimited ", "off"},
	} {
		for _, text := range spellings {
			got, err := ParseLimit(text)
			require.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestParseLimitNamesTheCause(t *testing.T) {
	for cause, texts := range map[string][]string{
		"is empty":                 {"", " \r\n"},
		"is negative":              {"-1", " -10m"},
		"is longer than 3650d":     {"3651d", "9223372036854775808", "99999999999999999999h"},
		"is shorter than a second": {"500ms", "0.5"},
		"is too short":             {"0.0000001"},
		"is not a duration":        {"ten", "10x", "1h30", "10 20", "1,5h", "1e3", "NaN", "m", "1..5h", "1 month", "10:00", strings.Repeat("1s", 1000)},
	} {
		for _, text := range texts {
			_, err := ParseLimit(text)
			require.ErrorContains(t, err, cause+"; write 600, 10m or unlimited", text)
			assert.Less(t, len(err.Error()), 200)
		}
	}
	_, err := ParseDuration("0")
	require.ErrorContains(t, err, "is zero")
}

func TestDurationsSurviveFormattingAndUntidyTyping(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := time.Duration(1+random.Int64N(1<<random.IntN(25))) * time.Second
		var typed strings.Builder
		for _, r := range FormatLimit(want) {
			if r > '9' {
				typed.WriteString([]string{string(r), strings.ToUpper(string(r)), " " + string(r) + " "}[random.IntN(3)])
			} else {
				typed.WriteRune(r)
			}
		}
		got, err := ParseLimit(typed.String())
		require.NoError(t, err)
		require.Equal(t, want, got, typed.String())
	}
}

func FuzzParseLimit(f *testing.F) {
	for _, seed := range []string{"600", "1h30m", "1.5 d", "-1", "", "\x1b[2J"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		limit, err := ParseLimit(text)
		if err != nil {
			assert.NotContains(t, err.Error(), "\x1b")
			return
		}
		require.True(t, limit == 0 || limit >= time.Second && limit <= MaxDuration, limit)
		again, err := ParseLimit(FormatLimit(limit))
		require.NoError(t, err)
		assert.Equal(t, limit, again)
	})
}
