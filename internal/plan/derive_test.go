package plan_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
)

const wiki = "database: {kind: Cluster, name: db}, freeze: {timeout: 0s}, unlisted: Generate"

// operatorsSecret is what CloudNativePG 1.30 writes for the Cluster shop/db.
func operatorsSecret(user, password, database string) data {
	written := data{}
	for key, value := range map[string]string{
		"username": user, "user": user, "password": password, "dbname": database, "host": "db-rw", "port": "5432",
		"pgpass":        "db-rw:5432:DB:USER:PASSWORD\n",
		"uri":           "postgresql://USER:PASSWORD@db-rw.shop:5432/DB",
		"fqdn-uri":      "postgresql://USER:PASSWORD@db-rw.shop.svc.cluster.local:5432/DB",
		"jdbc-uri":      "jdbc:postgresql://db-rw.shop:5432/DB?password=PASSWORD&user=USER",
		"fqdn-jdbc-uri": "jdbc:postgresql://db-rw.shop.svc.cluster.local:5432/DB?password=PASSWORD&user=USER",
	} {
		if key != "password" {
			value = strings.NewReplacer("USER", user, "PASSWORD", password, "DB", database).Replace(value)
		}
		written[key] = []byte(value)
	}
	return written
}

func (w *world) password(secret string) string { return string(w.data(secret)["password"]) }

// run has the database come up.
func (w *world) run() {
	w.settle()
	w.presence = profile.Presence{Runs: true, Volume: "volume"}
	w.resource.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}}
	w.settle()
}

func newRunningWiki(t *testing.T, spec, cluster string, present map[string]data) *world {
	w := newWorld(t, wiki+spec)
	w.setDatabase("instances: 1, " + cluster)
	for name, content := range present {
		w.put(name, content)
		if name == "db-app" {
			w.declareOwner(name, v1alpha1.OwnerCertlatch)
		}
	}
	w.run()
	return w
}

func TestPostgresSecretsHaveTheOperatorsKeys(t *testing.T) {
	w := newRunningWiki(t, "", "enableSuperuserAccess: true, bootstrap: {initdb: {database: wiki, owner: writer}}", nil)
	first := w.password("db-app")
	w.Expect(w.data("db-app")).To(Equal(operatorsSecret("writer", first, "wiki")))
	w.Expect(w.data("db-superuser")).To(Equal(operatorsSecret("postgres", w.password("db-superuser"), "*")))

	w.request(v1alpha1.RotatePasswordsAnnotation, "db-app@1")
	w.pass(100)
	written := w.secrets["db-app"].Data
	w.Expect(string(written["password"])).NotTo(Equal(first))
	w.Expect(written).To(Equal(operatorsSecret("writer", string(written["password"]), "wiki")), "it took more than one write")

	delete(w.secrets, "db-app")
	w.Expect(w.data("db-app")).To(Equal(written))
	w.loseStore()
	w.Expect(w.data("db-app")).To(Equal(written))
}

func TestAnOlderSecretGainsTheKeysAndKeepsItsPassword(t *testing.T) {
	w := newRunningWiki(t, "", "", nil)
	password, stored := w.password("db-app"), w.last.Store
	for _, content := range []data{stored.Secrets["db-app"].Data, w.secrets["db-app"].Data} {
		maps.DeleteFunc(content, func(key string, _ []byte) bool { return key != "username" && key != "password" })
	}
	w.Expect(stored.EncodeInto(w.secrets["set-certlatch-store"], "set")).To(Succeed())
	w.setSpec(wiki + ", secrets: [{name: db-app, role: app, source: Generate, keys: [{name: uri}]}]")
	w.Expect(w.status("db-app")).To(beValid())
	w.Expect(w.data("db-app")).To(Equal(operatorsSecret("app", password, "app")))
}

func TestTheKeysWaitForTheClusterAndFollowItUntilItStarts(t *testing.T) {
	w := newWorld(t, wiki+", secrets: [{name: db-app, role: app, source: Generate, keys: [{name: uri}]}, {name: late, role: password}]")
	w.Expect(w.data("db-app")).To(HaveLen(2))
	w.setDatabase("bootstrap: {initdb: {database: wikki, owner: app}}")
	w.settle()
	w.setDatabase("bootstrap: {initdb: {database: wiki, owner: app}}")
	w.Expect(w.data("db-app")).To(Equal(operatorsSecret("app", w.password("db-app"), "wiki")))
}

