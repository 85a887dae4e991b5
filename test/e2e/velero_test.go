package e2e

import (
	"encoding/json"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// part is a group of objects that a restore brings back together.
type part string

const (
	theVolumes   part = "volumes"
	theStore     part = "store"
	theSecrets   part = "Secrets"
	theWorkloads part = "workloads"
	theDatabase  part = "database"
	theSet       part = "set"
)

// veleroOrder is the order in which Velero restores.
var veleroOrder = []part{theVolumes, theStore, theSecrets, theWorkloads, theDatabase, theSet}

// kindsOfParts begins with those whose controllers would make the others again.
var kindsOfParts = []struct {
	part
	schema.GroupVersionKind
}{
	{theSet, v1alpha1.GroupVersion.WithKind("SecretSet")},
	{theDatabase, percona.Database("", "").GroupVersionKind()},
	{theWorkloads, appsv1.SchemeGroupVersion.WithKind("StatefulSet")},
	{theVolumes, corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")},
	{theSecrets, corev1.SchemeGroupVersion.WithKind("Secret")},
}

// velero stands in for a backup by Velero 1.18, and its restore.
type velero struct {
	ns          namespace
	annotations map[string]string
	objects     map[part][]unstructured.Unstructured
}

func (ns namespace) list(kind schema.GroupVersionKind) []unstructured.Unstructured {
	GinkgoHelper()
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	ns.List(list)
	return list.Items
}

func (ns namespace) backUp() velero {
	GinkgoHelper()
	v := velero{ns, ns.Annotations(), map[part][]unstructured.Unstructured{}}
	for _, kind := range kindsOfParts {
		for _, object := range ns.list(kind.GroupVersionKind) {
			group := kind.part
			if object.GetName() == ordersStore {
				group = theStore
			}
			v.objects[group] = append(v.objects[group], object)
		}
	}
	return v
}

// awaitSetsSeen returns once the controller has heard of every change to a set so far, and so will
// not restore anything for one that is deleted. It hears of them in order.
func (ns namespace) awaitSetsSeen() {
	GinkgoHelper()
	ns.ApplySet("last", "secrets: [{name: never-written, role: opaque}]")
	ns.EventuallySet("last").Should(waitBecause("WaitingForSecret"))
	ns.deleteSet("last")
}

// wipe leaves the namespace as a new cluster would have it. Deleting it would take many seconds.
func (ns namespace) wipe() {
	GinkgoHelper()
	ns.DeleteAll(&v1alpha1.SecretSet{})
	ns.awaitSetsSeen()
	Eventually(func() (left []string) {
		for _, kind := range kindsOfParts {
			for _, object := range ns.list(kind.GroupVersionKind) {
				left = append(left, object.GetKind()+"/"+object.GetName())
				Expect(client.IgnoreNotFound(ns.Client.Delete(ctx, &object))).To(Succeed())
			}
		}
		return append(left, ns.Annotations()["certlatch.io/reserved"])
	}).MustPassRepeatedly(3).Should(ConsistOf(""))
}

// restoreNamespace brings back the gate's annotations, as if the Namespace were made with them.
func (v velero) restoreNamespace() {
	GinkgoHelper()
	v.ns.Patch(v.ns.Object(), `{"metadata":{"annotations":`+string(must.Get(json.Marshal(v.annotations)))+`}}`)
}

// restore drops UIDs, owners and status, keeps the rest, and leaves what exists alone. It reports
// whether it created anything.
func (v velero) restore(parts ...part) (created bool) {
	GinkgoHelper()
	for _, part := range parts {
		for _, saved := range v.objects[part] {
			object := saved.DeepCopy()
			delete(object.Object, "status")
			for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "ownerReferences"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			if err := v.ns.Client.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopy()); err == nil {
				continue
			}
			err := v.ns.Client.Create(ctx, object, client.FieldOwner("velero-server"))
			Expect(client.IgnoreAlreadyExists(err)).To(Succeed())
			if err == nil {
				created = true
				v.ns.Patch(object, `{"metadata":{"managedFields":`+string(must.Get(json.Marshal(saved.GetManagedFields())))+`}}`)
			}
		}
	}
	return created
}

// covering adds to the picked orders until any three parts come in each of their orders.
func covering(orders [][]part, picked ...[]part) [][]part {
	covered := map[[3]part]bool{}
	fresh := func(order []part) (triples [][3]part) {
		for i, a := range order {
			for j, b := range order[i+1:] {
				for _, c := range order[i+j+2:] {
					if triple := [3]part{a, b, c}; !covered[triple] {
						triples = append(triples, triple)
					}
				}
			}
		}
		return triples
	}
	for i := 0; i < len(picked); i++ {
		for _, triple := range fresh(picked[i]) {
			covered[triple] = true
		}
		if i == len(picked)-1 {
			if best := slices.MaxFunc(orders, func(a, b []part) int { return len(fresh(a)) - len(fresh(b)) }); len(fresh(best)) > 0 {
				picked = append(picked, best)
			}
		}
	}
	return picked
}

// concurrently runs cases side by side, each in a gated namespace of its own.
func concurrently[T any](cases []T, run func(namespace, T)) {
	GinkgoHelper()
	var running sync.WaitGroup
	for _, c := range cases {
		ns := gatedNamespace()
		running.Go(func() {
			defer GinkgoRecover()
			run(ns, c)
		})
	}
	running.Wait()
}
