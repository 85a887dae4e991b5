package pull_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/pull"
)

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func withEntry(fields string) string { return `{"auths": {"r.example": {` + fields + `}}}` }

func withAuth(auth string) string { return withEntry(fmt.Sprintf(`"auth": %q`, auth)) }

func withLogin(user, password string) string { return withAuth(encode(user + ":" + password)) }

// diagnose gives a pod with these images each of the configurations as a Secret.
func diagnose(images []string, configs ...string) []pull.Finding {
	var pod profile.Pod
	secrets := map[string]*corev1.Secret{}
	for i, config := range configs {
		pod.PullSecrets = append(pod.PullSecrets, fmt.Sprint(i))
		secrets[fmt.Sprint(i)] = &corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte(config)}}
	}
	for _, image := range images {
		pod.Images = append(pod.Images, profile.Image{Name: image})
	}
	pods := pull.Accounts{}.NewPods([]profile.Pod{pod})
	return pull.Read(secrets).Diagnose(pods[0], pods)
}

var login = encode("robot:hunter2")

// faultyLogins has, for each configuration, what is said of it.
var faultyLogins = map[string]struct {
	problem pull.Problem
	text    string
}{
	encode(withAuth(login)):                              {pull.Unusable, "has a second layer of base64"},
	"\uFEFF" + withAuth(login):                           {pull.Unusable, "begins with a byte order mark"},
	fmt.Sprintf("%q", withAuth(login)):                   {pull.Unusable, "is a JSON string with the configuration inside"},
	withEntry("\"auth\": \"cm9ib3Q6\naHVudGVyMg==\""):    {pull.Unusable, "has a line break within a value"},
	withEntry(`"username": "robot", "password": 123`):    {pull.Unusable, "a field of the wrong type"},
	withEntry(`"auth": "` + login + `", "email": false`): {pull.Unusable, "a field of the wrong type"},
	"${DOCKER_CONFIG}":                                   {pull.Unusable, "is a variable that was not substituted"},
	`{"r.example": {"auth": "` + login + `"}}`:           {pull.Unusable, "its logins are not under auths"},

	withAuth("robot:hunter2"):            {pull.Unusable, "the auth field for r.example is plain text"},
	withAuth(encode("hunter2")):          {pull.Unusable, "has no colon once it is decoded"},
	withAuth(encode(login)):              {pull.Unusable, "is encoded in base64 twice"},
	withAuth(encode(login + "\n")):       {pull.Unusable, "is encoded in base64 twice"},
	withAuth("cm9ib3Q6 aHVudGVyMg=="):    {pull.Unusable, "has spaces in its base64"},
	withAuth("cm9ib3Q6aHVudGVyMj8_Pw=="): {pull.Unusable, "is in the URL form of base64"},
	withAuth("cm9ib3Q6aHVudGVyMg="):      {pull.Unusable, "is cut short"},
	withAuth("{{ .Values.auth }}"):       {pull.Unusable, "the auth field for r.example is a Helm expression"},

	`{"auths": {"r.example": {}, "s.example": {}}, "credsStore": "desktop"}`:   {pull.Unusable, `for r.example, s.example: credsStore leaves the login with the credential helper "desktop"`},
	`{"credsStore": "osxkeychain"}`:                                            {pull.Unusable, `credential helper "osxkeychain"`},
	`{"credHelpers": {"r.example": "ecr-login"}, "credsStore": "pass"}`:        {pull.Unusable, `for r.example: credHelpers leaves the login with the credential helper "ecr-login"`},
	withEntry(`"auth": "` + encode("0000:") + `", "identitytoken": "hunter2"`): {pull.Unusable, "a token in identitytoken"},
	withEntry(`"registrytoken": "hunter2"`):                                    {pull.Unusable, "or registrytoken"},
	withEntry(`"auth": "` + encode("robot:") + `", "password": "hunter2"`):     {pull.Unusable, "the auth field has an empty password"},
	withLogin("robot", ""): {pull.Unusable, "the password is empty"},
	withEntry(""):          {pull.Unusable, "its entry is empty"},

	withLogin("", "hunter2"):                                  {pull.Mangled, "the user name for r.example is empty"},
	withLogin("robot", "hunter2\n"):                           {pull.Mangled, "the password for r.example begins or ends with white space"},
	withLogin("-n robot", "hunter2"):                          {pull.Mangled, "the user name for r.example begins with an option of echo"},
	withLogin("$USER", "hunter2"):                             {pull.Mangled, "the user name for r.example has a variable"},
	withLogin("robot", "${TOKEN}"):                            {pull.Mangled, "the password for r.example is a variable"},
	withLogin("robot", "<your-password>"):                     {pull.Mangled, "is a stand-in from an example"},
	withLogin("robot", `"hunter2"`):                           {pull.Mangled, "is wrapped in quotes"},
	withLogin("AWS", encode("AWS:hunter2")):                   {pull.Mangled, "is the base64 form of a login or a token"},
	withLogin("robot", encode("ghp_hunter2")):                 {pull.Mangled, "is the base64 form of a login or a token"},
	withEntry(`"username": "robot", "password": "hunter2\n"`): {pull.Mangled, "ends with white space"},

	withEntry(`"username": "robot", "password": "hunter2!", "auth": "` + login + `"`): {pull.Ambiguous, "disagrees with its password, and the kubelet uses only auth"},
	withEntry(`"username": "other", "auth": "` + login + `"`):                         {pull.Ambiguous, "disagrees with its username"},
}

