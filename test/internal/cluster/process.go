package cluster

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Process is a program that runs beside the cluster.
type Process struct {
	// Stop kills the program and waits for it. It may be called again.
	Stop func()
	// OS is for sending it a signal.
	OS *os.Process

	log string
}

// Run starts a program, with env added to the environment. It runs until it or the cluster is
// stopped. Programs of the same name share a log.
func (c *Cluster) Run(ctx context.Context, name string, env []string, program string, args ...string) (*Process, error) {
	log, err := os.OpenFile(filepath.Join(c.Dir, name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	ctx, kill := context.WithCancel(context.WithoutCancel(ctx))
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), log, log
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	process := &Process{OS: cmd.Process, log: log.Name(), Stop: sync.OnceFunc(func() {
		kill()
		_ = cmd.Wait()
	})}
	c.onStop(process.Stop)
	return process, nil
}

// Go calls run in this process, with a context that ends when the cluster stops. An error before
// then is a panic.
func (c *Cluster) Go(run func(context.Context) error) {
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	running.Go(func() {
		if err := run(ctx); err != nil && ctx.Err() == nil {
			panic(err)
		}
	})
	c.onStop(func() { cancel(); running.Wait() })
}

func (c *Cluster) onStop(stop func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stops = append(c.stops, stop)
}

// Log returns what the program has printed so far.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// FreePort returns a port on loopback that nothing listens on.
func FreePort(ctx context.Context) (string, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

// WriteFiles writes a file in dir for each key, as a kubelet does with a Secret.
func WriteFiles(dir string, files map[string][]byte) (err error) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
	}
	return err
}
