// Package rotation takes databases through renewals and changes of CA, with bin/certlatch under its
// shipped RBAC and the real StatefulSet controller. Every test has a namespace and a stand-in for a
// node of its own, and all run at once.
package rotation

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/percona"
)

var (
	ctx  = context.Background()
	kube *cluster.Cluster
	// controller may be stopped only by a test that runs alone.
	controller *cluster.Process
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	// The tests mostly wait, so the number of cores is no measure.
	if err := flag.Set("test.parallel", "64"); err != nil {
		return err
	}
	if kube, err = cluster.Start(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kube.Stop()) }()
	if err := errors.Join(operators.InstallCRDs(kube), kube.Install(ctx, "config/default")); err != nil {
		return err
	}
	stop, err := percona.Start(ctx, kube)
	if err != nil {
		return err
	}
	defer stop()
	if controller, err = kube.RunController(ctx); err != nil {
		return err
	}
	for _, operator := range operators.All() {
		stop, err := operator.Start(ctx, kube, nil)
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := kube.AwaitGate(ctx); err != nil {
		return err
	}
	if m.Run() != 0 {
		err = errors.New("tests failed")
	}
	if text := controller.Log(); strings.Contains(text, "panic") || strings.Contains(text, "forbidden") {
		return errors.New("the controller panicked or was refused:\n" + text)
	}
	return err
}

func requires(t *testing.T, present bool, part string) {
	t.Helper()
	if !present && os.Getenv("CI") != "" {
		t.Fatal(part + " is missing")
	}
	if !present {
		t.Skip(part + " is missing; install micromamba and run make test again")
	}
}
