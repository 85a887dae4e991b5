// Package faults runs bin/certlatch, under its shipped RBAC, through a proxy that disturbs chosen
// writes. Every run has a namespace of its own, and all go on at once.
package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

var (
	kube *cluster.Cluster
	// cached spares the API server the polling of some hundred runs.
	cached cache.Cache
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := runSuite(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runSuite(m *testing.M) (err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	// The tests play the pods themselves.
	if kube, err = cluster.StartBare(ctx); err != nil {
		return err
	}
	defer func() {
		cancel()
		err = errors.Join(err, kube.Stop())
	}()
	if err := kube.Install(ctx, "config/default"); err != nil {
		return err
	}
	stop, err := certmanager.Start(ctx, kube)
	if err != nil {
		return err
	}
	defer stop()
	if cached, err = cache.New(kube.Config, cache.Options{DefaultUnsafeDisableDeepCopy: new(true)}); err != nil {
		return err
	}
	go func() { _ = cached.Start(ctx) }()
	if err := kube.AwaitGate(ctx); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}
