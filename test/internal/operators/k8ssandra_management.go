package operators

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var cassandraTask = schema.GroupVersionKind{Group: "control.k8ssandra.io", Version: "v1alpha1", Kind: "CassandraTask"}

// managementAddress starts a mock of Cassandra's management API on loopback, which lasts as long as the tests. It has
// no TLS and no memory, so the real K8ssandra operator creates the keyspaces anew on each pass.
var managementAddress = sync.OnceValue(func() netip.AddrPort {
	mux := http.NewServeMux()
	for route, answer := range map[string]string{
		"GET /api/v1/ops/node/schema/versions": `{"only": ["127.0.0.1"]}`,
		"GET /api/v0/ops/keyspace":             "[]",
		"POST /api/v0/ops/keyspace/create":     "OK",
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
	}
	return netip.MustParseAddrPort(httptest.NewServer(mux).Listener.Addr().String())
})

// playManagementAPI gives the real K8ssandra operator what it waits for before it goes past a datacenter of its own: a
// ready pod that answers, a finished rebuild, and a status that is up to date.
func playManagementAPI(ctx context.Context, c client.Client, dc *unstructured.Unstructured) error {
	if err := c.Get(ctx, client.ObjectKeyFromObject(dc), dc); err != nil || dc.GetLabels()[clusterNameLabel] == "" {
		return err
	}
	address := managementAddress()
	clusterName, _, _ := unstructured.NestedString(dc.Object, "spec", "clusterName")
	labels := map[string]string{"cassandra.datastax.com/cluster": clusterName, datacenterLabel: dc.GetName()}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: dc.GetNamespace(), Name: dc.GetName() + "-management", Labels: labels},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "cassandra", Image: DatabaseImage,
			Ports: []corev1.ContainerPort{{Name: "mgmt-api-http", ContainerPort: int32(address.Port())}},
		}}},
	}
	if err := ensure(ctx, c, pod); err != nil {
		return err
	}
	pod.Status.PodIP = address.Addr().String()
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "cassandra", Ready: true}}
	if err := errors.Join(c.Status().Update(ctx, pod), finishRebuild(ctx, c, dc)); err != nil {
		return err
	}
	return setStatus(ctx, c, dc, fields{"cassandraOperatorProgress": "Ready", "observedGeneration": dc.GetGeneration()})
}

// finishRebuild writes, as done, the task that the operator asks for in every datacenter but the first.
func finishRebuild(ctx context.Context, c client.Client, dc *unstructured.Unstructured) error {
	task := object(cassandraTask, dc.GetNamespace(), dc.GetName()+"-rebuild")
	task.SetLabels(map[string]string{"k8ssandra.io/rebuild-nodes": "1"})
	if err := ensure(ctx, c, task); err != nil {
		return err
	}
	return setStatus(ctx, c, task, fields{"succeeded": 1})
}
