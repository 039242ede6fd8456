package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/tools"
)

// suite takes the bodies of its TestMain and of a test. first is true in the first run only.
const suite = `package suite

import (
	"os"
	"testing"
)

var first = os.Mkdir("ran", 0o700) == nil

func TestMain(m *testing.M) { %s }

func TestSteady(t *testing.T) {}

func TestOther(t *testing.T) { %s }
`

func TestOnlyATestsOwnFailureIsForgiven(t *testing.T) {
	const plain, flaky = "m.Run()", `t.Run("part", func(t *testing.T) { if first { t.Error("lost a race") } })`
	for name, each := range map[string]struct {
		main, test string
		passes     bool
		prints     string
	}{
		"nothing fails":                      {plain, "", true, "ok"},
		"a test fails once":                  {plain, flaky, true, `(?s)lost a race.*Passed only when run again: TestOther`},
		"a test fails twice":                 {plain, `t.Error("wrong")`, false, "wrong"},
		"a test skips its second run":        {plain, "if first { t.Fail() } else { t.Skip() }", false, "Running again"},
		"a test panics once":                 {plain, `if first { panic("oops") }`, false, "oops"},
		"a test ends the process once":       {plain, "if first { os.Exit(3) }", false, "FAIL"},
		"it does not compile":                {plain, "missing()", false, "undefined: missing"},
		"the set-up fails once":              {"if first { os.Exit(1) }; m.Run()", "", false, "FAIL"},
		"a check after the tests fails once": {"m.Run(); if first { os.Exit(1) }", "", false, "FAIL"},
		"so does a test beside it":           {fmt.Sprintf("m.Run(); if first { println(%q) }", tools.Fatal), flaky, false, tools.Fatal},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			require.NoError(t, os.WriteFile("go.mod", []byte("module suite\ngo 1.26\n"), 0o600))
			require.NoError(t, os.WriteFile("suite_test.go", fmt.Appendf(nil, suite, each.main, each.test), 0o600))
			var out strings.Builder
			err := run(t.Context(), []string{"-count=1", "-vet=off", "."}, &out)
			assert.Equal(t, each.passes, err == nil, "%v\n%s", err, &out)
			assert.Regexp(t, each.prints, out.String())
		})
	}
}
