package e2e

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/stepca"
)

// planted has the forms in which secret values could leak, and what each is of.
type planted map[string]string

// add looks for a short piece of a value, since a message or a dump may cut or wrap it.
func (p planted) add(what string, value []byte) {
	const piece = 9
	if block, _ := pem.Decode(value); block != nil {
		// The first bytes of a key are those of every key.
		p.add(what, block.Bytes[36:])
		return
	}
	for start := range min(piece, len(value)-piece+1) {
		window := value[start : start+piece]
		for _, form := range []string{
			string(window), hex.EncodeToString(window), fmt.Sprintf("% x", window[:8]), strings.Trim(fmt.Sprintf("%d", window), "[]"),
			base64.StdEncoding.EncodeToString(window),
		} {
			p[form] = what
		}
	}
}

// draw returns a new secret value.
func (p planted) draw(what string) string {
	value := rand.Text()
	p.add(what, []byte(value))
	return value
}

// addGenerated adds what the controller has drawn by now, the CAs' keys included.
func (p planted) addGenerated(ns namespace, sets ...string) {
	GinkgoHelper()
	for _, set := range sets {
		stored := must.Get(store.Decode(ns.Secret(store.Name(set))))
		if stored.Authority != nil {
			p.add("the CA of "+set, stored.Authority.Key)
		}
		for name, record := range stored.Secrets {
			for key, value := range record.Data {
				if lower := strings.ToLower(key); record.Generated && (strings.HasSuffix(lower, "password") || strings.HasSuffix(lower, "key")) {
					p.add(name+" "+key, value)
				}
			}
		}
	}
}

