package advisor

import (
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/gitops/argocd"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/kube/events"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
)

func TestOnlyAnApplicationThatSeesTheKeptFieldIsAdvised(t *testing.T) {
	api, clock := apitest.New(t), clocktesting.NewFakePassiveClock(time.Now())
	recorder := events.New(api.Client, logr.Discard(), clock)
	advisor := New("argocd", api.Client, logr.Discard(), clock, recorder)
	var running sync.WaitGroup
	running.Go(func() { recorder.Run(t.Context()) })
	running.Go(func() { advisor.Run(t.Context()) })
	t.Cleanup(running.Wait)

	const listsIt = "status: {resources: [{kind: Secret, namespace: shop, name: db}]}"
	api.Put(apiclient.Applications,
		`{metadata: {namespace: gitops, name: ignores}, spec: {ignoreDifferences: [{kind: Secret, jsonPointers: [/data]}]}, `+listsIt+`}`,
		`{metadata: {namespace: gitops, name: dry-runs, annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}}, `+listsIt+`}`,
		`{metadata: {namespace: gitops, name: of-another-team}, status: {resources: [{kind: Secret, namespace: bank, name: db}]}}`,
		`{metadata: {namespace: other, name: remote}, spec: {destination: {name: prod}}, `+listsIt+`}`,
		`{metadata: {namespace: gitops, name: sees}, spec: {destination: {name: this-one}}, `+listsIt+`}`)
	keptBy := func(app string) {
		req := ruletest.Create(t, `{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db, uid: `+app+`, annotations: {argocd.argoproj.io/tracking-id: "`+app+`:/Secret:shop/db"}}}`)
		req.User = "system:serviceaccount:gitops:argocd-application-controller"
		advisor.Check(req, &argocd.Difference{Object: req.After.Ref, Pointers: []rawjson.Pointer{{"data", "password"}}})
	}
	for _, app := range []string{"elsewhere", "ignores", "ignores", "dry-runs", "gitops_", "of-another-team", "other_remote", "sees"} {
		keptBy(app)
	}

	api.Await("the last check is done", func() bool { return len(api.Events("DiffNotIgnored")) > 0 })
	advice := api.List(apiclient.Events)
	assert.Len(t, advice, 1)
	assert.Equal(t, "sees", advice[0].Document.Get("involvedObject.name").Str)
	assert.Contains(t, advice[0].Document.Get("message").Str, `jsonPointers: ["/data/password"]`)
	assert.Len(t, api.Calls(func(call apitest.Call) bool { return call.Name == "ignores" }), 1, "a repeat within the hour costs no call")
	assert.Empty(t, api.Calls(func(call apitest.Call) bool { return call.Verb == "list" }))
}
