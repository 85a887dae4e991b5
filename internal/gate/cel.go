package gate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/profile"
)

// These functions write CEL. An error in CEL refuses the request, so every optional field is guarded.
// What goes in from a profile is names, which its schema keeps free of quotes, or else passes through quote.

const (
	dataChanges    = "object.?data.orValue({}) != oldObject.?data.orValue({})"
	objectName     = "object.metadata.?name.orValue('')"
	ownerRefs      = "object.metadata.?ownerReferences.orValue([])"
	managedFields  = "object.metadata.?managedFields.orValue([])"
	requestManager = "dyn(request.options).?fieldManager.orValue('')"
)

func annotationOf(object, key string) string {
	return fmt.Sprintf("%s.metadata.?annotations[?'%s'].orValue('')", object, key)
}

func annotation(key string) string { return annotationOf("namespaceObject", key) }

func label(key string) string { return fmt.Sprintf("object.metadata.?labels[?'%s'].orValue('')", key) }

// padded is an annotation of the Namespace with a comma at each end, so that any entry has one on both sides.
func padded(key string) string { return "(',' + " + annotation(key) + " + ',')" }

// includes searches a long text. CEL charges for contains by the product of the two lengths, which
// in a full namespace would exceed its budget, and a loop over the entries is slow.
func includes(text, part string) string { return fmt.Sprintf("size(%s.split(%s, 2)) > 1", text, part) }

// quote returns a CEL string for any text. It has no <, which would begin a placeholder of the chart.
func quote(text string) string {
	escaped := strconv.QuoteToASCII(text)
	return "'" + strings.NewReplacer("'", `\'`, "<", `\x3c`).Replace(escaped[1:len(escaped)-1]) + "'"
}

func literal(list []string) string {
	quoted := make([]string, len(list))
	for i, text := range list {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// anyOf joins tests, of which there may be none.
func anyOf(tests []string, or string) string { return cmp.Or(strings.Join(tests, or), "false") }

func keyChanges(key string) string {
	return fmt.Sprintf("object.?data[?%s] != oldObject.?data[?%[1]s]", key)
}

// anyPattern applies a test to each pattern, with the CEL variable db for the database's name.
func anyPattern(test string, patterns []string) string {
	tests := make([]string, len(patterns))
	for i, pattern := range patterns {
		text := "'" + strings.ReplaceAll(pattern, profile.NamePlaceholder, "' + db + '") + "'"
		tests[i] = fmt.Sprintf(test, strings.TrimPrefix(text, "'' + "))
	}
	return anyOf(tests, " || ")
}

// let gives a value a name within a test. A variable of the policy would do the same, but the API server
// prepares each of those for every request that it matches.
func let(name, value, test string) string { return fmt.Sprintf("[%s].all(%s,\n%s)", value, name, test) }

// expressions writes the CEL that is particular to one profile.
type expressions struct{ *profile.Profile }
