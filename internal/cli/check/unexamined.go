package check

import (
	"regexp"

	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
)

const wasNotExamined = " was not examined, because "

var placeholder = regexp.MustCompile(`\$[{(]|\{\{|<[\w:/#.-]+>`)

// isLeftOpen reports whether some tool may yet fill in a manifest. Only of one that is deployed do the files tell.
func (in *Input) isLeftOpen(object *manifest.Object) bool {
	return object.Unfilled || in.targets[object].Origin != repository.Deployed && repository.Has(object, placeholder)
}

func leftOpen(what string) report.Finding {
	return notExamined(what, repository.Cause{
		Why: "some of its values are filled in later",
		Fix: "fill them in, and pipe it in: flux envsubst < FILE | certlatch check -f . -f -",
	})
}

func notExamined(what string, cause repository.Cause) report.Finding {
	return report.New(report.Note, reasonNotExamined, "%s%s%s; %s", what, wasNotExamined, cause.Why, cause.Fix)
}

// unexamined tells of the gaps, and of the files that cannot be read.
func (f *Files) unexamined() (findings []report.Finding) {
	for _, t := range f.Targets {
		for _, gap := range t.Gaps {
			if !gap.IsIncidental {
				findings = append(findings, notExamined(gap.What, gap.Cause).At(gap.File, gap.Line))
			}
		}
	}
	for _, fault := range f.Unreadable {
		findings = append(findings,
			report.Errorf(reasonUnreadableFile, "%s", fault.Cause).At(fault.File, max(fault.Line, 1)))
	}
	return findings
}

// checkUnfilled tells of a Secret whose values come only when it is applied.
func (n *namespace) checkUnfilled(secret string) (findings []report.Finding) {
	for _, s := range n.supplies[secret] {
		if s.Unfilled && s.claim == nil {
			findings = append(findings, s.locate(leftOpen("Secret "+n.name+"/"+secret)))
		}
	}
	return findings
}