func TestAnAdoptedSecretKeepsItsFormUntilItsPasswordChanges(t *testing.T) {
	const old = "Jq4vN8xwT2mB7kLp"
	theirs := operatorsSecret("app", old, "app")
	theirs["uri"] = []byte("postgresql://app:" + old + "@db-rw:5432/app")
	w := newRunningWiki(t, "", "", map[string]data{"db-app": maps.Clone(theirs)})
	w.Expect(w.data("db-app")).To(Equal(theirs))
	w.request(v1alpha1.RotatePasswordsAnnotation, "db-app@1")
	w.Expect(w.password("db-app")).NotTo(Equal(old))
	w.Expect(w.data("db-app")).To(Equal(operatorsSecret("app", w.password("db-app"), "app")))

	// An earlier release rotated the password alone.
	theirs["password"] = []byte("Zr5cW9yhD3nF6gSx")
	w = newRunningWiki(t, "", "", map[string]data{"db-app": theirs})
	w.Expect(w.data("db-app")).To(Equal(operatorsSecret("app", "Zr5cW9yhD3nF6gSx", "app")))
}

func TestAPasswordInAKeyThatCannotBeDerivedIsNotRotated(t *testing.T) {
	const old = "Jq4vN8xwT2mB7kLp"
	for key, value := range map[string]string{
		"settings.ini": "[db]\npassword = " + old,
		"encoded":      base64.StdEncoding.EncodeToString([]byte(old)),
		"fqdn-uri":     "postgresql://app:" + old + "@db-rw.shop.svc.corp.example:5432/app",
	} {
		theirs := operatorsSecret("app", old, "app")
		theirs[key] = []byte(value)
		w := newRunningWiki(t, "", "", map[string]data{"db-app": maps.Clone(theirs)})
		w.Expect(w.status("db-app")).To(And(HaveField("RotatablePasswords", BeEmpty()), HaveField("PasswordObstacle", ContainSubstring(key))))
		w.request(v1alpha1.RotatePasswordsAnnotation, "db-app@1")
		w.Expect(w.status("db-app")).To(report("Ready", "SecretChanged", "password also appears in "+key))
		w.Expect(w.data("db-app")).To(Equal(theirs))

		w.setSpec(wiki + ", secrets: [{name: db-app, role: app, source: Generate, keys: [{name: " + key + ", template: 'new {{ .password }}'}]}]")
		w.Expect(w.status("db-app")).To(beValid())
		w.Expect(w.password("db-app")).NotTo(Equal(old))
		w.Expect(w.data("db-app")).To(HaveKeyWithValue(key, BeEquivalentTo("new "+w.password("db-app"))))
	}
}

func TestNoPasswordBreaksOutOfTheOperatorsKeys(t *testing.T) {
	const password = `a@evil/?x=1&y#:\z 9Kq`
	w := newRunningWiki(t, ", secrets: [{name: db-app, role: app, from: {name: source}}]", "", map[string]data{
		"source": {"username": []byte("app"), "password": []byte(password), "host": []byte("pooler")},
	})
	copied := w.data("db-app")
	uri, jdbc := must.Get(url.Parse(string(copied["uri"]))), must.Get(url.Parse(strings.TrimPrefix(string(copied["jdbc-uri"]), "jdbc:")))
	w.Expect(uri).To(Equal(must.Get(url.Parse((&url.URL{Scheme: "postgresql", User: url.UserPassword("app", password), Host: "db-rw.shop:5432", Path: "app"}).String()))))
	w.Expect(jdbc.Query()).To(Equal(url.Values{"user": {"app"}, "password": {password}}))
	w.Expect(copied["pgpass"]).To(BeEquivalentTo(`db-rw:5432:app:app:a@evil/?x=1&y#\:\\z 9Kq` + "\n"))
	w.Expect(copied["host"]).To(BeEquivalentTo("pooler"), "the source has its own")
}

func TestATemplateFollowsItsSourceAndLeavesWithItsEntry(t *testing.T) {
	spec := func(keys string) string {
		return "secrets: [{name: app, role: opaque, from: {name: source}" + keys + "}]"
	}
	w := newWorld(t, spec(", keys: [{name: url, template: 'x://{{ .login }}@db'}, {name: login, template: 'app:{{ .password }}'}]"))
	w.put("source", data{"password": []byte("Jq4vN8xw")})
	w.Expect(w.data("app")).To(HaveKeyWithValue("url", BeEquivalentTo("x://app:Jq4vN8xw@db")))
	w.put("source", data{"password": []byte("T2mB7kLp")})
	w.pass(100)
	good := w.secrets["app"].Data
	w.Expect(good).To(HaveKeyWithValue("url", BeEquivalentTo("x://app:T2mB7kLp@db")))

	w.put("source", data{"passwd": []byte("Zr5cW9yh")})
	w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", `it reads "password", which the Secret does not have`))
	w.Expect(w.data("app")).To(Equal(good))
	w.setSpec(spec(""))
	w.Expect(w.data("app")).To(Equal(w.data("source")))
}

