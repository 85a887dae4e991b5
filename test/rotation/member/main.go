// Command member stands in for a database that loads its certificates once. It reports the files
// that it found as it started, and is ready once the test has accepted the report.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	files := map[string][]byte{}
	for _, path := range must.Get(filepath.Glob("/etc/*/[^.]*")) {
		files[path] = must.Get(os.ReadFile(path))
	}
	namespace := string(must.Get(os.ReadFile(serviceAccount + "namespace")))
	url := "http://" + os.Getenv("KUBERNETES_SERVICE_HOST") + "/" + namespace + "/" + must.Get(os.Hostname())
	for ctx.Err() == nil && report(ctx, url, must.Get(json.Marshal(files))) != nil {
		time.Sleep(time.Second)
	}
	listener := must.Get((&net.ListenConfig{}).Listen(context.Background(), "tcp", ":"+os.Getenv("PORT")))
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for probe, err := listener.Accept(); err == nil; probe, err = listener.Accept() {
		_ = probe.Close()
	}
}

func report(ctx context.Context, url string, files []byte) error {
	response, err := http.DefaultClient.Do(must.Get(http.NewRequestWithContext(ctx, http.MethodPut, url, bytes.NewReader(files))))
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
