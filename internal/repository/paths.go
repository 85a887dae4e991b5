package repository

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// paths knows how the user spells paths, and which are excluded.
type paths struct {
	workingFolder string
	// given has what the user wrote after -f, by its absolute path.
	given   map[string]string
	exclude []string
}

func newPaths(source Source) (*paths, error) {
	workingFolder, err := os.Getwd()
	p := &paths{workingFolder: physical(workingFolder), given: map[string]string{stdinName: stdinName}}
	for _, pattern := range source.Exclude {
		if !doublestar.ValidatePattern(pattern) || pattern == "" {
			return nil, fmt.Errorf("--exclude: %q is no pattern; close each [ and { in it", pattern)
		}
		if pattern = strings.TrimSuffix(pattern, "/"); !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		p.exclude = append(p.exclude, strings.TrimPrefix(filepath.ToSlash(filepath.Clean(pattern)), "/"))
	}
	return p, err
}

// give returns the absolute path of one that the user wrote.
func (p *paths) give(path string) string {
	absolute := path
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(p.workingFolder, path)
	}
	if isFolder(absolute) {
		absolute = physical(absolute)
	} else {
		absolute = filepath.Join(physical(filepath.Dir(absolute)), filepath.Base(absolute))
	}
	p.given[absolute] = path
	return absolute
}

// name returns a path as the user would write it.
func (p *paths) name(path string) string {
	for above := range upFrom(path) {
		if given, found := p.given[above]; found {
			return filepath.Join(given, strings.TrimPrefix(path, above))
		}
	}
	return relative(p.workingFolder, path)
}

// absolute undoes name.
func (p *paths) absolute(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.workingFolder, name)
	}
	return filepath.Join(physical(filepath.Dir(name)), filepath.Base(name))
}

// isExcluded matches a path, and the folders above it, from each folder that the user gave and from
// the working folder.
func (p *paths) isExcluded(path string) bool {
	if len(p.exclude) == 0 {
		return false
	}
	for above := range upFrom(filepath.Dir(path)) {
		if _, isGiven := p.given[above]; (isGiven || above == p.workingFolder) && p.matches(relative(above, path)) {
			return true
		}
	}
	// A whole path may be excluded too.
	return slices.ContainsFunc(p.exclude, func(pattern string) bool {
		return strings.HasPrefix(filepath.ToSlash(path)+"/", "/"+pattern+"/")
	})
}

func (p *paths) matches(path string) bool {
	path = filepath.ToSlash(path)
	return slices.ContainsFunc(p.exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
	})
}

// checkoutFor returns the folder at which a deployer's paths begin. That is the top of the git checkout
// that has its file, or else the nearest folder above the file that has the path. It is "" if none has.
func (p *paths) checkoutFor(file, path string) string {
	var candidates []string
	for above := range upFrom(filepath.Dir(p.absolute(file))) {
		if exists(filepath.Join(above, ".git")) {
			candidates = slices.Insert(candidates, 0, above)
			break
		}
		candidates = append(candidates, above)
	}
	if isTop(path) && !exists(filepath.Join(candidates[0], ".git")) {
		// Any folder would do, so it is the outermost that the user gave.
		slices.Reverse(candidates)
		candidates = slices.DeleteFunc(candidates, func(c string) bool { return p.given[c] == "" })
		candidates = append(candidates, p.workingFolder)
	}
	for _, candidate := range candidates {
		if isFolder(within(candidate, path)) && filepath.Dir(candidate) != candidate {
			return candidate
		}
	}
	return ""
}

// upFrom yields a path, and then each folder above it.
func upFrom(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && filepath.Dir(path) != path {
			path = filepath.Dir(path)
		}
	}
}

// within joins a path to a folder that it cannot leave.
func within(folder, path string) string { return filepath.Join(folder, filepath.Clean("/"+path)) }

func isTop(path string) bool { return within("/", path) == "/" }

func relative(folder, path string) string {
	if short, err := filepath.Rel(folder, path); err == nil {
		return short
	}
	return path
}

// physical resolves the links in a path, if it exists.
func physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
