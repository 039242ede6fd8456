package events

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/syncgov/syncgov/internal/kube/apiclient"
	"github.com/syncgov/syncgov/internal/kube/apitest"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
)

var fight = report.Notice{Object: object.Ref{Kind: "Secret", Namespace: "shop", Name: "db"}, Reason: report.Fight, Mode: policy.Enforce, Message: "They fight."}

func newClock() *clocktesting.FakeClock {
	return clocktesting.NewFakeClock(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
}

func flush(t *testing.T, r *Recorder) {
	for len(r.queue.turns) > 0 {
		require.NoError(t, r.write(t.Context(), r.queue.pop(<-r.queue.turns)))
	}
}

func TestALastingFightAlwaysHasItsOneEvent(t *testing.T) {
	server, clock := apitest.New(t), newClock()
	replicas := []*Recorder{New(server.Client, logr.Discard(), clock), New(server.Client, logr.Discard(), clock)}
	for minute := range 180 {
		replicas[minute%2].Action(fight)
		flush(t, replicas[minute%2])
		events := server.List(apiclient.Events)
		require.Len(t, events, 1)
		require.LessOrEqual(t, clock.Since(events[0].Document.Get("lastTimestamp").Time()), renewAfter)
		clock.Step(time.Minute)
	}
	assert.Len(t, server.Calls(func(call apitest.Call) bool { return call.Verb == "create" }), 2*18, "one try for each replica in ten minutes")
}

func TestAnEventThatExpiresDuringItsRenewalIsMadeAgain(t *testing.T) {
	server, clock := apitest.New(t), newClock()
	recorder := New(server.Client, logr.Discard(), clock)
	server.Fail(func(call apitest.Call) *apierrors.StatusError {
		if call.Verb == "patch" {
			server.Delete(call.Target)
		}
		return nil
	})
	for range 2 {
		recorder.Action(fight)
		flush(t, recorder)
		clock.Step(time.Hour)
	}
	assert.Equal(t, []string{fight.Message}, server.Events("Fight"))
}

func TestAStateIsWrittenOnceEvenAcrossARestart(t *testing.T) {
	server, clock := apitest.New(t), newClock()
	for range 2 {
		recorder := New(server.Client, logr.Discard(), clock)
		for range 3 {
			recorder.State(fight)
			flush(t, recorder)
			clock.Step(time.Hour)
		}
	}
	assert.Len(t, server.Calls(apitest.Call.IsWrite), 2, "a create, and one that finds the name taken")
}

func TestRunWritesAnEventAboutANamelessObject(t *testing.T) {
	server := apitest.New(t)
	recorder := New(server.Client, logr.Discard(), newClock())
	go recorder.Run(t.Context())
	recorder.Action(report.Notice{Reason: report.ValuesKept, Message: "one\nline"})
	server.Await("there is an Event", func() bool { return len(server.Events("ValuesKept")) > 0 })
	event := server.List(apiclient.Events)[0]
	assert.Equal(t, `["default","Normal","one line"]`, event.Document.Get("[metadata.namespace,type,message]").Raw)
}

func TestAFloodInOneNamespaceNeitherDropsNorDelaysAnother(t *testing.T) {
	recorder, flood := New(nil, logr.Discard(), newClock()), fight
	flood.Object.Namespace = "tenant"
	for i := range 2 * queued {
		flood.Occasion = strconv.Itoa(i)
		recorder.Action(flood)
	}
	recorder.Action(fight)
	assert.Equal(t, queuedInNamespace+1, recorder.queue.length)
	recorder.queue.pop(<-recorder.queue.turns)
	assert.Equal(t, fight.Object, recorder.queue.pop(<-recorder.queue.turns).Object)
}

func TestAWaitingEventIsSmall(t *testing.T) {
	recorder, large := New(nil, logr.Discard(), newClock()), fight
	large.Message, large.Occasion = strings.Repeat("x", 1<<20), strings.Repeat("y", 1<<20)
	recorder.Action(large)
	waiting := recorder.queue.pop(<-recorder.queue.turns)
	assert.LessOrEqual(t, len(waiting.Message)+len(waiting.Occasion), maxLogged)
	large.Object.Name = large.Message
	recorder.Action(large)
	assert.Zero(t, recorder.queue.length)
}