// soundLogins are as registries and tools really write them.
var soundLogins = []string{
	withAuth("cm9ib3Q6\naHVudGVyMg==\n"),
	withEntry(`"username": "robot", "password": "hunter2", "auth": "` + login + `", "identitytoken": 1`),
	`{"auths": {"r.example": {"auth": "` + login + `"}}, "credsStore": "desktop", "credHelpers": {"r.example": "gcloud"}}`,
	withLogin("_json_key", "{\n  \"type\": \"service_account\"\n}\n"),
	withLogin("_json_key_base64", encode(`{"type": "service_account"}`)),
	withLogin("AWS", encode(`{"payload":"hunter2","datakey":"hunter2","version":"2"}`)),
	withLogin("ci", encode("reftkn:01:1735689600:hunter2")),
	withLogin("<token>", "eyJhbGciOiJSUzI1NiJ9.e30.hunter2"),
	withLogin("eyJhbGciOiJSUzI1NiJ9.e30.hunter2", "none"),
	withLogin("$oauthtoken", "nvapi-hunter2"),
	withLogin("robot$shop+pull", "hunter2:with:colons"),
	withLogin("12345|shop", "hunter2"),
	withLogin("none", "ghp_hunter2"),
}

func TestEachFaultOfALoginHasItsOwnCause(t *testing.T) {
	for config, want := range faultyLogins {
		NewWithT(t).Expect(diagnose([]string{"r.example/db"}, config)).To(HaveExactElements(And(
			HaveField("Problem", want.problem),
			HaveField("Finding.String()", And(ContainSubstring(want.text), Not(MatchRegexp("hunter2|aHVudGVyM"))))),
		), config)
	}
}

func TestRealLoginsPass(t *testing.T) {
	for _, config := range soundLogins {
		NewWithT(t).Expect(diagnose([]string{"r.example/db"}, config)).To(BeEmpty(), config)
	}
}

func TestAnEntryCountsOnlyForTheImagesThatDependOnIt(t *testing.T) {
	mixed := fmt.Sprintf(`{"credsStore": "desktop", "auths": {"https://index.docker.io/v1/": {}, "elsewhere.example": {},
		"r.example": {"auth": %[1]q}, "echo.example": {"auth": %[2]q}, "echo.example/team": {"auth": %[1]q}}}`, login, encode("robot:hunter2\n"))
	another := strings.Replace(withAuth(login), "r.example", "echo.example", 1)
	for _, c := range []struct {
		images, second string
		want           []pull.Problem
	}{
		{images: "r.example/db"},
		{images: "r.example/db docker.io/public/agent"},
		{images: "echo.example/team/db"},
		{images: "echo.example/db", second: another},
		{images: "r.example/db echo.example/db", want: []pull.Problem{pull.Mangled}},
		{images: "elsewhere.example/db", want: []pull.Problem{pull.NoLogin}},
		{images: "team/db", want: []pull.Problem{pull.NoLogin, pull.NoRegistry}},
	} {
		var got []pull.Problem
		for _, f := range diagnose(strings.Fields(c.images), mixed, cmp.Or(c.second, withAuth(login))) {
			if f.Secret == "0" {
				got = append(got, f.Problem)
			}
		}
		NewWithT(t).Expect(got).To(Equal(c.want), c.images)
	}
}
