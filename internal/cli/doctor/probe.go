package doctor

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
)

// probe is the outcome of creating an object in a dry run, which calls its webhooks and stores nothing.
type probe struct {
	kind schema.GroupKind
	// spec is YAML.
	spec string
	// ofOperator is set for a database's own kind, which matters only to that kind of database.
	ofOperator bool
	err        error
}

// commonProbes are just enough to pass each kind's schema, which comes before validating webhooks, and
// not to crash a webhook. It does no harm if a webhook refuses them.
var commonProbes = []probe{
	{kind: schema.GroupKind{Kind: "Secret"}},
	{kind: schema.GroupKind{Kind: "Pod"}, spec: `{containers: [{name: probe, image: probe.invalid/probe}]}`},
	{
		kind: schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"},
		spec: `{secretName: probe, dnsNames: [probe.invalid], issuerRef: {name: probe}}`,
	},
	{
		kind: schema.GroupKind{Group: "external-secrets.io", Kind: "ExternalSecret"},
		spec: `{secretStoreRef: {name: probe}, dataFrom: [{extract: {key: probe}}]}`,
	},
}

// probe tries every kind that an operator's installation or a database's start has to create.
func (g gatherer) probe(ctx context.Context) []probe {
	probes := slices.Clone(commonProbes)
	for _, p := range profile.All() {
		probes = append(probes, probe{kind: p.GroupKind(), spec: p.Probe, ofOperator: p.Operator != nil})
	}
	// A webhook that does not answer takes up to 30 seconds to fail.
	var running sync.WaitGroup
	for i, p := range probes {
		running.Go(func() { probes[i].err = g.dryRun(ctx, p) })
	}
	running.Wait()

	for _, p := range probes {
		if p.inconclusive() {
			g.unread["the webhooks for a "+p.kind.Kind] = p.err
		}
	}
	return probes
}

func (g gatherer) dryRun(ctx context.Context, p probe) error {
	mapping, err := g.cluster.RESTMapper().RESTMapping(p.kind)
	if err != nil {
		return err
	}
	var spec map[string]any
	if err := yaml.Unmarshal([]byte(p.spec), &spec); err != nil {
		return err
	}
	object := &unstructured.Unstructured{}
	if spec != nil {
		object.Object = map[string]any{"spec": spec}
	}
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	object.SetName("certlatch-doctor-" + utilrand.String(5))
	object.SetNamespace(g.name)
	if g.noNamespace {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	return g.cluster.Create(ctx, object, client.DryRunAll, client.FieldOwner("certlatch-doctor"))
}

var webhookFailure = regexp.MustCompile(`(?s)failed calling webhook "([^"]+)": (?:failed to call webhook: )?(.*)`)

// inconclusive reports whether the request ended before admission. A refusal by a webhook, a policy
// or a quota says nothing against the webhooks.
func (p probe) inconclusive() bool {
	if p.err == nil || meta.IsNoMatchError(p.err) {
		return false
	}
	message := p.err.Error()
	if webhookFailure.MatchString(message) || strings.Contains(message, "denied") {
		return false
	}
	return !apierrors.IsForbidden(p.err) || strings.Contains(message, "cannot create resource")
}

// webhookFault returns the webhook whose failure caused an error, or "", with the cause and the fix.
func webhookFault(message string) (webhook, explanation string) {
	match := webhookFailure.FindStringSubmatch(message)
	if match == nil {
		return "", ""
	}
	const hostNetwork = "host networking: give the webhook's pod hostNetwork: true, " +
		"dnsPolicy: ClusterFirstWithHostNet and a port that is free on the node"
	cause := match[2]
	fix := "check that its pod is ready and that firewalls let the control plane reach its port. " +
		"On EKS with a custom CNI the usual fix is " + hostNetwork
	switch {
	case strings.Contains(cause, "Address is not allowed"):
		fix = "the control plane has no route to pods, as on EKS with a custom CNI, so use " + hostNetwork
	case containsAny(cause, "x509:", "tls:"):
		fix = "give its registration the caBundle of the certificate that it serves, " +
			"and check that whatever injects that is running"
	case containsAny(cause, "no endpoints available", "not found"):
		fix = "get its pod running and ready or, if its operator is gone, delete its webhook configuration"
	}
	return match[1], excerpt(cause) + "; " + fix
}

// webhooks reports each webhook that failed, once.
func (e *evidence) webhooks() []report.Finding {
	present := map[schema.GroupKind]bool{}
	for _, c := range e.cases {
		if c.Database != nil {
			present[c.Database.Profile.GroupKind()] = true
		}
	}
	for _, p := range profile.All() {
		present[p.GroupKind()] = present[p.GroupKind()] || present[p.ParentKind]
	}

	var findings []report.Finding
	reported := map[string]bool{}
	for _, p := range e.probes {
		if p.err == nil {
			continue
		}
		severity := report.Error
		if p.ofOperator && len(e.cases) > 0 && !present[p.kind] {
			severity = report.Warning
		}
		if webhook, explanation := webhookFault(p.err.Error()); webhook != "" && !reported[webhook] {
			reported[webhook] = severity == report.Error
			findings = append(findings, report.New(severity, reasonWebhookUnreachable,
				"the API server cannot reach the webhook %s, so a dry run of creating a %s failed: %s",
				webhook, p.kind.Kind, explanation))
		}
	}
	return findings
}
