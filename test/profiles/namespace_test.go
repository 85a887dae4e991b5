package profiles

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega/types"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// namespace is one test's own.
type namespace struct{ Namespace }

func gated(t *testing.T) namespace { return namespace{NewGatedNamespace(t, kube)} }

func ungated(t *testing.T) namespace { return namespace{NewNamespace(t, kube)} }

// setFor returns a set that is named like its database.
func setFor(kind, name, rest string) string {
	return SetManifest(name, fmt.Sprintf("database: {kind: %s, name: %s}", kind, name), rest)
}

// workloads returns the pod template of every StatefulSet and Job.
func (ns namespace) workloads() (templates []corev1.PodTemplateSpec) {
	for _, item := range ns.StatefulSets() {
		templates = append(templates, item.Spec.Template)
	}
	var jobs batchv1.JobList
	ns.List(&jobs)
	for _, item := range jobs.Items {
		templates = append(templates, item.Spec.Template)
	}
	return templates
}

func refusedAs(text string) func(cluster.Request) bool {
	return func(w cluster.Request) bool {
		return w.Response.Code == http.StatusForbidden && strings.Contains(w.Response.Message, text)
	}
}

// created is also true of an apply that creates.
func created(w cluster.Request) bool { return w.Landed() && w.Response.Code == http.StatusCreated }

func (ns namespace) expectQuiet() []string {
	return ns.AwaitQuiet(5, 500*time.Millisecond, 30*time.Second)
}

func beHeld(reason string, texts ...string) types.GomegaMatcher {
	return HaveCondition("Released", "False", reason, texts...)
}
