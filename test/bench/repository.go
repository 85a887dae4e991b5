package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/certlatch/certlatch/internal/cli/check"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

var (
	mostFiles = flag.Int("files", 50_000, "how many files in a repository to compare with a tenth as many")
	keepIn    = flag.String("repositories", "", "a folder in which to leave the generated repositories")
)

// measureRepository times check on repositories of each shape at two sizes, and on files that it must refuse.
func measureRepository(ctx context.Context) {
	top := *keepIn
	if top == "" {
		top = must.Get(os.MkdirTemp("", "bench"))
		defer func() { must.Do(os.RemoveAll(top)) }()
	}
	for _, shape := range shapes {
		var costs []cost
		for _, files := range []int{*mostFiles / 10, *mostFiles} {
			r := generate(filepath.Join(top, fmt.Sprint(shape.name, "-", files)), shape, files)
			costs = append(costs, timeCheck(ctx, r.top, r.verify))
			fmt.Printf("%s, %d files, %d databases: %s\n", shape.name, r.files, r.databases, costs[len(costs)-1])
		}
		fmt.Printf("%s: ten times the files take %.1f times as long, and %.1f times the CPU\n", shape.name,
			costs[1].seconds.median()/costs[0].seconds.median(), costs[1].cpuSeconds.median()/costs[0].cpuSeconds.median())
	}

	var flat strings.Builder
	for i := 0; flat.Len() < 8_000_000; i++ {
		fmt.Fprintf(&flat, "k%x: v\n", i)
	}
	hostile := &repository{top: top}
	for _, file := range []struct{ name, text, cause string }{
		{"flat.yaml", flat.String(), "keys, items and comments"},
		{"merged.yaml", "{apiVersion: v1, kind: List, <<: {items: [[{}]]}}", "not a Kubernetes object"},
	} {
		hostile.write(file.name, file.text)
		fmt.Printf("%s is refused: %s\n", file.name, timeCheck(ctx, filepath.Join(top, file.name), func(o outcome) error {
			if o.code != 2 || !strings.Contains(o.stderr, file.cause) {
				return fmt.Errorf("check exits with %d: %s", o.code, o.stderr)
			}
			return nil
		}))
	}
}

// outcome is what one check has said.
type outcome struct {
	code           int
	stdout, stderr string
}

// verify keeps a check that passes over some of the files from counting as fast.
func (r *repository) verify(o outcome) error {
	var result check.Result
	if err := json.Unmarshal([]byte(o.stdout), &result); err != nil {
		return fmt.Errorf("check exits with %d: %s", o.code, o.stderr)
	}
	faults := slices.DeleteFunc(result.Findings, func(f report.Finding) bool {
		return f.Severity == report.Note && f.Reason != "NotExamined"
	})
	others := slices.DeleteFunc(slices.Clone(faults), func(f report.Finding) bool { return strings.Contains(f.Message, typo) })
	if result.Databases != r.databases || len(faults) != r.typos || len(others) > 0 {
		return fmt.Errorf("check judged %d of %d databases, and found %d of %d typos and %d other faults: %.500s",
			result.Databases, r.databases, len(faults)-len(others), r.typos, len(others), fmt.Sprint(others))
	}
	return nil
}

type cost struct{ seconds, cpuSeconds, peakMiB samples }

func (c cost) String() string {
	return fmt.Sprintf("%s s, CPU %s s, peak %s MiB", c.seconds.spread(2), c.cpuSeconds.spread(2), c.peakMiB.spread(0))
}

func timeCheck(ctx context.Context, path string, verify func(outcome) error) (c cost) {
	for range *runs {
		var stdout, stderr strings.Builder
		cmd := exec.CommandContext(ctx, cluster.Path("bin", "certlatch"), "check", "-f", path, "-o", "json")
		// The collector's settings are to be those that a user has.
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "GOGC=", "GOMEMLIMIT="), &stdout, &stderr
		// Linux counts our own peak as the least of a child's, so that is reset to what we need now.
		debug.FreeOSMemory()
		must.Do(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
		start := time.Now()
		if err := cmd.Run(); cmd.ProcessState == nil {
			must.Do(err)
		}
		c.seconds.add(time.Since(start).Seconds())
		state := cmd.ProcessState
		must.Do(verify(outcome{state.ExitCode(), stdout.String(), stderr.String()}))
		c.cpuSeconds.add((state.UserTime() + state.SystemTime()).Seconds())
		c.peakMiB.add(float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024)
	}
	return c
}
