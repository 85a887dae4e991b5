package pull_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/pull"
)

func loginFor(t *testing.T, address string) pull.Credentials {
	t.Helper()
	config := fmt.Appendf(nil, `{"auths": {%q: {"username": "robot", "password": "hunter2"}}}`, address)
	credentials, fault := pull.Parse(corev1.SecretTypeDockerConfigJson, map[string][]byte{corev1.DockerConfigJsonKey: config})
	NewWithT(t).Expect(fault).To(BeNil())
	return credentials
}

func TestParse(t *testing.T) {
	const modern, legacy = corev1.SecretTypeDockerConfigJson, corev1.SecretTypeDockercfg
	for _, c := range []struct {
		name              string
		kind              corev1.SecretType
		key, value, cause string
	}{
		{"padded auth", modern, ".dockerconfigjson", `{"auths": {"r.example": {"auth": "cm9ib3Q6aHVudGVyMg=="}}}`, ""},
		{"bare auth", modern, ".dockerconfigjson", `{"auths": {"r.example": {"auth": "cm9ib3Q6aHVudGVyMg"}}}`, ""},
		{"one usable entry", modern, ".dockerconfigjson", `{"auths": {"a.example": {}, "r.example": {"password": "hunter2"}}}`, ""},
		{"old format", legacy, ".dockercfg", `{"r.example": {"username": "robot", "password": "hunter2"}}`, ""},
		{"opaque", corev1.SecretTypeOpaque, ".dockerconfigjson", `{"auths": {"r.example": {"password": "hunter2"}}}`, "the kubelet ignores it"},
		{"other key", modern, "config.json", `{}`, "no value for .dockerconfigjson (keys found: config.json)"},
		{"not JSON", modern, ".dockerconfigjson", `hunter2`, "is not the JSON"},
		{"old format under the new type", modern, ".dockerconfigjson", `{"r.example": {"password": "hunter2"}}`, "names no registry"},
		{"new format under the old type", legacy, ".dockercfg", `{"auths": {"r.example": {"password": "hunter2"}}}`, "one level of auths too many"},
		{"auth in clear", modern, ".dockerconfigjson", `{"auths": {"a.example": {"password": "x"}, "r.example": {"auth": "robot:hunter2"}}}`, "not user:password in base64"},
		{"auth without a user", modern, ".dockerconfigjson", `{"auths": {"r.example": {"auth": "aHVudGVyMg=="}}}`, "not user:password in base64"},
		{"credential helper", modern, ".dockerconfigjson", `{"auths": {"r.example": {}}, "credsStore": "desktop"}`, "no user name and password for r.example: credsStore leaves"},
		{"login in the address", modern, ".dockerconfigjson", `{"auths": {"https://robot:hunter2@r.example": {}}}`, "password for r.example"},
		{"no address", modern, ".dockerconfigjson", `{"auths": {"robot:hunter2": {"password": "x"}}}`, "not the address of a registry"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			credentials, fault := pull.Parse(c.kind, map[string][]byte{c.key: []byte(c.value)})
			if c.cause == "" {
				g.Expect(fault).To(BeNil())
				g.Expect(credentials.String()).To(Equal("r.example"))
				return
			}
			g.Expect(fault).NotTo(BeNil())
			g.Expect(fault.String()).To(And(ContainSubstring(c.cause), Not(ContainSubstring("hunter2"))))
		})
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		address, image string
		want           bool
	}{
		{"r.example", "r.example/db:1", true},
		{"https://r.example/v2/", "r.example/db", true},
		{"http://r.example/v1/team", "r.example/team/db", true},
		{"r.example/team", "r.example/team2/db", true},
		{"r.example/team/", "r.example/team2/db", false},
		{"r.example/*", "r.example/db", false},
		{"r.example/db:1", "r.example/db:1", false},
		{"r.example:5000", "r.example:5000/db", true},
		{"r.example", "r.example:443/db", false},
		{"*.r.example", "eu.r.example/db", true},
		{"*.r.example", "r.example/db", false},
		{"*.r.example", "a.eu.r.example/db", false},
		{"https://index.docker.io/v1/", "mongo", true},
		{"index.docker.io", "docker.io/percona/mongo", true},
		{"docker.io/library", "mongo:8", true},
		{"registry-1.docker.io", "mongo", false},
		{"index.docker.io", "r.example/db", false},
		{"r.example", "team/db", false},
		{"r.example", "r.example/Not An Image", false},
	} {
		if got := loginFor(t, c.address).Matches(c.image); got != c.want {
			t.Errorf("a login for %s and the image %s: got %t", c.address, c.image, got)
		}
	}
}

func TestJudge(t *testing.T) {
	accounts := []corev1.ServiceAccount{{
		ObjectMeta:       metav1.ObjectMeta{Name: "default"},
		ImagePullSecrets: []corev1.LocalObjectReference{{Name: "login"}},
	}}
	pod := func(account string, listed []string, images ...string) profile.Pod {
		p := profile.Pod{ServiceAccount: account, PullSecrets: listed}
		for _, image := range images {
			p.Images = append(p.Images, profile.Image{Name: image, Field: "spec.image"})
		}
		return p
	}
	type pods = []profile.Pod
	for _, c := range []struct {
		name, address string
		pods          pods
		want          string
	}{
		{"no database yet", "r.example", nil, ""},
		{"linked", "r.example", pods{pod("", nil, "r.example/db")}, ""},
		{"listed", "r.example", pods{pod("db", []string{"login"}, "r.example/db", "quay.io/public/agent")}, ""},
		{"the operator chooses the images", "r.example", pods{pod("", nil)}, ""},
		{"pods that do not need it", "r.example", pods{pod("", nil, "r.example/db"), pod("db", nil, "quay.io/public/agent")}, ""},
		{"pods that lack it", "r.example", pods{pod("", nil, "r.example/db"), pod("db", nil, "r.example/router")}, "the pods run as db"},
		{"another account", "r.example", pods{pod("db", nil, "r.example/db")}, "linked to the ServiceAccount default, but the pods run as db; link it to db"},
		{"a list hides the link", "r.example", pods{pod("", []string{"other"}, "r.example/db")}, "the pods list only other"},
		{"another registry", "r.example", pods{pod("", nil, "quay.io/db")}, `"quay.io/db" (spec.image) does not match the login for r.example`},
		{"unqualified", "r.example", pods{pod("", nil, "r.example/db", "team/init:1")}, "write it as r.example/team/init:1, or as docker.io/team/init:1"},
		{"unqualified, login with its path", "r.example/team", pods{pod("", nil, "team/init")}, "write it as r.example/team/init,"},
		{"unqualified, login with another path", "r.example/mirror", pods{pod("", nil, "team/init")}, "write it as r.example/mirror/team/init,"},
		{"unqualified, login with a glob", "*.r.example", pods{pod("", nil, "team/init")}, "put its registry before the name"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			got := loginFor(t, c.address).Judge("login", c.pods, accounts)
			if c.want == "" {
				g.Expect(got).To(BeNil())
				return
			}
			g.Expect(got).NotTo(BeNil())
			g.Expect(got.String()).To(ContainSubstring(c.want))
		})
	}
}
