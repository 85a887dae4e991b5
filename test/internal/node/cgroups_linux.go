package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const cgroupRoot = "/sys/fs/cgroup"

// cgroups are the node's own, one in each hierarchy.
type cgroups struct {
	name        string
	hierarchies []hierarchy
}

type hierarchy struct {
	// controllers are those of a version 1 hierarchy, such as cpu,cpuacct. Version 2 has none here.
	controllers string
	// parent is the folder in which the node's cgroup is made.
	parent string
}

func (h hierarchy) mountPoint() string {
	return filepath.Join(cgroupRoot, strings.TrimPrefix(h.controllers, "name="))
}

// findCgroups puts them below the present ones under version 1. Under version 2 a cgroup that has
// processes can give its children no controllers, unless it is the root.
func findCgroups(name string) (cgroups, error) {
	groups := cgroups{name: name}
	if given, err := os.ReadFile(filepath.Join(cgroupRoot, "cgroup.subtree_control")); err == nil {
		for _, controller := range []string{"cpu", "memory", "pids"} {
			if !slices.Contains(strings.Fields(string(given)), controller) {
				return groups, fmt.Errorf("%s/cgroup.subtree_control lacks %s", cgroupRoot, controller)
			}
		}
		groups.hierarchies = []hierarchy{{parent: cgroupRoot}}
		return groups, nil
	}
	present, err := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(present)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if h := (hierarchy{controllers: fields[1]}); h.controllers != "" {
			h.parent = filepath.Join(h.mountPoint(), fields[2])
			groups.hierarchies = append(groups.hierarchies, h)
		}
	}
	return groups, err
}

func newCgroups(name string) (cgroups, error) {
	groups, err := findCgroups(name)
	if err != nil {
		return groups, err
	}
	for _, h := range groups.hierarchies {
		if err := os.Mkdir(filepath.Join(h.parent, name), 0o755); err != nil {
			return groups, errors.Join(err, groups.remove())
		}
	}
	return groups, nil
}

// enter moves this process into the cgroups, and mounts them as if there were no others.
func (c cgroups) enter() {
	for _, h := range c.hierarchies {
		dir := filepath.Join(h.parent, c.name)
		if h.controllers == "cpuset" {
			for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
				set(dir, file, string(must.Get(os.ReadFile(filepath.Join(h.parent, file)))))
			}
		}
		if slices.Contains(strings.Split(h.controllers, ","), "cpu") {
			// All the node's processes together would otherwise weigh as much as any one beside them.
			set(dir, "cpu.shares", "8192")
		}
		set(dir, "cgroup.procs", "0")
	}
	must.Do(unix.Unshare(unix.CLONE_NEWCGROUP))
	must.Do(unix.Unmount(cgroupRoot, unix.MNT_DETACH))
	if c.hierarchies[0].controllers == "" {
		mountVersion2()
	} else {
		c.mountVersion1()
	}
}

func (c cgroups) mountVersion1() {
	mount("tmpfs", cgroupRoot, "tmpfs", 0, "mode=755")
	for _, h := range c.hierarchies {
		must.Do(os.Mkdir(h.mountPoint(), 0o755))
		mount("cgroup", h.mountPoint(), "cgroup", 0, h.controllers)
		if shared := strings.Split(h.controllers, ","); len(shared) > 1 {
			for _, controller := range shared {
				must.Do(os.Symlink(h.controllers, filepath.Join(cgroupRoot, controller)))
			}
		}
	}
}

// mountVersion2 moves this process further down, so that the pods' cgroups can have controllers.
func mountVersion2() {
	mount("cgroup2", cgroupRoot, "cgroup2", 0, "")
	leaf := filepath.Join(cgroupRoot, "init")
	must.Do(os.Mkdir(leaf, 0o755))
	set(leaf, "cgroup.procs", "0")
	for controller := range strings.FieldsSeq(string(must.Get(os.ReadFile(filepath.Join(cgroupRoot, "cgroup.controllers"))))) {
		set(cgroupRoot, "cgroup.subtree_control", "+"+controller)
	}
}

func set(cgroup, file, value string) {
	must.Do(os.WriteFile(filepath.Join(cgroup, file), []byte(value), 0o600))
}

// remove takes the innermost cgroups first. None may have a process.
func (c cgroups) remove() (err error) {
	var dirs []string
	for _, h := range c.hierarchies {
		_ = filepath.WalkDir(filepath.Join(h.parent, c.name), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	for _, dir := range slices.Backward(dirs) {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}
