package config

import (
	"time"

	"github.com/syncgov/syncgov/internal/policy"
)

// MaxRules is the most entries of sync.rules, each of which every Application is matched against.
const MaxRules = 256

func readSync(s *section) Sync {
	defaults := policy.Settings{
		Timeout:      time.Hour,
		OnTimeout:    policy.WaitForUpdate,
		RetryLimit:   3,
		RetryBackoff: 30 * time.Second,
	}
	readSettings(s.section("defaults"), &defaults)

	rules := policy.Rules{Defaults: defaults}
	for _, entry := range s.sections("rules", MaxRules) {
		rules.List = append(rules.List, readRule(entry, defaults))
	}
	return Sync{
		Enabled:               s.boolean("enabled", true),
		Rules:                 rules,
		TerminationGrace:      s.duration("terminationGrace", 2*time.Minute, time.Second),
		RestartHungController: s.boolean("restartHungController", false),
		RestartCooldown:       s.duration("restartCooldown", 30*time.Minute, time.Second),
	}
}

func readRule(s *section, defaults policy.Settings) policy.Rule {
	match := s.section("match")
	rule := policy.Rule{
		Name:       s.path,
		Projects:   match.strings("projects"),
		Namespaces: match.strings("namespaces"),
		Labels:     match.selector("selector"),
		Settings:   defaults,
		MaxTimeout: scalar(s, "maxSyncTimeout", 0, policy.ParseLimit),
	}
	rule.Sets = readSettings(s, &rule.Settings)
	return rule
}

// readSettings overwrites the settings that a section holds, and returns which those were.
func readSettings(s *section, settings *policy.Settings) []policy.Setting {
	var set []policy.Setting
	for _, setting := range policy.AllSettings {
		found := scalar(s, setting.String(), false, func(text string) (bool, error) {
			return true, settings.Set(setting, text)
		})
		if found {
			set = append(set, setting)
		}
	}
	return set
}
