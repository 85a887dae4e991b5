package sarif

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

type location struct {
	PhysicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// newLocation always gives a line, because GitHub demands one.
func newLocation(uri string, line int) (l location) {
	l.PhysicalLocation.ArtifactLocation.URI = uri
	l.PhysicalLocation.Region.StartLine = max(line, 1)
	return l
}

// paths turns the names of files into URIs.
type paths struct {
	workingDirectory string
	uris             map[string]string
}

func newPaths() (paths, error) {
	dir, err := os.Getwd()
	if err != nil {
		return paths{}, fmt.Errorf("find the working directory: %w", err)
	}
	return paths{workingDirectory: resolve(dir), uris: map[string]string{}}, nil
}

func (p paths) uri(file string) string {
	if p.uris[file] == "" {
		p.uris[file] = p.find(file)
	}
	return p.uris[file]
}

// find gives the path by which git knows a file. A name that is no file's, like that of standard
// input, stays as it is: GitHub rejects a result that has no location.
func (p paths) find(file string) string {
	absolute := file
	if !filepath.IsAbs(file) {
		absolute = filepath.Join(p.workingDirectory, file)
	}
	if _, err := os.Lstat(absolute); err != nil && filepath.IsLocal(file) {
		return escape(filepath.Clean(file))
	}
	absolute = resolve(absolute)
	// The working directory's checkout comes first, so that a submodule keeps its place in it.
	for _, top := range []string{checkoutOf(p.workingDirectory), checkoutOf(absolute), p.workingDirectory} {
		if relative, err := filepath.Rel(top, absolute); err == nil && filepath.IsLocal(relative) {
			return escape(relative)
		}
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	return uri.String()
}

// resolve follows symbolic links, since GitHub shows nothing on a path that has one.
func resolve(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}

// checkoutOf returns the top of the git checkout that has a path, or "".
func checkoutOf(path string) string {
	for {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return path
		}
		parent := filepath.Dir(path)
		if parent == path {
			return ""
		}
		path = parent
	}
}

// escape includes colons, lest the start of a path pass for a scheme.
func escape(relative string) string {
	segments := strings.Split(filepath.ToSlash(relative), "/")
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(url.PathEscape(segment), ":", "%3A")
	}
	return strings.Join(segments, "/")
}
