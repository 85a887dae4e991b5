package mistake

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

var sealed = "\x02\x00" + strings.Repeat("\x9f", 540)

// mistakes has examples for each cause.
var mistakes = map[string][]string{
	"is still encrypted by SOPS": {"ENC[AES256_GCM,data:Zm9v,iv:YmFy,tag:YmF6,type:str]"},
	"a file that is still":       {`{"data": "ENC[AES256_GCM,data:Zm9v]", "sops": {}}`},
	"Ansible Vault":              {"$ANSIBLE_VAULT;1.1;AES256\n6231", "!vault |\n  $ANSIBLE_VAULT;1.2"},
	"git-crypt":                  {"\x00GITCRYPT\x00\x9f"},
	"by age":                     {"age-encryption.org/v1\n-> X25519", "-----BEGIN AGE ENCRYPTED FILE-----\nYWdl"},
	"by PGP":                     {"-----BEGIN PGP MESSAGE-----\n\nhQEM"},
	"transit engine":             {"vault:v1:8SDd3WHDOjf7mq69CyCq"},
	"Sealed Secrets":             {sealed, base64.StdEncoding.EncodeToString([]byte(sealed))},

	"what a template prints": {"<no value>", "<nil>\n", "%!s(<nil>)"},
	"Vault Plugin":           {"<path:secret/data/orders#password>"},
	"is a variable":          {"${DB_PASSWORD}", "${password:=default}"},
	"Helm expression":        {"{{ .Values.db.password | quote }}", "{{- .Values.password -}}"},
	"1Password":              {"op://shop/orders/password", "{{ op://shop/orders/password }}"},
	"a secret store, and not": {"vault:secret/data/orders#password", "ref+awssecrets://orders", "arn:aws:secretsmanager:eu-west-1:1:secret:orders",
		"@Microsoft.KeyVault(SecretName=orders)", "projects/shop/secrets/orders/versions/1", "{{resolve:ssm:orders}}"},
	"a template expression":  {"{{ db_password }}", "{{.password}}", "${{ secrets.DB }}", `{{ index . "db" }}`, "<%= @password %>"},
	"no shell expanded":      {"$(openssl rand -hex 16)", "$(DB_PASSWORD)", "`cat secret`"},
	"has a variable":         {"$DB_PASSWORD", "%DB_PASSWORD%", "$env:DB_PASSWORD", "__PASSWORD__", "#{password}#", "((db.password))", "orders-${STAGE}"},
	"field that is not":      {"null", "None", "undefined\n"},
	"prints an object":       {"[object Object]", "System.Security.SecureString", "map[password:x]"},
	"a log or a console":     {"***", "++++++++", "••••••", "xxxxxxxx", "[REDACTED]", "(sensitive value)"},
	"from an example":        {"changeme", "CHANGE_ME", "replace-this", "TODO", "your-password-here", "YOUR_DB_PASSWORD", "password_here", "<password>", "<base64 encoded secret>"},
	"path of a file":         {"/run/secrets/db", "./password", "@/tmp/pw", `C:\Users\me\pw`, "secrets/db.txt", "file:///data/pw"},
	"Git LFS":                {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a"},
	"web page":               {"<!DOCTYPE html>\n<title>Sign in</title>"},
	"JSON document":          {`{"username":"app","password":"hunter2"}`, `["hunter2"]`},
	"begins with a name":     {"DB_PASSWORD=hunter2", "export PASSWORD='hunter2'", "password: hunter2"},
	"wrapped in quotes":      {`"hunter2"`, "'p@ss!w0rd' \r\n"},
	"typographic quotes":     {"“hunter2”", "‘hunter2’"},
	"how Python prints":      {"b'hunter2'"},
	"option of echo":         {"-n hunter2\n"},
	`the characters \n`:      {`hunter2\n`, `hunter2\r\n`},
	"is UTF-16":              {"\xFF\xFEh\x00u\x00n\x00t\x00\r\x00\n\x00", "\xFE\xFF\x00h\x00u\x00n\x00t"},
	"is not UTF-8":           {"\xa5\xab,\xc2\x8a\xdd", "Z\xfcrich-2031"},
	"garbled":                {"Z\uFFFDrich-2031", "ï»¿hunter2"},
	"invisible or control":   {"hunter\u200B2", "hunter2\x00", "\x1b[200~hunter2", "hunter\u00A02"},
	"encoded twice":          {"cGFzc3dvcmQ=", "UEBzc3cwcmQxMjM=", "c3VwZXJzZWNyZXQK", "Y29ycmVjdCBob3JzZSBiYXR0ZXJ5"},
	"ends with white space":  {"hunter2\n", " hunter2", "\uFEFFhunter2", "hunter2\u00A0"},
	"a line break within it": {"q83v+9zQ\n8f2+"},
}

func TestEachMistakeHasItsOwnMessage(t *testing.T) {
	untried := map[string]bool{}
	for _, check := range checks {
		for _, s := range check.signs {
			untried["k "+s.cause] = true
		}
	}
	for cause, values := range mistakes {
		for _, value := range values {
			found := InText("k", []byte(value))
			if len(found) == 0 || !strings.Contains(found[0].Cause, cause) {
				t.Errorf("%q: got %v, want %q", value, found, cause)
				continue
			}
			delete(untried, found[0].Cause)
		}
	}
	NewWithT(t).Expect(untried).To(BeEmpty())
}

func TestWhatPeopleMeanPasses(t *testing.T) {
	for _, value := range []string{
		`p@ss:/'$% "\x`, `$uper$ecret!`, `$2y$10$N9qo8uLOickgx2ZMRZoMye`, `{h4x}{0r}`, `"open'quote`, `<3kittens>`, `a=b+c`, `100%`, `#!/bin/no`, `pa${s}w0rd`,
		"correct horse battery staple", "Grüße-aus-Zürich", "пароль密码🔑", "-nightowl7", "1234567890", "keyboard=cat", "changemeister",
		"3f2504e0-4f89-41d3-9a0c-0305e82c3301", "/Vx9+k2Lq0s/Tr8=", "SCRAM-SHA-256$4096:c2FsdA==$a2V5:a2V5", "postgres://app:pw@db:5432/app?user=app",
		"admin", "root", "user", "postgres", "clusterAdmin", "backup", "app", "streaming_replica", "me@example.com", "CN=app,O=Example",
	} {
		if found := InText("k", []byte(value)); len(found) > 0 {
			t.Errorf("%q: %s", value, found[0])
		}
	}
}

func TestAnOpaqueValueMayBeAnyDocument(t *testing.T) {
	g := NewWithT(t)
	for _, value := range []string{
		`{"type": "service_account"}`, "token: abc\n", "PASSWORD=${OTHER}\n", "{{ .Labels.alertname }}", "/etc/ssl/ca.pem", "null", "\x9f\x00", sealed,
		"-----BEGIN PGP MESSAGE-----", "password: ENC[AES256_GCM,data:Zm9v]", "cGFzc3dvcmQ=",
	} {
		g.Expect(InOpaque("k", []byte(value))).To(BeEmpty(), value)
	}
	for _, value := range []string{"ENC[AES256_GCM,data:Zm9v]", "<no value>\n", "${TOKEN}", "<path:secret/data/s3#key>", "{{ .Values.token }}"} {
		g.Expect(InOpaque("k", []byte(value))).To(HaveLen(1), value)
	}
}

func TestWaivingOneCheckHidesNoOther(t *testing.T) {
	NewWithT(t).Expect(InText("k", []byte("\"hunter2\"\n"))).To(HaveExactElements(HaveField("Waiver", "Wrapping"), HaveField("Waiver", "Whitespace")))
}

func TestTheAPIAndTheDocsHaveEveryWaiver(t *testing.T) {
	g := NewWithT(t)
	manifest, err := os.ReadFile("../../config/crd/certlatch.io_secretsets.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var crd apiextensionsv1.CustomResourceDefinition
	g.Expect(yaml.Unmarshal(manifest, &crd)).To(Succeed())
	entry := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["secrets"].Items.Schema
	var enum []string
	for _, name := range entry.Properties["waive"].Items.Schema.Properties["check"].Enum {
		enum = append(enum, strings.Trim(string(name.Raw), `"`))
	}

	used := []string{"DNSNames"}
	for _, pattern := range []string{"../../pkg/*/*.go", "../*/*.go"} {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			source, err := os.ReadFile(file)
			g.Expect(err).NotTo(HaveOccurred())
			for _, match := range regexp.MustCompile(`[Ww]aiver(?::| =) +"(\w+)"`).FindAllSubmatch(source, -1) {
				used = append(used, string(match[1]))
			}
		}
	}
	for _, check := range checks {
		used = append(used, check.name)
	}
	slices.Sort(used)
	g.Expect(enum).To(ConsistOf(slices.Compact(used)))
	for _, name := range enum {
		g.Expect(os.ReadFile("../../docs/reference/checks.md")).To(ContainSubstring("| `" + name + "` |"))
	}
}

// These samples are uniform, as a password manager's are. rapid favours edge cases, and so measures no rate.
func TestRandomPasswordsPass(t *testing.T) {
	const (
		samples      = 100_000
		alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
		printable    = alphanumeric + "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	)
	for _, tc := range []struct {
		name, alphabet string
		length, most   int
	}{
		{"printable", printable, 12, samples / 10_000},
		{"printable", printable, 24, samples / 50_000},
		{"with common symbols", alphanumeric + "!@#$%^&*", 16, samples / 50_000},
		{"hex", "0123456789abcdef", 32, 0},
		{"base64", "", 16, 0},
		{"base64", "", 24, 0},
	} {
		t.Run(fmt.Sprint(tc.name, " ", tc.length), func(t *testing.T) {
			t.Parallel()
			source := rand.NewChaCha8([32]byte{byte(tc.length)})
			random := rand.New(source)
			var flagged []string
			for range samples {
				password := make([]byte, tc.length)
				if tc.alphabet == "" {
					_, _ = source.Read(password)
					password = base64.StdEncoding.AppendEncode(nil, password)
				} else {
					for i := range password {
						password[i] = tc.alphabet[random.IntN(len(tc.alphabet))]
					}
				}
				if len(InText("k", password)) > 0 {
					flagged = append(flagged, string(password))
				}
			}
			t.Logf("%d of %d flagged: %q", len(flagged), samples, flagged)
			NewWithT(t).Expect(len(flagged)).To(BeNumerically("<=", tc.most))
		})
	}
}
