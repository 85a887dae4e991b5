package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

const mebibyte = 1 << 20

// controller is certlatch's process.
type controller struct {
	*cluster.Process
	// address is that of its metrics, and profiles that of Go's profiles.
	address, profiles string
}

// startController returns once the controller has looked at everything that exists.
func (r *rig) startController(flags ...string) *controller {
	c := &controller{address: "127.0.0.1:" + must.Get(cluster.FreePort(r.ctx)), profiles: "127.0.0.1:" + must.Get(cluster.FreePort(r.ctx))}
	c.Process = must.Get(r.RunController(r.ctx,
		append(flags, "--metrics-secure=false", "--metrics-bind-address="+c.address, "--pprof-bind-address="+c.profiles)...))
	c.awaitIdle(r.ctx)
	return c
}

// awaitIdle waits for two scrapes in a row that show no work, and none done between them.
func (c *controller) awaitIdle(ctx context.Context) {
	var before float64
	must.Do(wait.PollUntilContextTimeout(ctx, time.Second, patience, false, func(ctx context.Context) (bool, error) {
		sums, err := c.scrape(ctx)
		done := sums["controller_runtime_reconcile_total"]
		idle := err == nil && done > 0 && done == before && sums["workqueue_depth"] == 0 && sums["controller_runtime_active_workers"] == 0
		before = done
		return idle, nil
	}))
}

// scrape returns the sum of each gauge and counter.
func (c *controller) scrape(ctx context.Context) (map[string]float64, error) {
	request := must.Get(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.address+"/metrics", nil))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	parser, sums := expfmt.NewTextParser(model.UTF8Validation), map[string]float64{}
	families, err := parser.TextToMetricFamilies(response.Body)
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			sums[name] += metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	return sums, errors.Join(err, response.Body.Close())
}

// usage is what a process has taken since it started.
type usage struct{ peakMiB, cpuSeconds float64 }

func usageOf(process *cluster.Process) usage {
	proc := must.Get(procfs.NewProc(process.OS.Pid))
	return usage{float64(must.Get(proc.NewStatus()).VmHWM) / mebibyte, must.Get(proc.Stat()).CPUTime()}
}
