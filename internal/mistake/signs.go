package mistake

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"regexp"
	"unicode"
	"unicode/utf8"
)

const (
	// searched is how much of a value the patterns see. No password is so long.
	searched = 8 << 10

	decrypt = "have it decrypted before it is applied"
	render  = "run the step that fills it in, and check that its variable is set"
	supply  = "store the real value"

	// ordinary is what most passwords are made of. Were any character allowed between quotes, one
	// random password in 4,000 would seem to be quoted.
	ordinary = `[\w!@#$%^&*+=./ -]+`
	variable = `[A-Z][A-Z0-9_]{3,}`
	secrets  = `(pass(word|wd)?|pwd|secret|token|key|user(name)?|cert(ificate)?)`
)

var ciphertextSigns = []sign{
	{anyValue, begins(`ENC\[AES256_GCM,data:`),
		"is still encrypted by SOPS", decrypt + " (spec.decryption on a Flux Kustomization)"},
	{token, has(`ENC\[AES256_GCM,data:`), "is a file that is still encrypted by SOPS", decrypt},
	{anyValue, begins(`(!vault \|\s+)?\$ANSIBLE_VAULT;`), "is still encrypted by Ansible Vault", decrypt},
	{anyValue, begins(`\x00GITCRYPT\x00`),
		"is still encrypted by git-crypt", "unlock the repository before the Secret is made"},
	{token, begins(`age-encryption\.org/v1|-----BEGIN AGE ENCRYPTED FILE`), "is still encrypted by age", decrypt},
	{token, begins(`-----BEGIN PGP MESSAGE`), "is still encrypted by PGP", decrypt},
	{token, is(`vault:v\d+:[A-Za-z0-9+/=]+`), "is still encrypted by Vault's transit engine", decrypt},
	{token, isSealed, "is still encrypted by Sealed Secrets",
		"put it under encryptedData in a SealedSecret, and let its controller make the Secret"},
}

var placeholderSigns = []sign{
	{anyValue, is(`<no value>|<nil>|%!\w\(<nil>\)`),
		"is what a template prints for a value that is not set", "set the value, or correct its name in the template"},
	{anyValue, is(`<path:[^>#]+#[^>]+>`),
		"is a placeholder that the Argo CD Vault Plugin did not replace", "have the plugin render this Application"},
	{anyValue, is(`\$\{[A-Za-z_]\w*(:?[-=?][\w .-]*)?\}`),
		"is a variable that was not substituted", render + " (envsubst, or postBuild in Flux)"},
	{anyValue, is(`\{\{-? *\.Values\.[^{}]+\}\}`), "is a Helm expression that was not rendered",
		"move it from the chart's values or files to its templates, or pass it through tpl"},
	{token, begins(`(\{\{ *)?op://`),
		"is a 1Password reference", "resolve it (op inject), or sync the item with an operator"},
	{token, begins(`vault:[\w./-]+#\w|ref\+[a-z0-9]+://|arn:aws[a-z-]*:(secretsmanager|ssm):|\{\{resolve:|` +
		`@Microsoft\.KeyVault\(|https://[\w-]+\.vault\.azure\.net/|projects/[\w-]+/secrets/`),
		"is a reference to a secret store, and not the value there",
		"have it resolved, for instance by an ExternalSecret"},
	{token, has(`\{\{-? *[.$]?[A-Za-z_][\w.]+( [^{}]*)?\}\}|<%= .+ %>`),
		"has a template expression that was not rendered", render},
	{token, is(`\$\([A-Za-z_]\w+( .+)?\)|` + "`[a-z]+ .+`"),
		"is a command or a variable that no shell expanded", "run the command first, and keep it out of single quotes"},
	{token, is(`\$(env:)?` + variable + `|%` + variable + `%|__` + variable + `__|#\{\w+\}#?|\(\([\w.-]+\)\)|` +
		`[\w.-]*\$\{` + variable + `\}[\w.-]*`),
		"has a variable that was not substituted", render},
	{token, is(`(?i:null|nil|none|undefined)`), "is what a script prints for a field that is not there",
		"correct the name of the field in the lookup (jq -e fails on one)"},
	{token, is(`\[object Object\]|System\.(Security\.SecureString|Object\[\]|Byte\[\])|map\[\w+:.*\]`),
		"is how a program prints an object", "pick the field that holds the value"},
	{token, is(`\*{3,}|\+{8,}|•{3,}|(?i:x{4,}|[<\[(*]*(redacted|masked|hidden|sensitive( value)?)[>\])*]*)`),
		"is the mark that a log or a console shows in place of a secret", supply},
	{token, is(`(?i:(please[ _-]?)?(change|replace)[ _-]?(me|this)([ _-]?please)?!?|todo|fixme|tbd|placeholder|` +
		`\.\.\.|(your|insert|enter)[ _-][a-z _-]*` + secrets + `([ _-]here)?|` + secrets + `[ _-](goes[ _-])?here|` +
		`<[a-z0-9 _-]*` + secrets + `[a-z _-]*>)`),
		"is a stand-in from an example", supply},
	{token, is(`@?((file://|/(etc|home|mnt|opt|root|run|tmp|var|Users)/)[\w./-]+|(~|\.\.?)/[a-z0-9_./-]+|` +
		`[A-Z]:\\\w+\\[\w .\\-]+|[\w./-]+\.(pem|crt|cer|key|txt))`),
		"is the path of a file, and not its content", "load the file (--from-file instead of --from-literal)"},
	{token, begins(`version https://git-lfs\.github\.com/`),
		"is a Git LFS pointer", "fetch the file (git lfs pull), or keep it out of LFS"},
	{token, begins(`(?i:<!doctype html|<html[ >])`),
		"is a web page, as a failed download leaves", "download it again (curl --fail)"},
}

