package keytemplate_test

import (
	"cmp"
	"flag"
	"net/url"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/certlatch/certlatch/internal/keytemplate"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// TestMain fixes the seed. The flags still win: -rapid.seed=0 picks a new one.
func TestMain(m *testing.M) {
	must.Do(cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")))
	os.Exit(m.Run())
}

func render(text string, data map[string][]byte) (string, error) {
	parsed, err := keytemplate.Parse(text)
	if err != nil {
		return "", err
	}
	value, err := parsed.Render(data)
	return string(value), err
}

var awkward = map[string][]byte{"password": []byte(`p@ss: /"\+`), "tls.crt": []byte("PEM"), "broken": []byte("hunter2\n")}

func TestWhatATemplateMaySay(t *testing.T) {
	for text, want := range map[string]string{
		`redis://:{{ .password }}@cache`:              `redis://:p@ss: /"\+@cache`,
		`{{ .password | urlescape }}`:                 `p%40ss%3A%20%2F%22%5C%2B`,
		`{{ urlquery .password }}`:                    `p%40ss%3A+%2F%22%5C%2B`,
		`{{ .password | userinfo }}`:                  `p%40ss%3A%20%2F%22%5C+`,
		`{{ .password | pgpass }}`:                    `p@ss\: /"\\+`,
		`{{ .password | json }}`:                      `"p@ss: /\"\\+"`,
		`{{ index . "tls.crt" | base64 | json }}`:     `"UEVN"`,
		"a \r\n{{- /* a comment */ -}}\n{{ \"{{\" }}": `a{{`,
		keytemplate.Literal("\"}}{{ .password }}\n"):  "\"}}{{ .password }}\n",
	} {
		NewWithT(t).Expect(render(text, awkward)).To(Equal(want), text)
	}
}

func TestWhatItMayNot(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .password `:                    "line 1: unclosed action",
		`{{ .password | b64enc }}`:         `function "b64enc" not defined`,
		`{{ range 1000000000 }}x{{ end }}`: "no condition, loop",
		`{{ if .password }}x{{ end }}`:     "no condition, loop",
		`{{ define "a" }}x{{ end }}y`:      "may not define",
		`{{ template "" }}`:                "no condition, loop or other template",
		`{{ printf "%999999999d" 1 }}`:     "is not supported",
		`{{ . }}`:                          "is not supported",
		`{{ $a := .password }}`:            "is not supported",
		`{{ .tls.crt }}`:                   `index . "tls.crt"`,
		`{{ json (json .password) }}`:      "is not supported",
		`{{ urlescape }}`:                  "is not supported",
		`{{ .password | len }}`:            "is not supported",
		`{{ .pasword }}`:                   `it reads "pasword", which the Secret does not have`,
		`{{ .broken | pgpass }}`:           "line break",
		`{{ "" }}`:                         "is empty",
		"{{ .password" + strings.Repeat("|base64", 500) + "}}":               "more than 64 KiB",
		strings.Repeat("{{.password"+strings.Repeat("|base64", 25)+"}}", 20): "more than 64 KiB",
	} {
		_, err := render(text, awkward)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")), Not(ContainSubstring("p@ss")))), text)
	}
}

func TestAnEscapedPasswordStaysAPassword(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, password := NewWithT(t), rapid.StringN(1, 40, -1).Draw(t, "password")
		for _, function := range []string{"urlescape", "userinfo"} {
			text := must.Get(render("postgresql://app:{{ .password | "+function+" }}@db/app?p={{ .password | urlquery }}", map[string][]byte{"password": []byte(password)}))
			parsed := must.Get(url.Parse(text))
			g.Expect(parsed.User).To(Equal(url.UserPassword("app", password)))
			g.Expect(parsed.Host + parsed.Path).To(Equal("db/app"))
			g.Expect(parsed.Query()).To(Equal(url.Values{"p": {password}}))
			g.Expect(keytemplate.Mentions([]byte(text), []byte(password))).To(BeTrue())
		}
	})
}
