package pull

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/pkg/finding"
)

// entry is what a Docker configuration has for one registry.
type entry struct {
	Username string `json:"username"`
	Password string `json:"password"`
	Email    string `json:"email"`
	Auth     string `json:"auth"`
	// The kubelet reads neither of these.
	IdentityToken any `json:"identitytoken"`
	RegistryToken any `json:"registrytoken"`
}

func (e entry) hasToken() bool {
	isSet := func(token any) bool { text, _ := token.(string); return text != "" }
	return isSet(e.IdentityToken) || isSet(e.RegistryToken)
}

// pair returns the login as the kubelet reads it, or else the flaw of the auth field. The flaw's
// cause follows the name of that field.
func (e entry) pair() (user, password string, flaw *finding.Finding) {
	if e.Auth == "" {
		return e.Username, e.Password, nil
	}
	user, password, ok := decodeAuth(e.Auth)
	if !ok {
		return "", "", explainAuth(e.Auth)
	}
	return user, password, nil
}

// decodeAuth passes over line breaks, but not over spaces.
func decodeAuth(field string) (user, password string, ok bool) {
	decoded, err := decodeBase64(field)
	if err != nil {
		return "", "", false
	}
	return strings.Cut(decoded, ":")
}

func decodeBase64(text string) (string, error) {
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(strings.TrimSpace(text), "=") {
		encoding = base64.StdEncoding
	}
	decoded, err := encoding.DecodeString(text)
	return string(decoded), err
}

func explainAuth(field string) *finding.Finding {
	const encode = "write it with printf %s USER:PASSWORD | base64 -w0"
	isLogin := func(text string) bool { _, _, ok := decodeAuth(text); return ok }
	decoded, err := decodeBase64(field)
	switch likely := mistake.Explain("", []byte(field)); {
	case err == nil && isLogin(decoded):
		return finding.New("is encoded in base64 twice", encode)
	case isLogin(strings.Join(strings.Fields(field), "")):
		return finding.New("has spaces in its base64, as when YAML or a shell joins wrapped lines", encode)
	case isLogin(strings.NewReplacer("-", "+", "_", "/").Replace(field)):
		return finding.New("is in the URL form of base64, which the kubelet does not read", encode)
	case likely != nil:
		return finding.New(strings.TrimSpace(likely.Cause), likely.Fix)
	case strings.Contains(field, ":"):
		return finding.New("is plain text, not user:password in base64", encode)
	case err == nil:
		return finding.New("has no colon once it is decoded, so it is not user:password in base64", encode)
	}
	return finding.New("is cut short, or is not base64 at all", encode)
}

var (
	// anyName matches what stands for the user where only the token counts. OpenShift writes <token>.
	anyName = regexp.MustCompile(`^(\w+|<token>)$`)
	// accessToken matches how those of GitHub, GitLab and Docker Hub begin.
	accessToken = regexp.MustCompile(`^(ghp_|github_pat_|glpat-|gldt-|dckr_pat_)`)
)

// mistakesIn returns the likely mistakes in a login, each of which can be waived.
func mistakesIn(s scope, user, password string) []*finding.Finding {
	return slices.Concat(mistakesInUser("the user name for "+s.String(), user),
		mistakesInPassword("the password for "+s.String(), user, password))
}

func mistakesInUser(name, user string) []*finding.Finding {
	switch {
	case user == "":
		return []*finding.Finding{{
			Cause:  name + " is empty, as when a variable is not set, so the container runtime sends no login",
			Fix:    "add the name that the registry wants with that password or token",
			Waiver: mistake.Placeholder,
		}}
	case anyName.MatchString(user):
		return nil
	}
	return mistake.InToken(name, []byte(user))
}

func mistakesInPassword(name, user, password string) []*finding.Finding {
	// Google's and Yandex's registries take a whole key file. F5's takes a JWT for the user, and the word none.
	if strings.Contains(user, "json_key") || strings.HasPrefix(user, "eyJ") {
		return nil
	}
	found := mistake.InToken(name, []byte(password))
	// Many real tokens are base64 of text, so that alone tells nothing.
	if decoded, err := decodeBase64(password); err == nil &&
		(strings.HasPrefix(decoded, user+":") || accessToken.MatchString(decoded)) {
		found = append(found, &finding.Finding{
			Cause:  name + " is the base64 form of a login or a token",
			Fix:    "decode it, and store only the password",
			Waiver: "Encoding",
		})
	}
	return found
}

// conflict tells of fields that differ from the login that the kubelet takes.
func (e entry) conflict(s scope, user, password string) *finding.Finding {
	var fields []string
	if e.Username != "" && e.Username != user {
		fields = append(fields, "username")
	}
	if e.Password != "" && e.Password != password {
		fields = append(fields, "password")
	}
	if len(fields) == 0 {
		return nil
	}
	return finding.New("the auth field for "+s.String()+" disagrees with its "+strings.Join(fields, " and ")+
		", and the kubelet uses only auth", "keep the one that is right, and remove the other")
}