func TestAMistakeInATemplateCostsNothing(t *testing.T) {
	spec := func(keys string) string {
		return "secrets: [{name: app, role: password, source: Generate" + keys + "}]"
	}
	w := newWorld(t, spec(", keys: [{name: url, template: '{{ .pasword }}'}]"))
	w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", `url cannot be derived: it reads "pasword"`))
	password := w.password("app")

	w.setSpec(spec(", keys: [{name: url, template: '{{ .username }}:{{ .password }}'}]"))
	w.Expect(w.data("app")).To(HaveKeyWithValue("url", BeEquivalentTo("app:"+password)))
	w.setSpec(spec(", keys: [{name: url, template: '{{ .pasword }}'}]"))
	w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", "url cannot be derived"))
	w.Expect(w.data("app")).To(HaveKeyWithValue("url", BeEquivalentTo("app:"+password)))

	// The controller stops between the store and the Secret.
	w.setSpec(spec(""))
	w.pass(1)
	w.Expect(w.data("app")).To(Equal(data{"username": []byte("app"), "password": []byte(password)}))
}

func TestATemplateDoesNotReplaceWhatTheDatabaseStartedOn(t *testing.T) {
	const ledger = "database: {kind: StatefulSet, name: db}, freeze: {timeout: 0s}, secrets: [{name: app, role: opaque, source: Generate, keys: [{name: a}, %s]}]"
	w := newWorld(t, fmt.Sprintf(ledger, "{name: b}"))
	w.setDatabase(mountsApp)
	w.run()
	before := w.data("app")
	w.setSpec(fmt.Sprintf(ledger, "{name: b, template: '{{ .a }}'}"))
	w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "b keeps the value that the database started with"))
	w.Expect(w.data("app")).To(Equal(before))
	w.override("app")
	w.Expect(w.data("app")).To(Equal(data{"a": before["a"], "b": before["a"]}))
	w.Expect(w.last.Store.Secrets["app"].Keeps("b", before["b"])).To(BeTrue())
}

func TestFaultsInTemplatesAndMetadata(t *testing.T) {
	for entry, want := range map[string]string{
		"role: password, keys: [{name: a, template: '{{ .b }}'}, {name: b, template: '{{ .a }}'}]": "break the circle",
		"role: password, keys: [{name: password, template: x}]":                                    "one of the role's own keys",
		"role: tls, keys: [{name: tls.key, template: x}]":                                          "one of the role's own keys",
		"role: password, keys: [{name: a, template: '{{ range . }}{{ end }}'}]":                    "keys[0].template: it may have no condition",
		"role: password, metadata: {labels: {team: 'a b'}}":                                        `metadata: "team"`,
		"role: password, metadata: {annotations: {argocd.argoproj.io/tracking-id: a}}":             "another controller writes the Secret",
	} {
		w := newWorld(t, "secrets: [{name: app, source: Generate, "+entry+"}]")
		_, fault := content.Entries(w.set, nil)
		w.Expect(fault).To(HaveField("Message", ContainSubstring(want)), entry)
	}
}

func TestMetadataFollowsTheEntryAndLeavesOthersAlone(t *testing.T) {
	spec := func(metadata string) string {
		return "secrets: [{name: app, role: password, source: Generate, metadata: {" + metadata + "}}]"
	}
	w := newWorld(t, spec("labels: {team: shop, tier: db}, annotations: {note: 'a: b'}"))
	w.settle()
	w.secrets["app"].Labels["theirs"] = "kept"
	w.Expect(w.secrets["app"].Annotations).To(Equal(map[string]string{"note": "a: b"}))

	w.setSpec(spec("labels: {team: checkout}"))
	w.pass(1)
	for range 2 {
		w.settle()
		w.Expect(w.secrets["app"].Labels).To(Equal(map[string]string{"team": "checkout", "theirs": "kept", v1alpha1.SetLabel: "set"}))
		w.Expect(w.secrets["app"].Annotations).To(BeEmpty())
		delete(w.secrets, "app")
	}
}
