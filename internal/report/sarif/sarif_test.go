package sarif

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/testing/must"
)

func written(findings ...report.Finding) run {
	var out bytes.Buffer
	var decoded log
	must.Do(Write(&out, findings, "v1.0.0"))
	must.Do(json.Unmarshal(out.Bytes(), &decoded))
	return decoded.Runs[0]
}

func TestAURIIsThePathThatGitKnows(t *testing.T) {
	top := must.Get(filepath.EvalSymlinks(t.TempDir()))
	for _, file := range []string{
		"repo/.git/HEAD", "repo/apps/db.yaml", "repo/apps/a b#1?%ü.yaml", "repo/c:d.yaml", "repo/apps/module/.git", "repo/apps/module/db.yaml",
		"worktree/.git", "worktree/apps/db.yaml", "plain/apps/db.yaml", "loose file.yaml",
	} {
		must.Do(os.MkdirAll(filepath.Dir(filepath.Join(top, file)), 0o700))
		must.Do(os.WriteFile(filepath.Join(top, file), nil, 0o600))
	}
	must.Do(os.Symlink("apps", filepath.Join(top, "repo/link")))
	must.Do(os.Symlink("repo", filepath.Join(top, "shortcut")))

	for _, c := range []struct{ dir, file, want string }{
		{"repo", "./apps/db.yaml", "apps/db.yaml"},
		{"repo/apps", "db.yaml", "apps/db.yaml"},
		{"repo/apps", "../c:d.yaml", "c%3Ad.yaml"},
		{"repo", top + "/repo/apps/a b#1?%ü.yaml", "apps/a%20b%231%3F%25%C3%BC.yaml"},
		{"repo", "link/db.yaml", "apps/db.yaml"},
		{"shortcut", "apps/db.yaml", "apps/db.yaml"},
		{"repo", "apps/module/db.yaml", "apps/module/db.yaml"},
		{".", "worktree/apps/db.yaml", "apps/db.yaml"},
		{"plain", "apps/db.yaml", "apps/db.yaml"},
		{"repo", "../loose file.yaml", "file://" + top + "/loose%20file.yaml"},
		{"repo/apps", "<stdin>", "%3Cstdin%3E"},
		{"repo", "", "."},
	} {
		t.Chdir(filepath.Join(top, c.dir))
		NewWithT(t).Expect(written(report.Errorf("InvalidSecret", "wrong").At(c.file, 0)).Results[0].Locations).
			To(HaveExactElements(newLocation(c.want, 1)), "%s in %s", c.file, c.dir)
	}
}

func TestAFingerprintFollowsItsFinding(t *testing.T) {
	of := func(findings ...report.Finding) (all []string) {
		for _, r := range written(findings...).Results {
			all = append(all, r.PartialFingerprints.PrimaryLocationLineHash)
		}
		return all
	}
	g := NewWithT(t)
	first := report.Errorf("InvalidSecret", "Secret a/b1 (racks[0], db.yaml:4) at 2030-01-01T10:00:00Z").At("x.yaml", 3)
	moved := report.Errorf("InvalidSecret", "Secret a/b1 (racks[2], db.yaml:40) at 2030-01-02T11:00:00Z").At("./x.yaml", 9)
	other := report.Errorf("InvalidSecret", "Secret a/b2 (racks[0], db.yaml:4) at 2030-01-01T10:00:00Z").At("x.yaml", 3)
	g.Expect(of(other, moved)[1]).To(Equal(of(first)[0]))
	g.Expect(slices.Compact(slices.Sorted(slices.Values(of(first, moved, other, first.At("y.yaml", 3)))))).To(HaveLen(4))
}

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"racks[0] lacks it; set waive: [{check: Length}]": "racks[0] lacks it; set waive: [{check: Length}]",
		`the image "[fix](https://evil.example)"`:         `the image "\[fix\](https://evil.example)"`,
		`\[fix\](1)`:           `\\\[fix\\\](1)`,
		"{0} and {{ .value }}": "{{0}} and {{{{ .value }}}}",
	} {
		NewWithT(t).Expect(written(report.Errorf("InvalidSecret", "%s", text)).Results[0].Message.Text).To(Equal(want))
	}
}

func TestEveryResultHasItsRule(t *testing.T) {
	only := written(report.New(report.Note, "Unheard", "new"), report.New(report.Warning, "NotShared", "known"), report.Errorf("Unheard", "again"))
	g := NewWithT(t)
	g.Expect(only.Results).To(HaveExactElements(HaveField("Level", report.Note), HaveField("Level", report.Warning), HaveField("Level", report.Error)))
	g.Expect(only.Tool.Driver.Rules).To(HaveLen(len(knownRules()) + 1))
	for _, r := range only.Results {
		g.Expect(only.Tool.Driver.Rules[r.RuleIndex].ID).To(Equal(r.RuleID))
	}
}

func TestEveryDocumentedReasonIsDescribed(t *testing.T) {
	page := must.Get(os.ReadFile("../../../docs/guides/check.md"))
	rows := regexp.MustCompile("(?m)^\\| `([A-Z]\\w+)`[^|]*\\| (error|warning|note)").FindAllSubmatch(page, -1)
	NewWithT(t).Expect(rows).NotTo(BeEmpty())
	for _, row := range rows {
		NewWithT(t).Expect(knownRules()).To(ContainElement(HaveField("ID", string(row[1]))))
	}
}

func TestTheGravestFindingsFitWhatGitHubTakes(t *testing.T) {
	findings := slices.Repeat([]report.Finding{report.Errorf("InvalidSecret", "wrong")}, maxResults)
	results := written(append(findings, report.New(report.Note, "NoSecretSet", "mild"))...).Results
	NewWithT(t).Expect(len(results)).To(Equal(maxResults))
	NewWithT(t).Expect(results[maxResults-1].Level).To(Equal(report.Error))
}
