package argocd

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

func TestWindowClosed(t *testing.T) {
	const (
		nights = `schedule: "0 22 * * *", duration: 8h`
		days   = `schedule: "0 9 * * *", duration: 8h`
	)
	midnight := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for windows, want := range map[string]struct{ automated, manual bool }{
		``: {false, false},
		`{kind: deny, ` + nights + `, applications: ["sh*"]}`:                                                   {true, true},
		`{kind: deny, ` + nights + `, applications: [other]}`:                                                   {false, false},
		`{kind: deny, ` + nights + `, clusters: ["https://*"], manualSync: true}`:                               {true, false},
		`{kind: deny, ` + nights + `, applications: [other], namespaces: [shop]}`:                               {true, true},
		`{kind: deny, ` + nights + `, applications: [other], namespaces: [shop], andOperator: true}`:            {false, false},
		`{kind: deny, ` + nights + `, applications: ["*"], timeZone: Asia/Tokyo}`:                               {false, false},
		`{kind: allow, ` + days + `, applications: ["*"]}`:                                                      {true, true},
		`{kind: allow, ` + days + `, applications: ["*"]}, {kind: allow, ` + nights + `, applications: ["*"]}`:  {false, false},
		`{kind: allow, ` + nights + `, applications: ["*"]}, {kind: deny, ` + nights + `, applications: ["*"]}`: {true, true},
	} {
		document, err := yaml.YAMLToJSON([]byte(`spec: {syncWindows: [` + windows + `]}`))
		require.NoError(t, err)
		project := object.Parse(rawjson.Parse(document))
		assert.Equal(t, want.automated, decode(stuck(t)).Windows([]object.Object{{}, project}, midnight).Next == WindowClosed, windows)
		assert.Equal(t, want.manual, decode(stuck(t, `{operation: {initiatedBy: {automated: null}}}`)).Windows([]object.Object{{}, project}, midnight).Next == WindowClosed, windows)
	}
}

func TestAWindowThatCannotBeReadLeavesTheAnswerToArgoCD(t *testing.T) {
	for schedule, want := range map[string]Window{
		"CRON_TZ=Europe/Berlin":           WindowUnknown,
		"TZ=":                             WindowUnknown,
		"TZ=UTC\t*\t*\t*\t*\t*":           WindowUnknown,
		"@daily":                          WindowUnknown,
		"":                                WindowUnknown,
		"CRON_TZ=Europe/Berlin 0 1 * * *": WindowClosed,
		"CRON_TZ=Europe/Berlin 0 9 * * *": WindowOpen,
	} {
		assert.Equal(t, want, windowAt(t, schedule, "*"), schedule)
	}
}

func windowAt(t *testing.T, schedule, pattern string) Window {
	project := object.Parse(rawjson.ParseString(`{"spec":{"syncWindows":[{"kind":"deny","duration":"1h","schedule":` +
		rawjson.Quote(schedule) + `,"applications":[` + rawjson.Quote(pattern) + `]}]}}`))
	return decode(stuck(t)).Windows([]object.Object{project}, time.Date(2026, 1, 1, 0, 30, 0, 0, time.UTC)).Next
}

func FuzzWindow(f *testing.F) {
	for _, schedule := range []string{"CRON_TZ=Europe/Berlin", "TZ= ", "*/0 1-2,3 ? jan sun", "0 0 30 2 *"} {
		f.Add(schedule, "{sh,}[a-z]*")
		f.Add(schedule, "s{")
	}
	f.Fuzz(func(t *testing.T, schedule, pattern string) {
		assert.Contains(t, []Window{WindowUnknown, WindowOpen, WindowClosed}, windowAt(t, schedule, pattern))
	})
}

func TestGlobalProjects(t *testing.T) {
	project := object.Object{Ref: object.Ref{Name: "shop"}, Labels: object.StringMap{{Key: "tier", Value: "prod"}}}
	for entries, want := range map[string][]string{
		``:        nil,
		`garbage`: nil,
		`[{projectName: freeze, labelSelector: {matchExpressions: [{key: tier, operator: In, values: [prod]}]}}]`: {"freeze"},
		`[{projectName: freeze, labelSelector: {matchLabels: {tier: dev}}}, {projectName: all}]`:                  {"all"},
		`[{projectName: shop}]`: nil,
		`[{projectName: a, labelSelector: {matchExpressions: [{key: tier, operator: Bad}]}}, {projectName: b}]`: nil,
	} {
		settings := object.Parse(rawjson.ParseString(`{"data":{"globalProjects":` + rawjson.Quote(entries) + `}}`))
		assert.Equal(t, want, GlobalProjects(&settings, &project), entries)
	}
}

