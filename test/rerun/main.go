// Command rerun is `go test` for the tests against real controllers, which have races of their own.
// A test that fails is listed with its output, and runs once more.
//
// Only that is forgiven. A package that fails outside its tests, a data race, a panic and whatever
// the harness marks as tools.Fatal fail the run.
//
//	rerun [GO-TEST-FLAG...] PACKAGE...
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/syncgov/syncgov/test/tools"
)

// maxReruns is for each package. More failures than that are no chance.
const maxReruns = 5

var unforgivable = []string{tools.Fatal, "WARNING: DATA RACE", "panic: ", "fatal error: "}

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	first, err := goTest(ctx, args, out)
	if err == nil {
		return nil
	}
	flags := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	var faults []error
	var forgiven []string
	for _, name := range slices.Sorted(maps.Keys(first)) {
		result := first[name]
		switch {
		case result.ok:
		case result.fatal || len(result.failed) == 0 || len(result.failed) > maxReruns || len(result.running) > 0:
			faults = append(faults, fmt.Errorf("%s failed in a way that gets no second run", name))
		default:
			fmt.Fprintf(out, "Running again in %s: %s\n", name, strings.Join(result.failed, ", "))
			second, err := goTest(ctx, append(slices.Clip(flags), "-run=^("+strings.Join(result.failed, "|")+")$", name), out)
			if err != nil || second[name].passed != len(result.failed) {
				faults = append(faults, fmt.Errorf("%s failed twice", name))
				continue
			}
			forgiven = append(forgiven, result.failed...)
		}
	}
	if len(forgiven) == 0 && len(faults) == 0 {
		return err // go test itself failed.
	}
	for _, test := range forgiven {
		fmt.Fprintln(out, "Passed only when run again:", test)
	}
	return errors.Join(faults...)
}

// outcome is a package's. It counts top-level tests.
type outcome struct {
	ok, fatal bool
	passed    int
	failed    []string
	// running has the output of each test that has not ended.
	running map[string]string
}

// event is a line of `go test -json`.
type event struct{ Action, Package, Test, Output string }

// goTest prints what `go test` would, and returns each package's outcome.
func goTest(ctx context.Context, args []string, out io.Writer) (map[string]outcome, error) {
	cmd := exec.CommandContext(ctx, "go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	stream, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		return nil, err
	}
	outcomes := map[string]outcome{}
	for decoder := json.NewDecoder(stream); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
		}
		if e.Package == "" { // The compiler's.
			fmt.Fprint(out, e.Output)
			continue
		}
		result := outcomes[e.Package]
		result.see(e, out)
		outcomes[e.Package] = result
	}
	return outcomes, cmd.Wait()
}

func (o *outcome) see(e event, out io.Writer) {
	o.fatal = o.fatal || slices.ContainsFunc(unforgivable, func(sign string) bool { return strings.Contains(e.Output, sign) })
	if o.running == nil {
		o.running = map[string]string{}
	}
	test, _, isSubtest := strings.Cut(e.Test, "/")
	ended := e.Action == "pass" || e.Action == "skip" || e.Action == "fail"
	switch {
	case test == "" && ended:
		o.ok = e.Action != "fail"
		fmt.Fprint(out, strings.Join(slices.Collect(maps.Values(o.running)), ""))
	case test == "":
		fmt.Fprint(out, e.Output)
	case isSubtest || !ended:
		o.running[test] += e.Output
	default:
		if e.Action == "fail" {
			o.failed = append(o.failed, test)
		}
		if e.Action == "pass" {
			o.passed++
		} else {
			fmt.Fprint(out, o.running[test])
		}
		delete(o.running, test)
	}
}
