package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/certlatch/certlatch/internal/testing/must"
)

var (
	profileTo      = flag.String("profiles", "", "a folder for Go's profiles of the controller and the API server, which slow both")
	profileSeconds = flag.Int("profile-seconds", 5, "how much of the start of each run the CPU profiles cover")
)

// profile begins CPU profiles, if they are asked for. The result waits for them, and adds one of the heap.
func (r *rig) profile(c *controller, name string) (finish func()) {
	if *profileTo == "" {
		return func() {}
	}
	var taking sync.WaitGroup
	cpu := fmt.Sprint("/debug/pprof/profile?seconds=", *profileSeconds)
	taking.Go(func() { r.download(http.DefaultClient, "http://"+c.profiles+cpu, name+"-controller") })
	taking.Go(func() {
		r.download(must.Get(rest.HTTPClientFor(r.Config)), strings.TrimSuffix(r.Config.Host, "/")+cpu, name+"-apiserver")
	})
	return func() {
		taking.Wait()
		r.profileHeap(c, name)
	}
}

func (r *rig) profileHeap(c *controller, name string) {
	if *profileTo != "" {
		r.download(http.DefaultClient, "http://"+c.profiles+"/debug/pprof/heap?gc=1", name+"-heap")
	}
}

func (r *rig) download(from *http.Client, url, name string) {
	response, err := from.Do(must.Get(http.NewRequestWithContext(r.ctx, http.MethodGet, url, nil)))
	must.Do(err)
	content, err := io.ReadAll(response.Body)
	must.Do(errors.Join(err, response.Body.Close(), os.MkdirAll(*profileTo, 0o700)))
	must.Do(os.WriteFile(filepath.Join(*profileTo, name+".pprof"), content, 0o600))
}
