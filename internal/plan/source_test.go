package plan_test

import (
	"bytes"
	"maps"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testpki"
)

func TestKeysAreRenamedAndTrustIsAdded(t *testing.T) {
	w := newWorld(t, `secrets: [{name: app, role: tls, from: {name: issued,
		keys: [{name: tls.crt, from: cert}, {name: tls.key, from: key}], trust: {secret: {name: roots}}}}]`)
	root := testpki.Root("root")
	want := root.Leaf("app").Data(root)
	w.put("issued", data{"certificate": want["tls.crt"], "key": want["tls.key"]})
	w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", "no value for cert (keys found: certificate, key)"))
	w.put("issued", data{"cert": want["tls.crt"], "key": want["tls.key"], "ca.crt": []byte("stale")})
	w.Expect(w.status("app")).To(report("Waiting", "WaitingForSecret", "from.trust needs Secret roots"))
	w.put("roots", data{"ca.crt": want["tls.key"]})
	w.Expect(w.status("app").Reason).To(Equal("InvalidSecret"))

	w.put("roots", data{"ca.crt": want["ca.crt"]})
	w.Expect(w.data("app")).To(Equal(want))
	delete(w.secrets, "roots")
	w.Expect(w.status("app")).To(report("Ready", "WaitingForSecret", "the last good value is still delivered, and is valid until 20"))
}

func TestOnlyTheDeliveredCopyIsRepaired(t *testing.T) {
	w := newWorld(t, forDB+", secrets: [{name: db-ssl, role: ssl, from: {name: issued}}, {name: in-place, role: sslInternal}]")
	root := testpki.Root("root")
	want := root.Leaf("db", testpki.Organization("Shop")).Data(root)
	saved := data{}
	for key, text := range want {
		saved[key] = bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\n"), []byte("\r\n"))
	}
	w.put("issued", maps.Clone(saved))
	w.put("in-place", saved)
	w.Expect(w.data("db-ssl")).To(Equal(want))
	w.Expect(w.data("issued")).To(Equal(saved))
	w.Expect(w.status("in-place")).To(report("Faulty", "InvalidSecret", "newline"))
}

func TestWhatADatabaseAlreadyRunsOnIsNotTidied(t *testing.T) {
	w := newWorld(t, "secrets: [{name: app, role: tls, from: {name: issued}}]")
	root := testpki.Root("root")
	saved := root.Leaf("app").Data(root)
	saved["tls.crt"] = append([]byte("Bag Attributes\n"), saved["tls.crt"]...)
	w.put("issued", saved)
	w.put("app", saved)
	store.Mark(w.secrets["app"], "set")
	w.Expect(w.data("app")).To(Equal(saved))
}

func TestARenewalWithAnotherSubjectIsKeptFromRunningMembers(t *testing.T) {
	root := testpki.Root("root")
	first := root.Leaf("db", testpki.Organization("Shop")).Data(root)
	w := newRunningWorld(t, generateAll+", secrets: [{name: db-ssl, role: ssl, from: {name: issued}}]", map[string]data{"issued": first})
	renamed := root.Leaf("db", testpki.Organization("Store")).Data(root)
	w.put("issued", renamed)
	w.Expect(w.status("db-ssl")).To(report("Ready", "SecretChanged", `changes from O="Shop" to O="Store"`))
	w.Expect(w.data("db-ssl")).To(Equal(first))
	w.override("db-ssl")
	w.Expect(w.data("db-ssl")).To(Equal(renamed))
}

func TestAPullSecretThatDoesNotFitOnlyWarns(t *testing.T) {
	w := newWorld(t, "database: {kind: StatefulSet, name: db}, secrets: [{name: pull, role: pullSecret, from: {name: login}}]")
	pods := func(image string) {
		w.setDatabase("template: {spec: {serviceAccountName: db, containers: [{name: db, image: " + image + "}]}}")
	}
	pods("registry.example.com/db")
	w.put("login", data{".dockerconfigjson": []byte("{")})
	w.Expect(w.status("pull")).To(HaveField("Reason", "InvalidSecret"))

	w.put("login", data{".dockerconfigjson": []byte(`{"auths": {"registry.example.com": {"username": "u", "password": "p"}}}`)})
	account := &corev1.ServiceAccount{ImagePullSecrets: []corev1.LocalObjectReference{{Name: "pull"}}}
	account.Name, w.accounts = "default", map[string]*corev1.ServiceAccount{"default": account}
	w.Expect(w.status("pull")).To(report("Ready", "PullSecretMismatch", "linked to the ServiceAccount default, but the pods run as db"))
	w.Expect(w.secrets["pull"].Type).To(Equal(corev1.SecretTypeDockerConfigJson))
	account.Name = "db"
	w.Expect(w.status("pull")).To(beValid())
	pods("team/db")
	w.Expect(w.status("pull")).To(report("Ready", "PullSecretMismatch", "registry.example.com/team/db"))
}
