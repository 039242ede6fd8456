package flux

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASourceThatIsTheCauseIsNamed(t *testing.T) {
	const hour = time.Hour
	ready, failing := is("Ready=True/Succeeded", "done", 9*hour), is("Ready=False/Failed", "denied", 8*hour)
	starved := func(age time.Duration) string { return is("Ready=False/ArtifactFailed", "no artifact", age) }
	set := NewSet()
	set.Limit("Bucket", "shop")
	for _, source := range []fixture{
		{kind: "GitRepository", name: "fine", conditions: ready},
		{kind: "GitRepository", name: "broken", conditions: failing},
		{kind: "GitRepository", name: "paused", spec: "suspend: true", conditions: ready},
		{kind: "GitRepository", name: "unseen"},
		{kind: "OCIRepository", name: "broken", conditions: failing},
		{kind: "HelmRepository", name: "broken", conditions: failing},
		{kind: "HelmRepository", name: "static", spec: "type: oci"},
		{kind: "HelmChart", name: "fine", spec: "sourceRef: {kind: HelmRepository, name: static}", conditions: ready},
		{kind: "HelmChart", name: "behind", spec: "sourceRef: {kind: HelmRepository, name: broken}", conditions: ready},
		{kind: "HelmChart", name: "typo", spec: "sourceRef: {kind: GitRepository, name: paused}", conditions: is("Stalled=True/InvalidChartReference", "no such version", hour)},
	} {
		set.Add(source.decode(t))
	}
	from := func(repository, conditions string) fixture {
		return fixture{kind: "Kustomization", spec: "sourceRef: {kind: GitRepository, name: " + repository + "}", conditions: conditions}
	}
	chart := func(name string) fixture {
		return fixture{kind: "HelmRelease", conditions: ready, status: "helmChart: shop/" + name}
	}
	tests := map[string]struct {
		fixture
		want string
	}{
		"fine":       {from("fine", ready), "^ready 9h"},
		"stale":      {from("broken", ready), "^blocked 8h: gets nothing new from shop/GitRepository/broken, which is failing: Failed: denied.*gitrepository.source.toolkit.fluxcd.io broken"},
		"starved":    {from("broken", starved(time.Minute)), "^blocked 8h: .*GitRepository/broken"},
		"both":       {from("broken", failing), "^failing 8h: Failed: denied. Also, it gets nothing new from shop/GitRepository/broken"},
		"paused":     {from("paused", ready), `^waiting : .*which is suspended.*"suspend":false`},
		"never":      {from("paused", starved(hour)), `^blocked 60m: .*"suspend":false`},
		"unseen":     {from("unseen", starved(hour)), "^blocked 2d: .*source-controller is down"},
		"deleted":    {from("absent", ready), "^blocked : gets nothing from shop/GitRepository/absent, which does not exist"},
		"early":      {from("absent", starved(time.Minute)), "^waiting 60s: ArtifactFailed"},
		"oci":        {fixture{kind: "HelmRelease", spec: "chartRef: {kind: OCIRepository, name: broken}", conditions: ready}, "^blocked 8h: .*OCIRepository/broken"},
		"chart":      {chart("fine"), "^ready"},
		"repository": {chart("behind"), "^blocked 8h: .*HelmRepository/broken"},
		"version":    {chart("typo"), "^blocked 60m: .*no such version.*Correct spec.chart of shop/HelmRelease/version"},
		"unread":     {fixture{kind: "Kustomization", spec: "sourceRef: {kind: Bucket, name: a, namespace: platform}", conditions: ready}, "^ready"},
		"dependent": {
			fixture{kind: "Kustomization", spec: "dependsOn: [{name: starved}]", conditions: is("Ready=False/DependencyNotReady", "", hour)},
			"^blocked 60m: waits for shop/Kustomization/starved, which is blocked. Start with shop/GitRepository/broken",
		},
	}
	for name, test := range tests {
		test.name = name
		set.Add(test.decode(t))
	}
	statuses := set.Judge(func(*Resource) bool { return true }, now)
	assert.Len(t, statuses, len(tests), "a source has no row of its own")
	for _, status := range statuses {
		assert.Regexp(t, tests[status.Name].want, string(status.State)+" "+status.Age(now)+": "+status.Detail+". "+status.Fix, status.Name)
	}
	assert.Equal(t, "platform/Bucket/a", set.UnreadSources(""))
	assert.Empty(t, set.UnreadSources("other"))
}
