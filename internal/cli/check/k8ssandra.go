package check

import (
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/report"
)

func (in *Input) addClientConfig(object *manifest.Object) {
	ns := in.of(object)
	ns.clientConfigs = append(ns.clientConfigs, object)
	in.addResource(object)
	in.contexts.Insert(review.ReadClientConfig(object.Unstructured).Context)
}

func (n *namespace) checkClientConfigs(subjects []*subject) []report.Finding {
	var findings []report.Finding
	for _, object := range n.clientConfigs {
		config := review.ReadClientConfig(object.Unstructured)
		at, line := object, object.Line("spec.kubeConfigSecret")
		switch supplies := n.supplies[config.Secret]; {
		case slices.ContainsFunc(subjects, func(it *subject) bool { return config.CoveredBy(it.Case) }):
			continue
		case config.Secret == "":
		case len(supplies) == 0:
			findings = append(findings, report.New(report.Note, v1alpha1.ReasonWaitingForSecret,
				"Secret %s/%s of ClientConfig %s is not among the files, so it is not checked",
				n.name, config.Secret, config.Name).At(at.File, line))
			continue
		case n.Secrets[config.Secret] == nil:
			findings = append(findings, n.checkSupplies(config.Secret)...)
			continue
		default:
			at, line = supplies[0].Object, supplies[0].Line("")
		}
		for _, f := range config.Check(n.Secrets[config.Secret]) {
			findings = append(findings, f.At(at.File, line))
		}
	}
	return findings
}

func (in *Input) unknownContexts(it *subject) []report.Finding {
	if it.database == nil {
		return nil
	}
	var findings []report.Finding
	for _, context := range it.Database.Contexts {
		if !in.contexts.Has(context) {
			findings = append(findings, report.New(report.Note, review.ReasonInvalidClientConfig,
				"%s uses the context %s, which no ClientConfig among the files has; the operator's namespace needs one",
				it.Database, context,
			).At(it.database.File, it.database.LineOf(context, "spec.cassandra.datacenters")))
		}
	}
	return findings
}
