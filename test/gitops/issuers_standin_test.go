package gitops

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type secretTemplate struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
}

// syncExternalSecret stands in for External Secrets, with a store that holds the users.
func (s shop) syncExternalSecret(users data) {
	GinkgoHelper()
	resource := find("external-secrets.io/v1", "ExternalSecret", s.Key("orders-users"))
	target := as[struct {
		Spec struct {
			Target struct {
				Name     string          `json:"name"`
				Template *secretTemplate `json:"template"`
			} `json:"target"`
		} `json:"spec"`
	}](resource).Spec.Target

	annotations := resource.GetAnnotations()
	if target.Template != nil {
		annotations = target.Template.Metadata.Annotations
	}
	createFor(resource, "external-secrets", &corev1.Secret{Data: users, ObjectMeta: metav1.ObjectMeta{
		Name: target.Name, Annotations: annotations, Labels: map[string]string{"reconcile.external-secrets.io/managed": "true"},
	}})
}

// unseal stands in for Sealed Secrets. It decrypts nothing, and takes each value from users.
func (s shop) unseal(users data) {
	GinkgoHelper()
	resource := find("bitnami.com/v1alpha1", "SealedSecret", s.Key("orders-users-issued"))
	spec := as[struct {
		Spec struct {
			Template      secretTemplate    `json:"template"`
			EncryptedData map[string]string `json:"encryptedData"`
		} `json:"spec"`
	}](resource).Spec

	secret := &corev1.Secret{ObjectMeta: spec.Template.Metadata, Data: data{}}
	secret.Name = resource.GetName()
	for key := range spec.EncryptedData {
		secret.Data[key] = users[key]
	}
	createFor(resource, "sealed-secrets", secret)
}

// createFor fails if the Secret exists, as it would if certlatch had left a placeholder.
func createFor(owner *unstructured.Unstructured, manager string, secret *corev1.Secret) {
	GinkgoHelper()
	secret.Namespace = owner.GetNamespace()
	secret.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
	Expect(kube.Client.Create(ctx, secret, client.FieldOwner(manager))).To(Succeed())
}
