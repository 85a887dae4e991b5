package pull

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
)

// dockerHub is the name under which docker login files a login for Docker Hub.
var dockerHub = scope{host: "index.docker.io"}

// scope is what a login applies to, or where an image is.
type scope struct{ host, port, path string }

// parseScope drops what the kubelet drops: the scheme, and the version of the registry's API.
func parseScope(address string) (scope, bool) {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return scope{}, false
	}
	s := scope{u.Hostname(), u.Port(), u.Path}
	if strings.HasPrefix(s.path, "/v1/") || strings.HasPrefix(s.path, "/v2/") {
		s.path = s.path[len("/v1"):]
	}
	if s.path == "/" {
		s.path = ""
	}
	return s, true
}

func (s scope) String() string {
	u := url.URL{Host: s.host, Path: s.path}
	if s.port != "" {
		u.Host += ":" + s.port
	}
	return fmt.Sprintf("%.200s", strings.TrimPrefix(u.String(), "//"))
}

// covers matches each label of the host as a glob, and the path as a plain prefix.
func (s scope) covers(image scope) bool {
	if s == dockerHub && image.host == "docker.io" && image.port == "" {
		return true
	}
	return s.port == image.port && strings.HasPrefix(image.path, s.path) &&
		slices.EqualFunc(strings.Split(s.host, "."), strings.Split(image.host, "."), func(glob, label string) bool {
			matched, _ := path.Match(glob, label)
			return matched
		})
}

// locate returns where an image is, unless its name is malformed.
func locate(image string) (scope, bool) {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return scope{}, false
	}
	u, err := url.Parse("https://" + named.Name())
	if err != nil {
		return scope{}, false
	}
	return scope{u.Hostname(), u.Port(), u.Path}, true
}

func (s scope) matches(image string) bool {
	place, isImage := locate(image)
	return isImage && s.covers(place)
}

func (s scope) matchesAny(images []profile.Image) bool {
	return slices.ContainsFunc(images, func(image profile.Image) bool { return s.matches(image.Name) })
}

// Matches reports whether the kubelet would offer one of the logins when it pulls the image.
func (c Credentials) Matches(image string) bool {
	place, isImage := locate(image)
	return isImage && slices.ContainsFunc(c.logins, func(l login) bool { return l.covers(place) })
}

func (c Credentials) matchesAny(images []profile.Image) bool {
	return slices.ContainsFunc(images, func(image profile.Image) bool { return c.Matches(image.Name) })
}

// mismatch explains why an image gets none of the logins.
func (c Credentials) mismatch(image profile.Image) *finding.Finding {
	about := fmt.Sprintf("the image %.300q (%s)", image.Name, image.Field)
	onHub := onDockerHub(image.Name)
	if onHub == "" {
		return finding.New(about+" does not match the login for "+c.String(),
			"add a login with the image's host, port and path, or correct the image")
	}
	fix := "put its registry before the name"
	if names := c.qualify(image.Name); len(names) > 0 {
		fix = "write it as " + finding.List(names)
	}
	cause := about + " names no registry, so the kubelet takes it for Docker Hub's " +
		"and does not match it with the login for " + c.String()
	return finding.New(cause, fix+", or as "+onHub+" if it is on Docker Hub")
}

// Unqualified reports whether an image names no registry.
func Unqualified(image string) bool { return onDockerHub(image) != "" }

// onDockerHub returns the full name of an image that names no registry, and "" for any other.
func onDockerHub(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	namesHub := strings.HasPrefix(image, "docker.io/") || strings.HasPrefix(image, "index.docker.io/")
	if err != nil || reference.Domain(named) != "docker.io" || namesHub {
		return ""
	}
	return named.String()
}

// qualify returns the names under which an image that names no registry would get a login.
func (c Credentials) qualify(image string) []string {
	var names []string
	for _, l := range c.logins {
		for _, registry := range []scope{{host: l.host, port: l.port}, l.scope} {
			name := strings.TrimSuffix(registry.String(), "/") + "/" + image
			if !Unqualified(name) && l.matches(name) {
				names = append(names, name)
				break
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