// foundIn names the values of which the text has a piece.
func (p planted) foundIn(text string) []string {
	found := map[string]bool{}
	for form, what := range p {
		if strings.Contains(text, form) {
			found[what] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// plantInputs writes good and bad Secrets, and returns entries that read each in place and with from.
func (p planted) plantInputs(ns namespace) (entries []string) {
	root := testpki.Root("company")
	certificate := func(what string, change func(data)) data {
		content := root.Leaf("app").Data(root)
		p.add(what, content["tls.key"])
		change(content)
		return content
	}
	login := func(format, what string) data {
		return data{"username": []byte("app"), "password": fmt.Appendf(nil, format, p.draw(what))}
	}
	stores := func(what string) data {
		return data{"keystore": []byte(p.draw(what)), "keystore-password": []byte(p.draw(what)), "truststore": []byte(p.draw(what)), "truststore-password": []byte(p.draw(what))}
	}
	pull := func(format, what string) data {
		return data{corev1.DockerConfigJsonKey: fmt.Appendf(nil, format, p.draw(what))}
	}
	for role, contents := range map[string][]data{
		"password": {
			login("%s", "a good password"),
			login("%s\n", "a password with a newline"),
			login(`"%s"`, "a password in quotes"),
			login("${%s}", "a placeholder"),
			login("ENC[AES256_GCM,data:%s,type:str]", "ciphertext"),
			login(`{"password": "%s"}`, "a password in JSON"),
			{"username": []byte("app"), "passwrod": []byte(p.draw("a password under another key"))},
		},
		"tls": {
			certificate("a good key", func(data) {}),
			certificate("another certificate's key", func(d data) { d["tls.crt"] = testpki.PEM(root.Leaf("other")) }),
			certificate("a key in tls.crt", func(d data) { d["tls.crt"], d["tls.key"] = d["tls.key"], d["tls.crt"] }),
			certificate("a key in ca.crt", func(d data) { d["ca.crt"] = slices.Concat(d["ca.crt"], d["tls.key"]) }),
			certificate("a key cut short", func(d data) { d["tls.key"] = d["tls.key"][:150] }),
			certificate("a key on one line", func(d data) { d["tls.key"] = bytes.ReplaceAll(d["tls.key"], []byte("\n"), []byte(" ")) }),
			certificate("a key behind a password", func(d data) { d["tls.key"] = []byte(p.draw("a password in tls.key")) }),
		},
		"keystore": {stores("a damaged Java store and its password")},
		"pullSecret": {
			pull(`{"auths": {"registry.example": {"username": "app", "password": "%s"}}}`, "a registry's password"),
			pull(`{"auths": {"registry.example": {"auth": "%s"}}}`, "a bad auth"),
			pull(`{"auths": {"registry.example": "%s"}}`, "a password in place of an object"),
		},
	} {
		for i, content := range contents {
			secret := &corev1.Secret{ObjectMeta: ns.Meta(fmt.Sprint(strings.ToLower(role), "-", i)), Data: content}
			if role == "pullSecret" {
				secret.Type = corev1.SecretTypeDockerConfigJson
			}
			ns.Create(secret)
			entries = append(entries, fmt.Sprintf("{name: %s, role: %s}, {name: %[1]s-copy, role: %[2]s, from: {name: %[1]s}}", secret.Name, role))
		}
	}
	return entries
}

// plantIssuers has step-ca sign with the right password, and it and a Vault refuse the wrong ones.
func (p planted) plantIssuers(ns namespace) {
	GinkgoHelper()
	ca := stepca.New(stepca.Options{})
	routes := http.NewServeMux()
	routes.Handle("/", ca)
	// This Vault is a stand-in, and as careless as a proxy's error page.
	routes.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, `{"errors": ["permission denied for `+r.Header.Get("X-Vault-Token")+`"]}`, http.StatusForbidden)
	})
	server := httptest.NewUnstartedServer(routes)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{ca.Serving}}
	server.StartTLS()
	DeferCleanup(server.Close)
	ns.Create(&corev1.ConfigMap{ObjectMeta: ns.Meta("server"), Data: map[string]string{
		"ca.crt": string(testpki.Encode(ca.Root)),
	}})

	step := fmt.Sprintf("stepCA: {url: %q, rootFingerprint: '%x', provisioner: %s, password: {name: %%s, key: value}}", server.URL, sha256.Sum256(ca.Root.Raw), stepca.Provisioner)
	vault := fmt.Sprintf("vault: {url: %q, role: app, serverTrust: {configMap: {name: server}}, auth: {token: {name: %%s, key: value}}}", server.URL)
	// The rest of it is words that a message may have.
	p.add("the provisioner's password", []byte(strings.TrimPrefix(stepca.Password, "a provisioner")))
	for _, c := range []struct{ set, issuer, credential, reason string }{
		{"step", step, stepca.Password, "Valid"},
		{"step-refused", step, p.draw("a wrong provisioner's password"), "IssuerFailed"},
		{"vault-refused", vault, "hvs." + p.draw("a wrong token"), "IssuerFailed"},
		{"vault-garbled", vault, "hvs.\x01" + p.draw("a garbled token"), "IssuerFailed"},
	} {
		credential := &corev1.Secret{ObjectMeta: ns.Meta(c.set + "-credential"), StringData: map[string]string{"value": c.credential}}
		credential.Annotations = map[string]string{"certlatch.io/issuer-url": server.URL}
		ns.Create(credential)
		ns.ApplySet(c.set, fmt.Sprintf("issuer: {"+c.issuer+"}, secrets: [{name: %s, role: tls, source: Generate, tls: {dnsNames: [app.example]}}]", credential.Name, c.set))
		ns.eventuallyStatus(c.set, c.set).Should(HaveField("Reason", c.reason))
	}
}