func parse(t *testing.T, text string) *object.Object {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return new(object.Parse(rawjson.Parse(document)))
}

func TestOverrunsAndWindowsThatNeverOpen(t *testing.T) {
	const deny, allow = `kind: deny, applications: ["*"], `, `kind: allow, applications: ["*"], `
	closed, endless := Windows{Next: WindowClosed, Running: WindowClosed}, Windows{Next: WindowClosed, Running: WindowClosed, Endless: true}
	overrun := Windows{Next: WindowClosed, Running: WindowOpen}
	// The sync began on a Friday at 07:09.
	for windows, want := range map[string]Windows{
		`{` + deny + `schedule: "0 8 * * *", duration: 4h}`:                                                                       closed,
		`{` + deny + `schedule: "0 8 * * *", duration: 4h, syncOverrun: true}`:                                                    overrun,
		`{` + deny + `schedule: "0 7 * * *", duration: 4h, syncOverrun: true}`:                                                    closed,
		`{` + deny + `schedule: "0 8 * * *", duration: 4h, syncOverrun: true}, {` + deny + `schedule: "0 8 * * *", duration: 2h}`: closed,
		`{` + allow + `schedule: "0 7 * * *", duration: 1h, syncOverrun: true}`:                                                   overrun,
		`{` + allow + `schedule: "0 7 * * 4", duration: 1m}`:                                                                      closed,
		`{` + deny + `schedule: "* * * * 5,6,0", duration: 1m}`:                                                                   closed,
		`{` + deny + `schedule: "* * * * *", duration: 1h}`:                                                                       endless,
		`{` + deny + `schedule: "0 0 * * *", duration: 24h}`:                                                                      endless,
		`{` + deny + `schedule: "0 0 30 2 *", duration: 1h}`:                                                                      endless,
		`{` + allow + `schedule: "0 * * * *", duration: 0s}`:                                                                      endless,
		`{` + allow + `schedule: "0 7 * * *", duration: 1h}, {` + deny + `schedule: "0 6 * * *", duration: 6h}`:                   endless,
		`{` + deny + `schedule: nightly, duration: 1h}`:                                                                           {Endless: true},
	} {
		project := parse(t, `spec: {syncWindows: [`+windows+`]}`)
		assert.Equal(t, want, decode(stuck(t)).Windows([]object.Object{*project}, time.Date(2026, 12, 25, 9, 0, 30, 0, time.UTC)), windows)
	}
}

func TestTheLookForAnOpeningIsBounded(t *testing.T) {
	const weekend = `{kind: deny, applications: ["*"], schedule: "* * * * 5,6,0", duration: 1m},`
	for count, endless := range map[int]bool{20: false, 200: true} {
		project := parse(t, `spec: {syncWindows: [`+strings.Repeat(weekend, count)+`]}`)
		windows := decode(stuck(t)).Windows([]object.Object{*project}, time.Date(2026, 12, 25, 9, 0, 30, 0, time.UTC))
		assert.Equal(t, Windows{Next: WindowClosed, Running: WindowClosed, Endless: endless}, windows, count)
	}
}

func TestWhichNamespacesArgoCDTakesApplicationsFrom(t *testing.T) {
	for _, test := range []struct {
		parameters, sources string
		want                bool
	}{
		{``, ``, false},
		{``, `"team-*"`, true},
		{`data: {}`, `"*"`, false},
		{`data: {application.namespaces: "ops, team-*"}`, `team-a`, true},
		{`data: {application.namespaces: "/^team-[a-c]$/"}`, `"*"`, true},
		{`data: {application.namespaces: "/(/"}`, `"*"`, false},
		{`data: {application.namespaces: "*"}`, `team-b`, false},
	} {
		assert.Equal(t, test.want, Admits(parse(t, test.parameters), parse(t, `spec: {sourceNamespaces: [`+test.sources+`]}`), "team-a"), test)
	}
}
