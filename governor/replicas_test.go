package governor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	testclock "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/config"
	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/kube/host"
	"github.com/syncgov/syncgov/internal/kube/scaling"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rules/replicas"
	"github.com/syncgov/syncgov/internal/rules/replicas/deferral"
)

// scaledShop is Deployment shop/web, which an HPA has scaled to 7 and Argo CD deploys.
type scaledShop struct {
	*apitest.Server
	t         *testing.T
	clock     *testclock.FakePassiveClock
	deliverer *deliverer
	web       apiclient.Target
	workload  object.Ref
}

func newScaledShop(t *testing.T) *scaledShop {
	s := &scaledShop{
		Server: apitest.New(t), t: t, web: apiclient.Deployments.Named("shop", "web"),
		clock: testclock.NewFakePassiveClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)),
	}
	s.Put(apiclient.Deployments, `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 7}, metadata: {namespace: shop, name: web, uid: u1,
  annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:shop/web"},
  managedFields: [{manager: kube-controller-manager, operation: Update, subresource: scale, fieldsV1: {"f:spec": {"f:replicas": {}}}}]}}`)
	s.Put(apiclient.HPAs, `{metadata: {namespace: shop, name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	s.Put(apiclient.Applications, `{metadata: {namespace: argocd, name: shop}, spec: {destination: {namespace: shop}}}`)
	s.workload = s.Get(s.web).Ref

	cfg, err := config.Parse(nil)
	require.NoError(t, err)
	runtime := host.New(cfg, s.Client, logr.Discard(), s.clock)
	s.deliverer = newDeliverer(runtime)
	s.start(runtime.Run, s.deliverer.deferrals.Run)
	s.Await("the caches are filled", func() bool { return runtime.Caches.HasSynced() && runtime.Scaling.AllCurrent() })
	return s
}

func (s *scaledShop) start(loops ...func(context.Context)) {
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	for _, loop := range loops {
		running.Go(func() { loop(s.t.Context()) })
	}
}

// hold stores what the webhook would leave of a deploy by Argo CD.
func (s *scaledShop) hold(count int64) {
	s.store(deferral.Record{Count: count, Live: 7, Autoscaler: "HorizontalPodAutoscaler/web", Writer: "argocd-controller"})
}

func (s *scaledShop) store(record deferral.Record) {
	record.At, record.Until, record.UID, record.Generation = s.clock.Now(), s.clock.Now().Add(deferral.Window), s.workload.UID, 5
	s.Patch(s.web, fmt.Sprintf(`metadata: {generation: 5, labels: {syncgov.io/hasDeferred: "true"}, annotations: {syncgov.io/deferred: %q}}`, record.Encode()))
	s.Await("the record is seen", func() bool { return s.watched().Record != nil })
}

func (s *scaledShop) watched() scaling.Deferred {
	return s.deliverer.deferrals.Get(replicas.TargetOf(s.workload))
}

func (s *scaledShop) wait(d time.Duration) { s.clock.SetTime(s.clock.Now().Add(d)) }

// scaleTo is any write to /scale.
func (s *scaledShop) scaleTo(count int64) {
	next := s.watched().Now + 1
	s.Patch(s.web, fmt.Sprintf(`{metadata: {generation: %d}, spec: {replicas: %d}}`, next, count))
	s.Await("the scaling is seen", func() bool { return s.watched().Now == next })
}

func (s *scaledShop) removeHPA() {
	s.Delete(apiclient.HPAs.Named("shop", "web"))
	s.Await("the HPA is seen to go", func() bool { return s.deliverer.handovers.Len() > 0 })
}

// settle makes one pass, some time after the last.
func (s *scaledShop) settle(after time.Duration) time.Duration {
	s.clock.SetTime(s.clock.Now().Add(after))
	again, err := s.deliverer.settle(s.t.Context(), replicas.TargetOf(s.workload))
	require.NoError(s.t, err)
	return again
}

func (s *scaledShop) count() int64 { return s.Get(s.web).Spec.Get("replicas").Int() }

func (s *scaledShop) event(reason string) string {
	s.Await("an Event "+reason, func() bool { return len(s.Events(reason)) > 0 })
	return s.Events(reason)[0]
}

func (s *scaledShop) workloadCalls() int {
	return len(s.Calls(func(call apitest.Call) bool { return call.Resource == apiclient.Deployments && call.Verb != "watch" }))
}

func TestAHeldCountCostsNoCall(t *testing.T) {
	s := newScaledShop(t)
	s.hold(2)
	assert.Zero(t, s.settle(0))
	assert.Zero(t, s.settle(time.Hour))
	assert.Zero(t, s.workloadCalls())
}

func TestASurgeIsNotUndone(t *testing.T) {
	for _, counts := range [][]int64{{70}, {70, 7}} {
		s := newScaledShop(t)
		s.hold(2)
		for _, count := range counts {
			s.scaleTo(count)
		}
		s.removeHPA()
		s.settle(0)
		assert.Equal(t, counts[len(counts)-1], s.count())
		assert.Contains(t, s.event("AutoscalerRemoved"), "until a deploy sets it")
	}
}

func TestOnlyTheAutoscalersZeroIsEnded(t *testing.T) {
	for zeroFirst, want := range map[bool]int64{true: 3, false: 0} {
		s := newScaledShop(t)
		s.Patch(apiclient.HPAs.Named("shop", "web"), `spec: {minReplicas: 0}`)
		s.Await("the HPA may scale to 0", func() bool { return s.deliverer.changes.Len() > 0 })
		s.store(deferral.Record{Count: 3, Live: 7, ToZero: true})
		if zeroFirst {
			s.scaleTo(0)
		}
		s.removeHPA()
		if s.wait(time.Second); !zeroFirst {
			s.scaleTo(0)
		}
		s.settle(0)
		assert.Equal(t, want, s.count())
	}
}

func TestAfterARestartItMattersWhenSyncgovWentDown(t *testing.T) {
	for _, test := range []struct {
		downAfter   time.Duration
		asked, want int64
	}{{time.Second, 12, 12}, {time.Second, 2, 7}, {30 * time.Minute, 12, 7}} {
		s := newScaledShop(t)
		s.hold(test.asked)
		s.removeHPA()
		s.deliverer.changes.Purge()
		s.deliverer.handovers.Purge()
		s.deliverer.lastLed = s.clock.Now().Add(test.downAfter)
		s.settle(time.Hour)
		assert.Equal(t, test.want, s.count(), test)
	}
}

func TestTheLeaseOfAnEarlierReleaseIsHonoured(t *testing.T) {
	s := newScaledShop(t)
	s.Patch(s.web, `metadata: {generation: 2}`)
	install := s.deliverer.config.Install
	s.Put(apiclient.Leases, fmt.Sprintf(`{metadata: {namespace: %s, name: old, labels: {syncgov.io/deferredBy: %s}, annotations: {syncgov.io/deferred: '{"version":1,
  "apiVersion":"apps/v1","kind":"Deployment","namespace":"shop","name":"web","uid":%q,"count":2,"live":7,"at":"2026-03-01T11:58:00Z",
  "autoscaler":"HorizontalPodAutoscaler/web","writer":"helm","owners":["kube-controller-manager"],"generation":1}'}}}`, install.Namespace, install.Name, s.workload.UID))
	s.deliverer.readLeases(t.Context())
	s.settle(0)
	assert.EqualValues(t, 7, s.count())
	s.removeHPA()
	s.settle(0)
	assert.EqualValues(t, 2, s.count())
}

func TestANewLeaderDeliversWhatWasHeldBeforeIt(t *testing.T) {
	s := newScaledShop(t)
	s.hold(2)
	s.removeHPA()
	s.start(s.deliverer.run)
	assert.Equal(t, "HorizontalPodAutoscaler/web is gone, so spec.replicas goes from 7 to the 2 that the last deploy asked for.", s.event("ReplicasDelivered"))
	assert.EqualValues(t, 2, s.count())
}

func TestAWriteThatRacedTheCacheIsStillOwed(t *testing.T) {
	s := newScaledShop(t)
	s.removeHPA()
	s.deliverer.handovers.Purge()
	s.start(s.deliverer.run)
	s.Await("it leads", s.deliverer.leading.Load)
	s.hold(12)
	s.Await("the count is delivered", func() bool { return s.count() == 12 })
}

func TestAStaleCountNeverScalesDown(t *testing.T) {
	s := newScaledShop(t)
	s.hold(2)
	s.removeHPA()
	s.settle(time.Hour)
	assert.Equal(t, "HorizontalPodAutoscaler/web is gone, and spec.replicas stays 7. The write that asked for 2, 1h0m0s ago, is too old to deliver. "+
		"To set it, deploy again or run: kubectl scale -n shop deployment/web --replicas=2", s.event("AutoscalerRemoved"))
	assert.EqualValues(t, 7, s.count())
}

func TestALongOperationOfArgoCDIsOneDeploy(t *testing.T) {
	s := newScaledShop(t)
	s.Patch(apiclient.Applications.Named("argocd", "shop"), `status: {operationState: {phase: Running, startedAt: "2026-03-01T11:59:00Z"}}`)
	s.hold(2)
	s.wait(time.Hour)
	s.removeHPA()
	s.settle(0)
	assert.EqualValues(t, 2, s.count())
}

func TestAnHPAThatBreaksGetsOnlyMoreDelivered(t *testing.T) {
	for asked, want := range map[int64]int64{2: 7, 12: 12} {
		s := newScaledShop(t)
		s.hold(asked)
		s.Patch(apiclient.HPAs.Named("shop", "web"), `status: {conditions: [{type: ScalingActive, status: "False"}]}`)
		s.Await("the HPA is seen to fail", func() bool {
			return s.deliverer.cache.Autoscalers.Owner(replicas.TargetOf(s.workload)).State == replicas.Failing
		})
		s.settle(0)
		assert.Equal(t, want, s.count())
	}
}

func TestTheClaimOfARemovedHPAIsDroppedAndArgoCDIsTold(t *testing.T) {
	s := newScaledShop(t)
	s.removeHPA()
	assert.Equal(t, time.Second, s.settle(0))
	assert.Equal(t, "HorizontalPodAutoscaler/web is gone, and spec.replicas stays 7 until a deploy sets it.", s.event("AutoscalerRemoved"))
	s.Patch(s.web, `metadata: {managedFields: null}`) // As the webhook has it.
	assert.Zero(t, s.settle(time.Second))
	assert.Equal(t, "normal", s.Get(apiclient.Applications.Named("argocd", "shop")).Annotations.Get("argocd.argoproj.io/refresh"))
	assert.EqualValues(t, 7, s.count())
}

func TestWithoutTheWebhookTheTriesAtDroppingAClaimEnd(t *testing.T) {
	s := newScaledShop(t)
	s.removeHPA()
	for wait, passes := s.settle(0), 0; wait > 0; wait, passes = s.settle(wait), passes+1 {
		require.LessOrEqual(t, passes, maxReleases)
	}
	assert.Len(t, s.Calls(func(call apitest.Call) bool { return call.Subresource == "scale" }), maxReleases)
}

func TestAWorkloadThatIsNotOursIsLeftAlone(t *testing.T) {
	for _, metadata := range []string{`labels: {syncgov.io/mode: "off"}`, `labels: {syncgov.io/replicas: audit}`, `annotations: null`} {
		s := newScaledShop(t)
		s.hold(2)
		s.Patch(s.web, fmt.Sprintf(`metadata: {%s}`, metadata))
		s.removeHPA()
		assert.Zero(t, s.settle(0), metadata)
		assert.Equal(t, 1, s.workloadCalls(), metadata)
	}
}

func TestARefusedDeliveryGivesTheCommandAndIsTriedAgain(t *testing.T) {
	s := newScaledShop(t)
	s.hold(12)
	s.removeHPA()
	s.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Subresource != "scale" {
			return nil
		}
		return apierrors.NewForbidden(schema.GroupResource{Resource: "deployments"}, "web", errors.New("frozen"))
	})
	_, err := s.deliverer.settle(t.Context(), replicas.TargetOf(s.workload))
	require.ErrorContains(t, err, "frozen")
	assert.Contains(t, s.event("AutoscalerRemoved"), "frozen. Run: kubectl scale -n shop deployment/web --replicas=12")
	s.Fail(nil)
	s.settle(0)
	assert.EqualValues(t, 12, s.count())
}

func TestNothingIsDeliveredOnABrokenWatch(t *testing.T) {
	s := newScaledShop(t)
	s.hold(2)
	s.removeHPA()
	s.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Resource != apiclient.HPAs {
			return nil
		}
		return apierrors.NewServiceUnavailable("away")
	})
	s.Cut()
	s.Await("the watch is known to be broken", func() bool { return !s.deliverer.cache.AllCurrent() })
	assert.Equal(t, lookAgain, s.settle(0))
	assert.Zero(t, s.workloadCalls())
}