var _ = It("No secret value shows in logs, events, status, metrics or the output of a command", Label("backup"), func() {
	ns, p, metrics := gatedNamespace(), planted{}, "127.0.0.1:"+must.Get(cluster.FreePort(ctx))
	stopController()
	verbose := must.Get(kube.Run(ctx, "verbose", nil, cluster.Path("bin", "certlatch"), "controller", "--namespaces="+ns.Name,
		"--kubeconfig="+must.Get(kube.KubeconfigFor(ctx, "certlatch-system", "certlatch")), "--zap-devel", "--zap-log-level=127", "--allowed-issuer-urls=*",
		"--health-probe-bind-address=0", "--metrics-secure=false", "--metrics-bind-address="+metrics))
	DeferCleanup(verbose.Stop)

	ns.ApplySet("inputs", "secrets: ["+strings.Join(p.plantInputs(ns), ", ")+"]")
	ns.putSecret("damaged-certlatch-store", data{"store.json": []byte(`{"version": 1, "secrets": {"app": "` + p.draw("a damaged store") + `"}}`)})
	ns.ApplySet("damaged", "secrets: [{name: damaged, role: password, source: Generate}]")
	p.plantIssuers(ns)
	ns.runOrders(generateAll + ", secrets: [{name: java, role: keystore, source: Generate}]")
	ns.EventuallySet("inputs").Should(waitBecause("InvalidSecret"))
	ns.EventuallySet("damaged").Should(waitBecause("InvalidStore"))
	p.addGenerated(ns, "orders", "step")

	By("editing a Secret, with the gate and without")
	edit, original := operators.PerconaUsers(), ns.Data(users)
	edit["MONGODB_BACKUP_PASSWORD"] = []byte(p.draw("an edit"))
	visible := map[string]string{"a refusal": fmt.Sprint(ns.TryPutSecret(users, edit))}
	ns.ungate()
	ns.putSecret(users, edit)
	ns.EventuallyData(users).Should(Equal(original))

	everything := ns.kubectl("get", "secrets,perconaservermongodbs", "-o", "yaml")
	keys, folder := newSafe(), project(data{"all.yaml": []byte(everything), "sets.yaml": []byte(ns.kubectl("get", "secretsets", "-o", "yaml"))})
	manifests := filepath.Join(folder, "all.yaml")
	Expect(p.foundIn(everything)).To(ContainElements("a good password", "a wrong token", users+" MONGODB_BACKUP_PASSWORD"), "the search finds nothing")
	identity := strings.TrimSpace(string(must.Get(os.ReadFile(keys.identity))))
	p.add("the identity", []byte(identity[20:]))
	for _, command := range []struct {
		code int
		args string
	}{
		{0, "status"}, {0, "status -o json"}, {1, "doctor"}, {1, "doctor -o json"},
		{1, "check -f " + folder}, {1, "check -o json -f " + folder}, {0, "init -f " + manifests},
		{0, "rotate orders --wait --timeout 1m --passwords " + users}, {0, "recover orders"}, {0, "recover orders -o json"},
		{1, "export -r " + keys.recipient}, {1, "export -r " + identity}, {0, "export orders -r " + keys.recipient + " -f " + keys.file},
		{0, "import -i " + keys.identity + " -f " + keys.file}, {1, "import -i " + keys.identity + " -f " + keys.identity},
		{1, "import -i " + manifests + " -f " + keys.file},
	} {
		cmd := ns.CLI(ctx, append(strings.Fields(command.args), "-n", ns.Name)...)
		output, _ := cmd.CombinedOutput()
		Expect(cmd.ProcessState.ExitCode()).To(Equal(command.code), "%s: %s", command.args, output)
		visible[command.args] = string(output)
	}
	p.addGenerated(ns, "orders")

	var secrets corev1.SecretList
	ns.List(&secrets)
	for _, secret := range secrets.Items {
		visible["metadata"] += fmt.Sprint(secret.ObjectMeta)
	}
	visible["objects"] = ns.kubectl("get", "secretsets,events,configmaps,perconaservermongodbs,statefulsets", "-o", "yaml") + fmt.Sprint(ns.Annotations())
	visible["metrics"], visible["the log"], visible["the export"] = must.Get(get("http://"+metrics+"/metrics", "")()), verbose.Log(), string(must.Get(os.ReadFile(keys.file)))
	Expect(visible["metrics"]).To(ContainSubstring("certlatch_secretset_ready"))
	Expect(visible["the log"]).To(ContainSubstring("LEVEL(-5)"), "the log is not verbose")
	leaks := map[string][]string{}
	for where, text := range visible {
		if found := p.foundIn(text); len(found) > 0 {
			leaks[where] = found
		}
	}
	Expect(leaks).To(BeEmpty())
	ns.DeleteAll(ns.Set("step"))
})
