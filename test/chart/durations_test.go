package chart

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/test/tools"
)

// A duration that only the binary refuses would pass helm upgrade, and then crash each new pod.
func TestTheSchemaAndTheBinaryAgreeOnDurations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	unit := func() string {
		return pick("", " ") + pick("", "ms", "s", "Sec", "secz", "M", "minutes", "h", "hrs", "hx", "Days", "w")
	}

	for _, field := range []string{"syncTimeout", "retryBackoff"} {
		var texts, rules []string
		for range config.MaxRules {
			text := pick("", " ") + pick("1", "30", "900", "1.5", ".5", "2.", "-1", "") + unit() + pick("", "", "5"+unit())
			if strings.HasSuffix(text, "ms") && strings.Count(text, "s") > 1 {
				continue // A pattern cannot add fractions of a second up.
			}
			texts, rules = append(texts, text), append(rules, fmt.Sprintf("{%s: %q}", field, text))
		}
		values := "sync: {rules: [" + strings.Join(rules, ", ") + "]}"
		bySchema, _ := tryRender(t, tools.Helm4, values)
		_, byBinary := config.Parse([]byte(values))
		for i, text := range texts {
			assert.Equal(t, strings.Contains(fmt.Sprint(byBinary), fmt.Sprintf("sync.rules[%d].", i)),
				strings.Contains(bySchema, fmt.Sprintf("/sync/rules/%d/", i)), "%s: %q", field, text)
		}
	}
}
