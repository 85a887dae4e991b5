package report_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/report"
)

func TestJSONHasNoControlCharacterButTheLinesOfASnippet(t *testing.T) {
	g := NewWithT(t)
	var out strings.Builder
	g.Expect(report.WriteJSON(&out, []report.Finding{
		{Reason: "snippet", Message: "a\x1b[2J\u009b2J\u202e\x7f\r\n\"é\" \\n", Snippet: "a:\n  b: \"c\"\n"},
		{Message: `"snippet": `, File: "\n"},
	})).To(Succeed())
	g.Expect(out.String()).To(MatchJSON(`[
		{"severity": "", "reason": "snippet", "message": "a�[2J�2J����\"é\" \\n", "snippet": "a:\n  b: \"c\"\n"},
		{"severity": "", "reason": "", "message": "\"snippet\": ", "file": "�"}]`))
}
