package doctor

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/report"
)

type clientConfig struct {
	review.ClientConfig
	secret *corev1.Secret
	// read is false if the Secret could not be looked for.
	read bool
}

// readClientConfigs looks everywhere for a K8ssandraCluster's sake, since they are in its
// operator's namespace and one that is broken stops the operator.
func (g gatherer) readClientConfigs(ctx context.Context) {
	namespace := g.name
	hasContexts := func(c review.Case) bool { return c.Database != nil && len(c.Database.Contexts) > 0 }
	if slices.ContainsFunc(g.cases, hasContexts) {
		namespace = metav1.NamespaceAll
	}
	resources, err := g.listKind(ctx, review.ClientConfigKind, namespace)
	if g.note(theClientConfigs, err); apierrors.IsForbidden(err) {
		resources, _ = g.listKind(ctx, review.ClientConfigKind, g.name)
	}
	for i := range resources {
		config := clientConfig{ClientConfig: review.ReadClientConfig(resources[i]), read: true}
		if secret := (&corev1.Secret{}); config.Secret != "" {
			err := g.cluster.Get(ctx, client.ObjectKey{Namespace: config.Namespace, Name: config.Secret}, secret)
			if g.note("the Secrets of ClientConfigs", err) {
				config.secret = secret
			}
			config.read = client.IgnoreNotFound(err) == nil
		}
		g.clientConfigs = append(g.clientConfigs, config)
	}
}

func (e *evidence) checkClientConfigs() []report.Finding {
	var findings []report.Finding
	for _, config := range e.clientConfigs {
		if config.read && !slices.ContainsFunc(e.cases, config.CoveredBy) {
			findings = append(findings, config.Check(config.secret)...)
		}
	}
	return findings
}
