package doctor

import (
	"context"
	"regexp"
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
	kind string
	// ofOperator is set for a database's own kind, which matters only to that kind of database.
	ofOperator bool
	err        error
}

const (
	podSpec     = `{containers: [{name: probe, image: probe.invalid/probe}]}`
	podTemplate = `{metadata: {labels: {probe: probe}}, spec: ` + podSpec + `}`
)

// samples are just enough to pass each kind's schema, which comes before validating webhooks, and
// not to crash a webhook. It does no harm if a webhook refuses them.
var samples = map[string]string{
	"PerconaServerMongoDB": `spec: {image: probe.invalid/probe}`,
	"ScyllaCluster":        `spec: {version: 1.0.0, datacenter: {name: probe, racks: []}}`,
	"CassandraDatacenter": `spec: {clusterName: probe, serverType: cassandra, serverVersion: 4.1.0,
		size: 1, storageConfig: {}}`,
	"K8ssandraCluster": `spec: {cassandra: {serverVersion: 4.1.0}}`,
	"Cluster":          `spec: {instances: 1}`,
	"StatefulSet":      `spec: {selector: {matchLabels: {probe: probe}}, template: ` + podTemplate + `}`,
	"Certificate":      `spec: {secretName: probe, dnsNames: [probe.invalid], issuerRef: {name: probe}}`,
	"ExternalSecret":   `spec: {secretStoreRef: {name: probe}, dataFrom: [{extract: {key: probe}}]}`,
	"Pod":              `spec: ` + podSpec,
}

// probe tries every kind that an operator's installation or a database's start has to create.
func (g gatherer) probe(ctx context.Context) []probe {
	kinds := []schema.GroupKind{
		{Kind: "Secret"}, {Kind: "Pod"},
		{Group: "cert-manager.io", Kind: "Certificate"}, {Group: "external-secrets.io", Kind: "ExternalSecret"},
	}
	probes := make([]probe, len(kinds))
	for _, p := range profile.All() {
		kinds = append(kinds, p.GroupKind())
		probes = append(probes, probe{ofOperator: p.Operator != nil})
	}
	// A webhook that does not answer takes up to 30 seconds to fail.
	var running sync.WaitGroup
	for i, kind := range kinds {
		probes[i].kind = kind.Kind
		running.Go(func() { probes[i].err = g.dryRun(ctx, kind) })
	}
	running.Wait()

	for _, p := range probes {
		if p.inconclusive() {
			g.unread["the webhooks for a "+p.kind] = p.err
		}
	}
	return probes
}

func (g gatherer) dryRun(ctx context.Context, kind schema.GroupKind) error {
	mapping, err := g.cluster.RESTMapper().RESTMapping(kind)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(samples[kind.Kind]), &object.Object); err != nil {
		return err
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
	present := map[string]bool{}
	for _, c := range e.cases {
		if c.Database != nil {
			present[c.Database.Profile.Kind] = true
		}
	}
	// A K8ssandraCluster is made of these.
	present["CassandraDatacenter"] = present["CassandraDatacenter"] || present["K8ssandraCluster"]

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
				webhook, p.kind, explanation))
		}
	}
	return findings
}
