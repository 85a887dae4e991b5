// Package check judges manifests as the controller would once they are applied, and writes a
// SecretSet for a database that has none. It needs no cluster.
package check

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
)

const (
	reasonDuplicateObject = "DuplicateObject"
	reasonNotExamined     = "NotExamined"
	reasonRacesOperator   = "RacesOperator"
	reasonUnreadableFile  = "UnreadableFile"
)

// Check judges each cluster that the files are for. An error means that one is beyond a limit.
func (f *Files) Check(now time.Time) (*Result, error) {
	result := &Result{Findings: append([]report.Finding{}, f.unexamined()...)}
	for _, cluster := range f.Clusters {
		in, err := f.input(cluster)
		if err != nil {
			return nil, err
		}
		in.check(now, result)
	}
	slices.SortFunc(result.Findings, func(a, b report.Finding) int {
		byPlace := cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
		return cmp.Or(a.Severity.Compare(b.Severity), byPlace, cmp.Compare(a.Message, b.Message))
	})
	result.Findings = slices.Compact(result.Findings)
	result.Verdict = verdictOn(result.Findings)
	return result, nil
}

// check adds what concerns the judged targets to a result.
func (in *Input) check(now time.Time, result *Result) {
	// Each set must know what the others write, before any can conclude that nobody writes a Secret.
	names, subjects := slices.Sorted(maps.Keys(in.namespaces)), map[string][]*subject{}
	for _, name := range names {
		subjects[name] = in.namespaces[name].subjects(false)
		for _, it := range subjects[name] {
			it.decide(now)
			in.noteProvisions(it)
		}
	}

	judgedFiles := map[string]repository.Origin{}
	for object, t := range in.targets {
		if in.judged.Has(t) {
			judgedFiles[report.Printable(object.File)] = t.Origin
		}
	}
	// A stray file is no reason to judge again what is deployed.
	isOld := func(f report.Finding, of repository.Origin) bool {
		origin, isJudged := judgedFiles[f.File]
		return !isJudged || of == repository.Deployed && origin > of
	}
	for _, name := range names {
		for _, it := range subjects[name] {
			findings := in.checkSubject(it)
			if !in.isJudged(it.set) && !in.isJudged(it.database) {
				// It has been judged with other neighbours, and only what is wrong with these is new.
				origin := in.targets[cmp.Or(it.database, it.set)].Origin
				findings = slices.DeleteFunc(findings, func(f report.Finding) bool { return isOld(f, origin) })
			}
			result.Findings = append(result.Findings, findings...)
			if in.isJudged(it.set) {
				result.Sets++
			}
			if in.isJudged(it.database) && (it.Fault == nil || it.Fault.Reason != v1alpha1.ReasonDuplicateDatabase) {
				result.Databases++
			}
		}
		for _, f := range in.namespaces[name].checkClientConfigs(subjects[name]) {
			if _, isJudged := judgedFiles[f.File]; isJudged {
				result.Findings = append(result.Findings, f)
			}
		}
	}
	for _, workload := range in.workloads {
		if in.isJudged(workload) {
			result.Findings = append(result.Findings, in.checkWorkload(workload)...)
		}
	}
	for _, resource := range in.resources {
		if in.isJudged(resource) {
			result.Findings = append(result.Findings, in.checkReferences(resource)...)
		}
	}
	result.Findings = append(result.Findings, in.findings...)
}

func (in *Input) checkSubject(it *subject) []report.Finding {
	findings := slices.Concat(it.findings(), in.unknownContexts(it), in.checkOrder(it), in.checkTemplates(it))
	for _, request := range share.Requests(it.Set) {
		findings = append(findings, in.checkRequest(it, request)...)
	}
	for i, f := range findings {
		if f.Severity != report.Note && in.files.shared.Has(f.File) {
			findings[i].Message += report.Printable(" (in " + in.targets[cmp.Or(it.database, it.set)].Name + ")")
		}
	}
	return findings
}
