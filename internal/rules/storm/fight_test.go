package storm

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

var start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func second(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }

func write(uid, version int, before, after string) Write {
	build := func(value string) *object.Object {
		return new(object.Parse(rawjson.ParseString(fmt.Sprintf(`{"metadata":{"uid":"%d","resourceVersion":"%d"},"data":{"key":%q}}`, uid, version, value))))
	}
	return Write{Before: build(before), After: build(after), Writer: "writer of " + after, Refusable: true}
}

func TestAFightIsHeldToItsLimitInEveryWindowAndThenClears(t *testing.T) {
	fights, live, stored := NewFights(5, 2*time.Minute), "a", []int(nil)
	var last Fight
	for now := 0; now < 360; now += 3 {
		wanted := map[string]string{"a": "b", "b": "a"}[live]
		if last = fights.Observe(write(1, len(stored), live, wanted), second(now)); last.Wait == 0 {
			live, stored = wanted, append(stored, now)
		}
	}
	assert.Equal(t, []int{0, 3, 6, 9, 12, 15, 123, 126, 129, 132, 135, 243, 246, 249, 252, 255}, stored)
	assert.Equal(t, Fight{Paths: []string{"/data/key"}, Writers: []string{"writer of a", "writer of b"}, Wait: 6 * time.Second}, last)

	assert.Zero(t, fights.Observe(write(1, 98, live, "a new value"), second(360)), "a real change passes")
	assert.Zero(t, fights.Observe(write(1, 99, "a new value", "a"), second(600)))
}

func TestAReplicaThatSeesOneSideOnlyStillFindsTheFight(t *testing.T) {
	fights := NewFights(5, 2*time.Minute)
	var last Fight
	for i := range 7 {
		oneSide := write(1, 2*i, "a", "b")
		oneSide.Rival = "the manager that loses the field"
		last = fights.Observe(oneSide, second(6*i))
	}
	assert.Positive(t, last.Wait)
}

func TestOnlyNewContentGetsAReturnPastTheLimit(t *testing.T) {
	for name, test := range map[string]struct {
		document string
		waits    bool
	}{
		"a new password beside a contested annotation": {`{"metadata":{"resourceVersion":"%[1]d","annotations":{"source":"%[2]d"}},"data":{"key":"%[1]d"}}`, false},
		"a new stamp beside a contested password":      {`{"metadata":{"resourceVersion":"%[1]d","annotations":{"at":"%[1]d"}},"data":{"key":"%[2]d"}}`, true},
	} {
		version := func(i int) *object.Object {
			return new(object.Parse(rawjson.ParseString(fmt.Sprintf(test.document, i, i%2))))
		}
		fights := NewFights(5, 2*time.Minute)
		var last Fight
		for i := range 7 {
			last = fights.Observe(Write{Before: version(i), After: version(i + 1), Writer: fmt.Sprint(i % 2), Refusable: true}, second(i))
		}
		assert.Len(t, last.Paths, 1, name)
		assert.Equal(t, test.waits, last.Wait > 0, name)
	}
}

func TestOneEditByAnotherDoesNotThrottleAWriterThatToggles(t *testing.T) {
	fights := NewFights(5, 2*time.Minute)
	for i := range 40 {
		toggle := write(1, i, fmt.Sprint(i%2), fmt.Sprint(1-i%2))
		if toggle.Writer = "controller"; i == 20 {
			toggle.Writer, toggle.Refusable = "person", false
		}
		require.Zero(t, fights.Observe(toggle, second(i)).Paths, "write %d", i)
	}
}

func TestANewValueBehindManyContestedPathsPasses(t *testing.T) {
	version := func(i int, last string) *object.Object {
		var data strings.Builder
		for key := range 3 * MaxPathsPerWrite {
			fmt.Fprintf(&data, `"key-%d":%d,`, key, i%2)
		}
		return new(object.Parse(rawjson.ParseString(fmt.Sprintf(`{"metadata":{"resourceVersion":"%d"},"data":{%s"last":%q}}`, i, &data, last))))
	}
	fights := NewFights(5, 2*time.Minute)
	observe := func(i int, last string) Fight {
		return fights.Observe(Write{Before: version(i, "old"), After: version(i+1, last), Writer: fmt.Sprint(i % 2), Refusable: true}, second(i))
	}
	for i := range 6 {
		observe(i, "old")
	}
	assert.Positive(t, observe(6, "old").Wait)
	assert.Zero(t, observe(6, "new").Wait)
}

func TestWhatIsNoFight(t *testing.T) {
	for name, writes := range map[string]func(i int) ([]Write, time.Time){
		"a heartbeat": func(i int) ([]Write, time.Time) {
			return []Write{write(1, i, fmt.Sprint(i), fmt.Sprint(i+1))}, second(i)
		},
		"one that the API server retries on a newer version": func(i int) ([]Write, time.Time) {
			return []Write{write(1, i-1, fmt.Sprint(i-1), fmt.Sprint(i+1)), write(1, i, fmt.Sprint(i), fmt.Sprint(i+1))}, second(i)
		},
		"a write that fails elsewhere, again and again": func(i int) ([]Write, time.Time) { return []Write{write(1, 1, "a", "b")}, second(i) },
		"a rotation fanned out":                         func(i int) ([]Write, time.Time) { return []Write{write(i, 1, "old", "new")}, start },
		"one writer's own toggle": func(i int) ([]Write, time.Time) {
			toggle := write(1, i, fmt.Sprint(i%2), fmt.Sprint(1-i%2))
			toggle.Writer = "the only writer"
			return []Write{toggle}, second(i)
		},
		"a slow toggle": func(i int) ([]Write, time.Time) {
			return []Write{write(1, i, fmt.Sprint(i%2), fmt.Sprint(1-i%2))}, second(60 * i)
		},
	} {
		fights := NewFights(5, 2*time.Minute)
		for i := range 10000 {
			batch, now := writes(i)
			for _, each := range batch {
				require.Zero(t, fights.Observe(each, now), name)
			}
		}
	}
}

func TestTheCapHoldsAtAHundredThousandObjects(t *testing.T) {
	fights := NewFights(5, 2*time.Minute)
	var last Fight
	for i := range 100000 {
		fights.Observe(write(i+1, 1, "old", "new"), start)
		if i%5000 == 0 {
			contested := write(0, i, fmt.Sprint(i/5000%2), fmt.Sprint(1-i/5000%2))
			contested.Refusable = false
			last = fights.Observe(contested, start)
		}
	}
	assert.Equal(t, MaxTrackedPaths, fights.paths.Len())
	assert.NotEmpty(t, last.Paths, "a fight is still seen among them")
}

// BenchmarkFightMemory fills the tracker with the largest histories that the default limit allows.
func BenchmarkFightMemory(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for b.Loop() {
		before, fights := heap(), NewFights(5, time.Hour)
		for i := range 100000 * 8 {
			fights.Observe(write(i/8, i, fmt.Sprint(i%2), fmt.Sprint(1-i%2)), start)
		}
		b.ReportMetric(heap()-before, "MiB")
		runtime.KeepAlive(fights)
	}
}
