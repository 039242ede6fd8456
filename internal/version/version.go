// Package version says which build this is.
package version

import (
	"runtime/debug"
	"strings"
)

// Number is the version of the source. The chart's version and appVersion must equal it, and so
// must a release's tag. Being in the source, it is right however the binary was built.
const Number = "0.1.0"

// String is the version, with the commit where the build recorded one.
func String() string {
	text := "v" + Number
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return text
	}
	var details []string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			details = append(details, setting.Value[:min(len(setting.Value), 12)])
		case setting.Key == "vcs.modified" && setting.Value == "true":
			details = append(details, "modified")
		}
	}
	return text + " (" + strings.Join(append(details, info.GoVersion), ", ") + ")"
}
