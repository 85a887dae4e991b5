// Package profiles runs bin/certlatch under its shipped RBAC against the operators of Scylla,
// Cassandra, K8ssandra and CloudNativePG. Every test has a namespace of its own, and all run at once.
package profiles

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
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

// keepLogs saves the logs of the controller and the operators, which go when the cluster stops.
func keepLogs() error {
	dir, err := os.MkdirTemp("", "certlatch-logs-")
	logs, _ := filepath.Glob(filepath.Join(kube.Dir, "*.log"))
	for _, file := range logs {
		err = errors.Join(err, os.Rename(file, filepath.Join(dir, filepath.Base(file))))
	}
	fmt.Println("the logs are in", dir)
	return err
}

func run(m *testing.M) (err error) {
	// The tests mostly wait, so the number of cores is no measure.
	if err := flag.Set("test.parallel", "12"); err != nil {
		return err
	}
	if kube, err = cluster.Start(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kube.Stop()) }()
	if err := errors.Join(operators.InstallCRDs(kube), kube.Install(ctx, "config/default")); err != nil {
		return err
	}
	if !percona.IsReal() {
		stop, err := percona.Start(ctx, kube)
		if err != nil {
			return err
		}
		defer stop()
	}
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
		return errors.Join(errors.New("tests failed"), keepLogs())
	}
	if text := controller.Log(); strings.Contains(text, "panic") || strings.Contains(text, "cannot ") {
		return errors.New("the controller panicked or lacks a permission:\n" + text)
	}
	return nil
}
