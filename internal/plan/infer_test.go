package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testpki"
)

const (
	listsNothing = forStatefulSet + ", freeze: {timeout: 0s}"
	wholeMount   = "volumeMounts: [{name: v, mountPath: /s}]"
	fromApp      = "valueFrom: {secretKeyRef: {name: app, key: value}}"
)

// runs has the StatefulSet run a container. The volume v has the Secret app, or some items of it.
func (w *world) runs(container, items string) {
	volumes := ""
	if strings.Contains(container, wholeMount) {
		volumes = "volumes: [{name: v, secret: {secretName: app, items: [" + items + "]}}], "
	}
	w.setDatabase("template: {spec: {" + volumes + "containers: [{name: postgres, " + container + "}]}}")
}

func beAs(role v1alpha1.Role) OmegaMatcher { return HaveField("Role", role) }

func TestAnUnlistedPasswordIsChecked(t *testing.T) {
	for _, c := range []struct{ key, container, items string }{
		{"value", "env: [{name: POSTGRES_PASSWORD, " + fromApp + "}]", ""},
		{"password", "env: [{name: X, valueFrom: {secretKeyRef: {name: app, key: password}}}]", ""},
		{"value", "args: [--requirepass, $(X)], env: [{name: X, " + fromApp + "}]", ""},
		{"value", `command: [sh, -c, 'exec db --admin-password="${X}"'], env: [{name: X, ` + fromApp + "}]", ""},
		{"value", wholeMount + ", args: [--password-file=/s/value]", ""},
		{"value", wholeMount, "{key: value, path: admin-password}"},
		{"root-password", wholeMount, ""},
		{"PASS", "envFrom: [{prefix: DB_, secretRef: {name: app}}]", ""},
	} {
		w := newWorld(t, listsNothing)
		w.runs(c.container, c.items)
		w.put("app", data{c.key: []byte("Hn52Rt\n"), "my.cnf": []byte("[db]\n")})
		w.Expect(w.status("app")).To(And(beAs("password"), report("Faulty", "InvalidSecret", c.key+" begins or ends with white space")), c.container)
		w.Expect(w.last.Store.Released).To(BeEmpty())

		w.put("app", data{c.key: []byte("Hn52Rt"), "my.cnf": []byte("[db]\n")})
		w.Expect(w.status("app")).To(beValid(), c.container)
		w.presence.Runs = true
		w.settle()
		w.put("app", data{c.key: []byte("Bv93Qe"), "my.cnf": []byte("[db]\n")})
		w.Expect(w.status("app")).To(report("Ready", "SecretChanged", c.key+" changed after the database started"), c.container)
		w.Expect(w.restartsInAWhile()).To(BeEmpty())
		w.override("app")
		w.Expect(w.restartsInAWhile()).To(HaveLen(1), c.container)
	}
}

func TestWhatIsNotUnderstoodStaysOpaque(t *testing.T) {
	root := testpki.Root("root")
	leaf := root.Leaf("db").Data(root)
	for name, content := range map[string]data{
		"a table of passwords":         {"password": []byte("ann:$6$a\nbob:$6$b\n")},
		"a key that is no PEM":         {"signing.key": []byte("Hn52Rt"), "signing.crt": []byte("Hn52Rt")},
		"an encrypted key":             {"tls.crt": leaf["tls.crt"], "tls.key": []byte("-----BEGIN ENCRYPTED PRIVATE KEY-----"), "ca.crt": leaf["ca.crt"]},
		"one for each member":          {"db-0.crt": leaf["tls.crt"], "db-0.key": leaf["tls.key"], "db-1.crt": leaf["tls.crt"], "db-1.key": leaf["tls.key"]},
		"a store without its password": {"keystore.jks": []byte("sealed")},
	} {
		w := newWorld(t, listsNothing)
		w.runs(wholeMount, "")
		w.put("app", content)
		w.Expect(w.status("app")).To(And(beAs("opaque"), beValid()), name)
	}

	w := newWorld(t, listsNothing+", secrets: [{name: app, role: opaque}]")
	w.runs("env: [{name: POSTGRES_PASSWORD, "+fromApp+"}]", "")
	w.put("app", data{"value": []byte("Hn52Rt\n")})
	w.Expect(w.status("app")).To(And(beAs("opaque"), beValid()), "an entry outranks the evidence")
}