var wrappingSigns = []sign{
	{token, isJSON, "is a JSON document, as a secret store returns it",
		"pick the field that holds the value (remoteRef.property on an ExternalSecret, or jq -r)"},
	{token, begins(`(export )?(?i:([a-z0-9]+[_.-])*` + secrets + `)(=[^=\s]|: \S)`),
		"begins with a name, like a line of an env or YAML file",
		"store only what follows the name, or load the file with --from-env-file"},
	{token, is(`"` + ordinary + `"|'` + ordinary + `'`),
		"is wrapped in quotes, as an env file, cmd.exe or jq without -r leaves them", "store it without them"},
	{token, is(`[“”„‘’].+[“”‘’]`),
		"is wrapped in typographic quotes, as a document or a chat leaves them", "store it without them"},
	{token, is(`b'` + ordinary + `'`), "is how Python prints bytes", "decode it before it is written"},
	{token, begins(`-ne? `), "begins with an option of echo, which some shells print", "write it with printf %s"},
	{token, is(`[\w+/=-]{6,}(\\r)?\\n`), `ends in the characters \n`, "store it without them"},
}

var encodingSigns = []sign{
	{token, isUTF16, "is UTF-16, as Windows PowerShell's > writes it", "save it as UTF-8 with no byte order mark"},
	{line, func(value []byte) bool { return !utf8.Valid(value) },
		"is not UTF-8 text, as when a plain value is put under data and so is decoded as base64",
		"put it under stringData, or encode it"},
	{line, has(`\x{FFFD}|^ï»¿`),
		"has been garbled by a change of character set", "write it again from the original, as UTF-8"},
	{line, hasInvisible, "has an invisible or control character, as a web page or a terminal leaves them",
		"type it again, or copy it from plain text"},
	{text, isTextInBase64, "is the base64 form of other text, so it was probably encoded twice",
		"encode it once under data, or not at all under stringData"},
}

var whitespaceSigns = []sign{
	{line, func(value []byte) bool { return len(trim(value)) < len(value) },
		"begins or ends with white space or a byte order mark, as echo and editors leave them",
		"write the value without it (printf %s instead of echo)"},
	{line, has(`[\r\n]`), "has a line break within it, as base64 and openssl rand put in long output",
		"write it on one line (tr -d '\\n')"},
}

func trim(value []byte) []byte {
	return bytes.TrimFunc(value, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
}

func has(pattern string) func([]byte) bool {
	compiled := regexp.MustCompile(pattern)
	return func(value []byte) bool { return compiled.Match(trim(value[:min(len(value), searched)])) }
}

func begins(pattern string) func([]byte) bool { return has(`^(?:` + pattern + `)`) }

func is(pattern string) func([]byte) bool { return has(`^(?:` + pattern + `)$`) }

func isJSON(value []byte) bool {
	value = trim(value)
	return (bytes.HasPrefix(value, []byte("{")) || bytes.HasPrefix(value, []byte("["))) && json.Valid(value)
}

func isUTF16(value []byte) bool {
	marked := bytes.HasPrefix(value, []byte{0xFF, 0xFE}) || bytes.HasPrefix(value, []byte{0xFE, 0xFF})
	return marked && bytes.Count(value, []byte{0}) > len(value)/4
}

func hasInvisible(value []byte) bool {
	return bytes.ContainsFunc(trim(value), func(r rune) bool {
		return !unicode.IsPrint(r) && r != '\t' && r != '\r' && r != '\n'
	})
}

// isSealed looks for the length of a 4096-bit RSA block, the block, and a tag.
func isSealed(value []byte) bool {
	if decoded, err := base64.StdEncoding.AppendDecode(nil, trim(value)); err == nil {
		value = decoded
	}
	return len(value) > 2+512+16 && bytes.HasPrefix(value, []byte{2, 0})
}

var (
	isWord      = is(`[\w-]+`)
	isPrintable = is(`[ -~]+`)
)

// isTextInBase64 reports whether the value decodes to text that is unlikely to come from random bytes.
func isTextInBase64(value []byte) bool {
	value = trim(value)
	decoded, err := base64.StdEncoding.Strict().AppendDecode(nil, value)
	if err != nil || !isPrintable(decoded) {
		return false
	}
	alphabet := 95.0
	if isWord(decoded) {
		alphabet = 64
	}
	tolerated := 1e-6
	// Few random passwords are both short and padded.
	if bytes.HasSuffix(value, []byte("=")) {
		tolerated = 2e-5
	}
	return math.Pow(alphabet/256, float64(len(trim(decoded)))) < tolerated
}
