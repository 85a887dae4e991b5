package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// The program runs three times. The first makes namespaces, the second is process 1 in them, and
// the third does the work. When process 1 ends, the kernel ends every other.
const (
	stageVariable  = "CERTLATCH_NODE_STAGE"
	cgroupVariable = "CERTLATCH_NODE_CGROUP"

	stageInit, stageWork = "init", "work"
)

func enterSandbox() error {
	switch os.Getenv(stageVariable) {
	case stageWork:
		return nil
	case stageInit:
		os.Exit(runAsInit())
	}
	groups, err := newCgroups(fmt.Sprint("certlatch-node-", os.Getpid()))
	if err != nil {
		return fmt.Errorf("a node needs cgroups of its own: %w", err)
	}
	code, err := runSandbox(groups)
	must.Do(groups.remove())
	if err == nil {
		os.Exit(code)
	}
	return err
}

func again(ctx context.Context, stage string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, must.Get(os.Executable()), os.Args[1:]...)
	cmd.Env = append(cmd.Environ(), stageVariable+"="+stage)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

func runSandbox(groups cgroups) (code int, err error) {
	// Pdeathsig is sent when the thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	defer stop()
	cmd := again(ctx, stageInit)
	cmd.Env = append(cmd.Env, cgroupVariable+"="+groups.name)
	cmd.SysProcAttr = &unix.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		Pdeathsig:  unix.SIGKILL,
	}
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("a node needs namespaces of its own: %w", err)
	}
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), nil
}

// runAsInit furnishes the sandbox, starts the work, and reaps orphans until that has ended.
func runAsInit() int {
	if os.Getpid() != 1 {
		panic(stageVariable + " is set outside the node's namespaces")
	}
	// Only this thread and its children get the new cgroup namespace.
	runtime.LockOSThread()
	// With these flags, no mount made here reaches the machine.
	mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
	mount("proc", "/proc", "proc", 0, "")
	must.Get(findCgroups(os.Getenv(cgroupVariable))).enter()
	furnishFiles()
	furnishNetwork()

	work := again(context.Background(), stageWork)
	must.Do(work.Start())
	for {
		var status unix.WaitStatus
		if pid, _ := unix.Wait4(-1, &status, 0, nil); pid == work.Process.Pid {
			return status.ExitStatus()
		}
	}
}

func mount(source, target, kind string, flags uintptr, data string) {
	if err := unix.Mount(source, target, kind, flags, data); err != nil {
		must.Do(fmt.Errorf("mounting %s: %w", target, err))
	}
}

// wantedByKubelet are settings of the whole machine. The kubelet is shown these values, so it sets none.
var wantedByKubelet = map[string]string{
	"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
	"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
}

func furnishFiles() {
	resolver := must.Get(filepath.EvalSymlinks("/etc/resolv.conf"))
	for _, dir := range []string{"/run", "/var/lib", "/var/log"} {
		makeEmpty(dir)
	}
	for setting, value := range wantedByKubelet {
		cover(filepath.Join("/proc/sys", setting), value+"\n")
	}
	// systemd keeps the file under /run.
	if strings.HasPrefix(resolver, "/run/") {
		must.Do(cluster.WriteFiles("/", map[string][]byte{resolver: nil}))
	}
	cover(resolver, "nameserver "+cluster.NodeAddress+"\nsearch svc.cluster.local cluster.local\noptions ndots:2\n")
}

// makeEmpty hides what a folder has, but for a part in which the program works, such as /var/lib/jenkins.
func makeEmpty(dir string) {
	kept := map[string]*os.File{}
	for _, path := range []string{must.Get(unix.Getwd()), os.Getenv("HOME"), os.TempDir()} {
		if below, isBelow := strings.CutPrefix(path, dir+"/"); isBelow {
			name, _, _ := strings.Cut(below, "/")
			kept[filepath.Join(dir, name)] = must.Get(os.Open(filepath.Join(dir, name)))
		}
	}
	mount("tmpfs", dir, "tmpfs", 0, "mode=755")
	for path, hidden := range kept {
		must.Do(os.Mkdir(path, 0o755))
		mount(fmt.Sprint("/proc/self/fd/", hidden.Fd()), path, "", unix.MS_BIND|unix.MS_REC, "")
		must.Do(hidden.Close())
	}
}

// cover puts a private file over one of the machine's.
func cover(path, content string) {
	const dir = "/run/covers"
	must.Do(cluster.WriteFiles(dir, map[string][]byte{path: []byte(content)}))
	mount(filepath.Join(dir, path), path, "", unix.MS_BIND, "")
}

func furnishNetwork() {
	must.Do(unix.Sethostname([]byte(hostname)))
	for _, command := range []string{
		"link set lo up",
		"address add " + cluster.NodeAddress + "/32 dev lo",
		// A packet needs some route before kube-proxy's rules can give it another address.
		"route add " + cluster.ServiceRange + " dev lo src " + cluster.NodeAddress,
	} {
		ip := exec.CommandContext(context.Background(), busybox(), strings.Fields("ip "+command)...)
		ip.Stderr = os.Stderr
		must.Do(ip.Run())
	}
}