func TestAnUnlistedCertificateIsCheckedAndRolledOut(t *testing.T) {
	root := testpki.Root("root")
	for name, c := range map[string]struct {
		role             v1alpha1.Role
		container, items string
		content          func(*world, *testpki.Pair) data
	}{
		"a whole Secret": {"tls", wholeMount, "", func(_ *world, leaf *testpki.Pair) data { return leaf.Data(root) }},
		"items without the CA": {"tls", wholeMount, "{key: tls.crt, path: a}, {key: tls.key, path: b}", func(_ *world, leaf *testpki.Pair) data {
			return leaf.Data(testpki.Root("unread"))
		}},
		"files that flags name": {"tls", wholeMount + ", args: [-c, ssl_cert_file=/s/a, -c, ssl_key_file=/s/b]", "", func(_ *world, leaf *testpki.Pair) data {
			return data{"a": leaf.Data()["tls.crt"], "b": leaf.Data()["tls.key"]}
		}},
		"one file for both": {"tls", wholeMount, "", func(_ *world, leaf *testpki.Pair) data {
			return data{"mongodb.pem": slices.Concat(leaf.Data()["tls.key"], leaf.Data()["tls.crt"]), "ca.pem": testpki.PEM(root)}
		}},
		"keystores": {"keystore", wholeMount, "", func(w *world, leaf *testpki.Pair) data { return w.sealed("Jq4vN8xw", leaf, root) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, listsNothing)
			w.runs(c.container, c.items)
			expired := root.Leaf("db", testpki.Valid(w.now.Add(-2*time.Hour), w.now.Add(-time.Hour)))
			w.put("app", c.content(w, expired))
			w.Expect(w.status("app")).To(And(beAs(c.role), report("Faulty", "InvalidSecret", "expired")))

			leaf := root.Leaf("db")
			w.put("app", c.content(w, leaf))
			w.Expect(w.status("app")).To(And(beValid(), HaveField("Expiry.Time", BeTemporally("==", leaf.Certificate.NotAfter))))
			w.presence.Runs = true
			w.roll()
			w.Expect(w.inUse()).To(be("True", ""))

			w.put("app", c.content(w, expired))
			w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", "expired"))
			w.Expect(w.restartsInAWhile()).To(BeEmpty(), "a restart would load it")

			// Some issuers are made to renew by deleting the Secret.
			delete(w.secrets, "app")
			w.settle()
			w.put("app", c.content(w, root.Leaf("db")))
			w.Expect(w.status("app")).To(beValid())
			w.Expect(w.restartsInAWhile()).To(HaveLen(1))
		})
	}
}

func TestAnInferredRoleGeneratesNothingMore(t *testing.T) {
	for _, container := range []string{
		wholeMount + ", env: [{name: SMTP_PASSWORD_FILE, value: /s/password}]",
		wholeMount + ", args: [--tls-cert-file, /s/tls.crt, --tls-key-file, /s/tls.key]",
	} {
		w := newWorld(t, generateFiles)
		w.runs(container, "")
		w.Expect(w.status("app")).To(And(Not(beAs("opaque")), report("Waiting", "WaitingForSecret", "")), container)
		w.Expect(w.data("app")).To(BeNil())
	}

	w := newWorld(t, generateFiles)
	w.runs("env: [{name: POSTGRES_PASSWORD, "+fromApp+"}]", "")
	w.Expect(w.status("app")).To(beAs("password"))
	w.Expect(w.data("app")).To(And(HaveLen(1), HaveKey("value")))
}

// newUpgraded returns a database that started while its Secret app counted as opaque, as the entry has it do.
func newUpgraded(t *testing.T, spec, entries, container, items string, content data) *world {
	w := newWorld(t, listsNothing+spec+", secrets: [{name: app, role: opaque}, "+entries+"]")
	w.runs(container, items)
	w.put("app", content)
	w.settle()
	w.presence = profile.Presence{Runs: true, Volume: "data-db-0"}
	w.roll()
	w.Expect(w.status("app")).To(beValid())
	w.set.Spec.Secrets = w.set.Spec.Secrets[1:]
	return w
}

