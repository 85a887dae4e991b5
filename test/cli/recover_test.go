package cli

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func (n namespace) run(args ...string) outcome {
	n.T.Helper()
	return certlatch(n.T, "", append(args, "--kubeconfig", n.Kubeconfig, "-n", n.Name)...)
}

// replacedPassword has the set app deliver one password after another in app-login. It returns
// each value, the present one first.
func (n namespace) replacedPassword(times int) (values []map[string][]byte) {
	n.Apply(SetManifest("app", "secrets: [{name: app-login, role: password, from: {name: source}}, {name: theirs, role: opaque}]"), SecretManifest("theirs", "key: hunter2"))
	for range times + 1 {
		password := rand.Text()
		n.Apply(SecretManifest("source", "username: app, password: "+password))
		n.await("app", "Ready", "SecretsReady")
		n.Eventually(n.ExistingSecret).WithArguments("app-login").Should(HaveField("Data", HaveKeyWithValue("password", []byte(password))))
		values = slices.Insert(values, 0, n.ExistingSecret("app-login").Data)
	}
	return values
}

func recoversReplacedValues(n namespace) {
	values := n.replacedPassword(2)
	n.Delete(n.await("app", "Ready", "SecretsReady"))
	n.grant("reader", "- {apiGroups: [''], resources: [secrets], resourceNames: [app-certlatch-store], verbs: [get]}")
	// It may do nothing but read the store.
	base := []string{"recover", "app", "-n", n.Name, "--kubeconfig", must.Get(n.KubeconfigFor(n.T.Context(), n.Name, "reader"))}
	run := func(args string) outcome { return certlatch(n.T, "", append(base, strings.Fields(args)...)...) }
	n.Eventually(run).WithArguments("").Should(says(0))

	list, asJSON := run(""), run("-o json")
	n.Expect(list.Out).To(MatchRegexp(`^SECRET .*\napp-login +0 +Present +- +\w{8} +none +password, username\n` +
		`app-login +1 +Replaced +20\S+Z +\w{8} +password +password, username\napp-login +2 +Replaced .*\n$`))
	var listed struct {
		Values []struct{ Fingerprint string }
	}
	n.Expect(json.Unmarshal([]byte(asJSON.Out), &listed)).To(Succeed())
	n.Expect(listed.Values).To(HaveLen(3))
	for i, number := range []string{"0", "1", "2"} {
		password := string(values[i]["password"])
		n.Expect(list.Out + asJSON.Out).NotTo(ContainSubstring(password))
		n.Expect(strings.Count(list.Out, listed.Values[i].Fingerprint)).To(Equal(1))
		n.Expect(run("--secret app-login --key password --value " + number)).To(Equal(outcome{Out: password}))

		var manifest corev1.Secret
		n.Expect(yaml.UnmarshalStrict([]byte(run("--secret app-login --value "+number).Out), &manifest)).To(Succeed())
		n.Expect(manifest).To(And(HaveField("Kind", "Secret"), HaveField("Namespace", n.Name), HaveField("Name", "app-login"), HaveField("Data", values[i])))
	}

	for args, want := range map[string]string{
		"--value 1":                                "give both --secret and --value",
		"--secret app-login --key password":        "give both --secret and --value",
		"--secret app-login --value 3":             "has no value 3",
		"--secret app-login --value 1 --key other": "has no key other; give one of: password, username",
		"--secret app-login --value 1 --key=":      "has no key",
		"--secret theirs":                          "it has values of: app-login",
	} {
		n.Expect(run(args)).To(And(HaveField("Code", 1), HaveField("Out", ""), HaveField("Err", ContainSubstring(want))), args)
	}
	n.Expect(n.run("recover", "absent")).To(And(HaveField("Code", 1), HaveField("Err", ContainSubstring("has no store"))))

	terminal := must.Get(os.OpenFile("/dev/ptmx", os.O_RDWR, 0))
	defer func() { _ = terminal.Close() }()
	toTerminal := func(args string) (string, error) {
		var stderr strings.Builder
		cmd := exec.CommandContext(n.T.Context(), cluster.Path("bin", "certlatch"), append(base, strings.Fields(args)...)...)
		cmd.Stdout, cmd.Stderr = terminal, &stderr
		err := cmd.Run()
		return stderr.String(), err
	}
	refusal, err := toTerminal("--secret app-login --value 1")
	n.Expect(err).To(HaveOccurred())
	n.Expect(refusal).To(ContainSubstring("add --show"))
	n.Expect(toTerminal("--secret app-login --value 1 --show")).To(BeEmpty())
}
