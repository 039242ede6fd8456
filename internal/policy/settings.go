package policy

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// OnTimeout says what follows a sync that was ended at its deadline.
type OnTimeout string

// The values of AnnotationOnSyncTimeout.
const (
	WaitForUpdate OnTimeout = "waitForUpdate"
	Retry         OnTimeout = "retry"
	Fail          OnTimeout = "fail"
)

// MaxRetryLimit is the most retries that one revision can be given.
const MaxRetryLimit = 100

// Settings are the things that can be set for a sync. A zero limit means none.
type Settings struct {
	Timeout        time.Duration
	OnTimeout      OnTimeout
	RetryLimit     int
	RetryBackoff   time.Duration
	SupersedeAfter time.Duration
	// ProtectHooks matches the names of the hooks that a deadline does not kill.
	ProtectHooks Globs
}

// Setting selects one field of Settings.
type Setting int

// The settings, in the order of the docs.
const (
	SyncTimeout Setting = iota
	OnSyncTimeout
	RetryLimit
	RetryBackoff
	SupersedeAfter
	ProtectHooks
	settingCount
)

// AllSettings lists every Setting.
var AllSettings = [settingCount]Setting{SyncTimeout, OnSyncTimeout, RetryLimit, RetryBackoff, SupersedeAfter, ProtectHooks}

// Key is the annotation that sets s.
func (s Setting) Key() string {
	return [settingCount]string{
		AnnotationSyncTimeout, AnnotationOnSyncTimeout, AnnotationRetryLimit, AnnotationRetryBackoff, AnnotationSupersedeAfter, AnnotationProtectHooks,
	}[s]
}

// String is the name of s in the chart's values.
func (s Setting) String() string { return strings.TrimPrefix(s.Key(), Prefix) }

// Set reads text into one setting. After an error, nothing has changed.
func (s *Settings) Set(setting Setting, text string) error {
	changed := *s
	var err error
	switch setting {
	case SyncTimeout:
		changed.Timeout, err = ParseLimit(text)
	case OnSyncTimeout:
		changed.OnTimeout, err = parseOnTimeout(text)
	case RetryLimit:
		changed.RetryLimit, err = parseRetryLimit(text)
	case RetryBackoff:
		changed.RetryBackoff, err = ParseDuration(text)
	case ProtectHooks:
		changed.ProtectHooks, err = ParseGlobs(text)
	default:
		changed.SupersedeAfter, err = ParseLimit(text)
	}
	if err == nil {
		*s = changed
	}
	return err
}

// Text writes one setting as Set reads it.
func (s *Settings) Text(setting Setting) string {
	switch setting {
	case SyncTimeout:
		return FormatLimit(s.Timeout)
	case OnSyncTimeout:
		return string(s.OnTimeout)
	case RetryLimit:
		return strconv.Itoa(s.RetryLimit)
	case RetryBackoff:
		return FormatDuration(s.RetryBackoff)
	case ProtectHooks:
		return s.ProtectHooks.String()
	default:
		if s.SupersedeAfter == 0 {
			return "off"
		}
		return FormatDuration(s.SupersedeAfter)
	}
}

func parseOnTimeout(text string) (OnTimeout, error) {
	typed := word(text)
	for _, action := range []OnTimeout{WaitForUpdate, Retry, Fail} {
		if strings.EqualFold(typed, string(action)) {
			return action, nil
		}
	}
	return "", fmt.Errorf("%s is not an action; write waitForUpdate, retry or fail", shown(text))
}

func parseRetryLimit(text string) (int, error) {
	limit, err := strconv.Atoi(trim(text))
	if err != nil || limit < 0 || limit > MaxRetryLimit {
		return 0, fmt.Errorf("%s is not a count from 0 to %d; write 3", shown(text), MaxRetryLimit)
	}
	return limit, nil
}