func TestASharperRoleLeavesAStartedDatabaseAlone(t *testing.T) {
	const items = "{key: tls.crt, path: a}, {key: tls.key, path: b}, {key: ca.crt, path: c}, {key: password, path: d}"
	root := testpki.Root("root")
	with := func(content data, password string) data {
		content["password"] = []byte(password)
		return content
	}
	for name, c := range map[string]struct {
		content data
		reason  string
	}{
		"right":        {with(root.Leaf("db").Data(root), "Hn52Rt"), "Valid"},
		"a newline":    {with(root.Leaf("db").Data(root), "Hn52Rt\n"), "InvalidSecret"},
		"another's CA": {with(root.Leaf("db").Data(testpki.Root("other")), "Hn52Rt"), "InvalidSecret"},
		"no PEM":       {with(data{"tls.crt": []byte("a1"), "tls.key": []byte("b2"), "ca.crt": []byte("c3")}, "Hn52Rt"), "InvalidSecret"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newUpgraded(t, "", "", wholeMount, items, maps.Clone(c.content))
			for _, runs := range []bool{true, false, true} {
				w.presence.Runs = runs
				w.Expect(w.status("app")).To(And(beAs("tls"), report("Ready", c.reason, "")))
				w.Expect(w.ready().Status).To(BeEquivalentTo("True"))
				w.Expect(w.restartsInAWhile()).To(BeEmpty())
			}
			w.Expect(w.data("app")).To(Equal(c.content))

			// The certificate was pinned like a password. Only the password still is.
			w.put("app", with(root.Leaf("db").Data(root), string(c.content["password"])))
			w.Expect(w.status("app").Reason).NotTo(Equal("SecretChanged"))
			w.Expect(w.restartsInAWhile()).To(HaveLen(1))
			w.put("app", with(maps.Clone(w.data("app")), "Bv93Qe"))
			w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "password changed"))
		})
	}
}

func TestAnInferredCertificateHasNoPartInTheSetsCA(t *testing.T) {
	const client = "{name: client, role: tls, source: Generate, tls: {dnsNames: [c]}}"
	other := testpki.Root("another system")
	w := newUpgraded(t, ", trustBundle: {name: clients}", client, wholeMount, "", other.Leaf("db").Data(other))
	old := w.bundle("client").Root()
	w.Expect(w.publishedCAs()).To(ConsistOf(old))

	w.request(v1alpha1.RotateAnnotation, "1")
	for range 6 {
		w.settle()
		w.now = w.now.Add(2 * day)
	}
	w.Expect(w.bundle("client").Root()).NotTo(Equal(old))
	w.Expect(w.restarts).To(BeEmpty())
}

// newBesideAListedCertificate is newUpgraded for a database that also mounts a generated one.
func newBesideAListedCertificate(t *testing.T, content data) *world {
	w := newUpgraded(t, "", "{name: server, role: tls, source: Generate, tls: {dnsNames: [db]}}", wholeMount, "", content)
	w.setDatabase("template: {spec: {volumes: [{name: v, secret: {secretName: app}}, {name: w, secret: {secretName: server}}], containers: [{" + wholeMount + "}]}}")
	w.roll()
	return w
}

func TestADoubtedCertificateHoldsUpNoRenewal(t *testing.T) {
	root := testpki.Root("root")
	doubted := func() data { return root.Leaf("db").Data(testpki.Root("other")) }
	w := newBesideAListedCertificate(t, doubted())
	w.put("app", doubted())
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.request(v1alpha1.RenewAnnotation, "1")
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
}

func TestAnInferredCertificateThatIsDeletedAndReissuedIsRolledOut(t *testing.T) {
	root := testpki.Root("root")
	w := newBesideAListedCertificate(t, root.Leaf("db").Data(root))
	delete(w.secrets, "app")
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.put("app", root.Leaf("db").Data(root))
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
}
