package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	errNotJSON = errors.New("this is not JSON; check the commas, quotes and brackets here, and remove any comments")

	yamlError    = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAlias = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced`)
)

// mistakes are the usual causes that the parser's message does not reveal.
var mistakes = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(`{{`), "if the file is a template, render it first"},
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`\x{a0}`), "replace the no-break space with a plain one"},
	{regexp.MustCompile(`(?m)^\s*//`), "remove the // comment, which neither YAML nor JSON has"},
}

// syntaxError explains an error of the YAML parser. Its messages are fixed text, except for the name
// of an unknown alias, which is often a password that begins with an asterisk.
func (d *document) syntaxError(err error, fixes corrections) *Error {
	message := fmt.Sprint(err)
	if alias := unknownAlias.FindStringSubmatch(message); alias != nil {
		line := lineAt(d.text, bytes.Index(d.text, []byte("*"+alias[1])))
		return d.errorf(line, "an alias refers to no anchor; put a value that begins with * in quotes")
	}
	line, cause := 1, "it cannot be parsed"
	if match := yamlError.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		line = fixes.line(line)
		cause = match[2]
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		return d.beyondLimit(line, "%v", errDeep)
	}
	// Text that is JSON up to its first key is meant to be JSON, whose parser finds the place better.
	notJSON, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(d.text, new(json.RawMessage)))
	if notJSON != nil && bytes.Contains(d.text[:max(notJSON.Offset-1, 0)], []byte(`":`)) {
		return d.errorf(lineAt(d.text, int(notJSON.Offset)-1), "%v", errNotJSON)
	}

	// The parser may blame a line shortly before the mistake, or after it.
	lines := bytes.SplitN(d.text, []byte("\n"), line+2)
	near := bytes.Join(lines[min(max(line-3, 0), len(lines)):min(line+1, len(lines))], []byte("\n"))
	for _, mistake := range mistakes {
		if mistake.pattern.Match(near) {
			return d.errorf(line, "this is not YAML: %s; %s", cause, mistake.fix)
		}
	}
	return d.errorf(line, "this is not YAML: %s; check the indentation and the quotes from here on", cause)
}
