// Command bench measures certlatch's controller and its check. docs/develop/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
)

type measure struct {
	name string
	run  func(context.Context)
}

// rigged returns a measure that has a control plane to itself.
func rigged(name string, run func(*rig)) measure {
	return measure{name, func(ctx context.Context) { withRig(ctx, run) }}
}

var measures = []measure{
	rigged("issue", measureIssue), rigged("release", measureRelease), rigged("gate", measureGate),
	rigged("memory", measureMemory), rigged("sets", measureSets), rigged("restart", measureRestart),
	rigged("databases", measureDatabases), rigged("churn", measureChurn), rigged("large", measureLarge),
	rigged("turns", measureTurns), rigged("quota", measureQuota), rigged("readers", measureReaders),
	{"repository", measureRepository},
}

var (
	runs           = flag.Int("runs", 3, "how often to repeat each timing")
	certManagerFor = flag.String("as-cert-manager", "", "run cert-manager with this kubeconfig, and measure nothing")
)

func main() {
	flag.Parse()
	if err := run(signals.SetupSignalHandler(), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, names []string) error {
	if *certManagerFor != "" {
		return certmanager.Serve(ctx, *certManagerFor)
	}
	if len(names) == 0 || *runs < 1 {
		return errors.New("name what to measure, with at least one run; see docs/develop/performance.md")
	}
	fmt.Printf("%s/%s, %d cores. Timings are the median of %d runs, with the least and the most.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), *runs)
	for _, name := range names {
		at := slices.IndexFunc(measures, func(m measure) bool { return m.name == name })
		if at < 0 {
			return fmt.Errorf("there is no measure %q; see docs/develop/performance.md", name)
		}
		fmt.Printf("\n== %s\n", name)
		if err := must.Catch(func() { measures[at].run(ctx) }); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
