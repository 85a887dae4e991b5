// Package report has what the commands print: findings, and text that is safe for a terminal.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// Severity says how much a finding matters.
type Severity string

// The values of Severity.
const (
	// Error keeps a database from starting, or endangers its Secrets.
	Error Severity = "error"
	// Warning is likely to be a mistake.
	Warning Severity = "warning"
	// Note says what was assumed, or what is harmless.
	Note Severity = "note"
)

// Severities begins with the gravest.
var Severities = []Severity{Error, Warning, Note}

// Compare orders the gravest first.
func (s Severity) Compare(other Severity) int {
	return slices.Index(Severities, s) - slices.Index(Severities, other)
}

// Finding is one thing that a command has to say. It never contains a secret value.
type Finding struct {
	Severity Severity `json:"severity"`
	Reason   string   `json:"reason"`
	// Message names the object, the cause and the fix.
	Message string `json:"message"`
	// File and Line are set for a manifest.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Snippet is YAML to copy. It contains no text from the input.
	Snippet string `json:"snippet,omitempty"`
}

// New returns a finding whose message is one printable line of bounded length.
func New(severity Severity, reason, format string, args ...any) Finding {
	message := fmt.Sprintf("%.4000s", fmt.Sprintf(format, args...))
	return Finding{Severity: severity, Reason: Printable(reason), Message: Printable(message)}
}

// Errorf is New for the severity Error.
func Errorf(reason, format string, args ...any) Finding { return New(Error, reason, format, args...) }

// At returns the finding with a place in a file.
func (f Finding) At(file string, line int) Finding {
	f.File = Printable(file)
	f.Line = line
	return f
}

// String has the form that editors and CI systems know from compilers.
func (f Finding) String() string {
	text := fmt.Sprintf("%s: %s [%s]", f.Severity, f.Message, f.Reason)
	if f.File != "" {
		text = fmt.Sprintf("%s:%d: %s", f.File, f.Line, text)
	}
	return text
}

// Any reports whether a finding is at least as grave as the threshold.
func Any(findings []Finding, threshold Severity) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity.Compare(threshold) <= 0 })
}

// Count returns a number with its noun, such as "2 errors".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Printable replaces control characters, so that text from a file or a cluster cannot control the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// Table aligns rows of cells, and makes each cell Printable.
func Table(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, Printable(cell))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	return text.String()
}

// Progress returns a function that prints a line with the time since this call.
func Progress(out io.Writer) func(line string) {
	start := time.Now()
	return func(line string) {
		_, _ = fmt.Fprintf(out, "%5s  %s\n", time.Since(start).Round(time.Second), Printable(line))
	}
}

// jsonString matches a string in indented JSON, with its field's name if that is Finding.Snippet.
var jsonString = regexp.MustCompile(`(?:"snippet": )?"(?:[^"\\]|\\.)*"`)

// WriteJSON prints a command's result for a program. Every string in it is made Printable, since
// JSON leaves some control characters as they are and jq -r brings back the others. Only a snippet
// keeps its lines.
func WriteJSON[T any](out io.Writer, result T) error {
	encoded, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return err
	}
	encoded = jsonString.ReplaceAllFunc(encoded, func(match []byte) []byte {
		var text string
		if isSnippet := json.Unmarshal(match, &text) != nil; isSnippet {
			return match
		}
		printable, _ := json.Marshal(Printable(text)) // Any string can be encoded.
		return printable
	})
	_, err = out.Write(append(encoded, '\n'))
	return err
}
