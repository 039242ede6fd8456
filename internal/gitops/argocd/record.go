package argocd

import (
	"encoding/json"
	"time"

	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// recordVersion is the format of a stored Record. Every later release must read it. A new field
// whose absence means "no" needs no new version.
const recordVersion = 1

// Cause is why syncgov ended a sync.
type Cause string

// The causes. A sync that a person terminated has none.
const (
	PastDeadline Cause = "deadline"
	Superseded   Cause = "superseded"
)

// Silence is why Argo CD does not answer a termination, where no stuck worker is to blame.
type Silence string

// The causes that a restart of the controller would not cure.
const (
	// Unmanaged is an Application in a namespace from which Argo CD takes none of its project.
	Unmanaged Silence = "unmanaged"
	// Unwatched is one for which Argo CD answers no refresh either.
	Unwatched Silence = "unwatched"
	// ShutOut is one behind a window that does not open, under an Argo CD that waits for it.
	ShutOut Silence = "window"
)

// Record is all that the governor remembers of one sync. It lives on the Application.
type Record struct {
	Version int `json:"v"`
	// StartedAt names the sync. It is absent on a retry that has not started.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Attempt counts the retries up to and including this sync.
	Attempt int `json:"attempt,omitempty"`

	// Waiting is true during a deliberate pause. The clock starts again at ReleasedAt.
	Waiting    bool      `json:"waiting,omitempty"`
	ReleasedAt time.Time `json:"releasedAt,omitzero"`
	// WaitsFor is the pause as the governor found it, with the objects that it is about.
	WaitsFor Wait `json:"waitsFor,omitempty"`
	// AskedAt is when the message was last replaced by WindowQuestion.
	AskedAt time.Time `json:"askedAt,omitzero"`
	// Protected is true while a protected hook runs. The clock starts again at HookEndedAt, but
	// maxSyncTimeout does not.
	Protected   bool      `json:"protected,omitempty"`
	HookEndedAt time.Time `json:"hookEndedAt,omitzero"`
	// Revision is kept once Argo CD retries with `retry.refresh`. The clock starts again at MovedAt.
	Revision string    `json:"revision,omitempty"`
	MovedAt  time.Time `json:"movedAt,omitzero"`
	// Changed is true once a newer commit has shown that it is about this Application.
	Changed bool `json:"changed,omitempty"`

	// ExtraSeconds is what `syncgov extend` has added to the limit, last at ExtendedAt.
	ExtraSeconds int64     `json:"extraSeconds,omitempty"`
	ExtendedAt   time.Time `json:"extendedAt,omitzero"`
	// HoldLiftedAt is the time of `syncgov release`. By is the user of the later command.
	HoldLiftedAt time.Time `json:"holdLiftedAt,omitzero"`
	By           string    `json:"by,omitempty"`

	TerminatedAt time.Time `json:"terminatedAt,omitzero"`
	Cause        Cause     `json:"cause,omitempty"`
	// Summary is the sentence on what happened, which only the running sync could tell.
	Summary string           `json:"summary,omitempty"`
	Then    policy.OnTimeout `json:"then,omitempty"`
	// Requeued is true once we have put back an `operation` that someone had removed.
	Requeued bool `json:"requeued,omitempty"`
	// Cancelled is true for a sync that someone else asked to stop.
	Cancelled bool `json:"cancelled,omitempty"`
	// Repeats counts the terminations that followed an overwritten one. Overwritten is true once
	// we have given that up.
	Repeats     int  `json:"repeats,omitempty"`
	Overwritten bool `json:"overwritten,omitempty"`

	// RefreshedAt is when a refresh was asked for, to learn whether Argo CD looks at the Application.
	RefreshedAt time.Time `json:"refreshedAt,omitzero"`
	Silence     Silence   `json:"silence,omitempty"`

	Hung        bool      `json:"hung,omitempty"`
	RestartedAt time.Time `json:"restartedAt,omitzero"`
	// Nudges counts the writes that asked a restarted controller to look at the sync.
	Nudges int `json:"nudges,omitempty"`
	// FailedRestarts counts those that left the sync hung. The last was given up at StillHungAt.
	FailedRestarts int       `json:"failedRestarts,omitempty"`
	StillHungAt    time.Time `json:"stillHungAt,omitzero"`

	// Closed is true once the finished operation carries our message.
	Closed bool `json:"closed,omitempty"`
	// OfferedAt is when Argo CD was asked to look again at a commit that came during the sync.
	OfferedAt time.Time `json:"offeredAt,omitzero"`
}

// Extension is the time that people have added to the limit.
func (r Record) Extension() time.Duration { return time.Duration(r.ExtraSeconds) * time.Second }

// HungSince is the time after which a restart of the controller counts as one for this sync.
func (r Record) HungSince() time.Time {
	if r.StillHungAt.IsZero() {
		return r.TerminatedAt
	}
	return r.StillHungAt
}

func (r Record) valid() bool {
	return r.Version >= 1 && min(r.Attempt, r.Nudges, r.Repeats, r.FailedRestarts) >= 0 &&
		r.ExtraSeconds >= 0 && r.ExtraSeconds <= int64(policy.MaxDuration/time.Second)
}

// ParseRecord returns the zero Record for text that is not one.
func ParseRecord(text string) Record {
	var record Record
	if text == "" || json.Unmarshal([]byte(text), &record) != nil || !record.valid() {
		return Record{}
	}
	return record
}

func (r Record) String() string {
	r.Version = recordVersion
	text, _ := json.Marshal(r) //nolint:errchkjson // Only a year past 9999 fails, and parsing refuses those.
	return string(text)
}

// infoSlot is where the record stands, or can go, in an operation's info.
type infoSlot struct {
	index              int
	hasList, hasRecord bool
}

func findRecord(operation rawjson.Value) (Record, infoSlot) {
	info := operation.Get("info")
	slot := infoSlot{hasList: info.IsArray()}
	for _, entry := range info.Array() {
		if entry.Get("name").Str == policy.AnnotationRecord {
			slot.hasRecord = true
			return ParseRecord(entry.Get("value").Str), slot
		}
		slot.index++
	}
	return Record{}, slot
}
