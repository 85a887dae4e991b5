// Package share says what one set may copy from another. Both sides must ask: the giver lists a
// namespace, and a set there names the object. The giver checks each version and offers it in its
// status, which only the controller writes, and the receiver copies that version and no other.
package share

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
)

// Request is a set's wish for a copy.
type Request struct {
	// Copy is the set's own object, and Of the one in Namespace. That may be the set's own namespace.
	Copy      reader.Object
	Namespace string
	Of        reader.Object
}

// Requests returns those of a set's entries and of its trust bundle.
func Requests(set *v1alpha1.SecretSet) (requests []Request) {
	for _, entry := range set.Spec.Secrets {
		if from := entry.From; from != nil {
			namespace := cmp.Or(string(from.Namespace), set.Namespace)
			requests = append(requests,
				Request{reader.Secret(string(entry.Name)), namespace, reader.Secret(string(from.Name))})
		}
	}
	if bundle := set.Spec.TrustBundle; bundle != nil && bundle.From != nil {
		requests = append(requests, Request{
			Copy:      reader.ConfigMap(string(bundle.Name)),
			Namespace: string(bundle.From.Namespace), Of: reader.ConfigMap(string(bundle.From.Name)),
		})
	}
	return requests
}

// Givers returns the other namespaces that a set asks for anything.
func Givers(set *v1alpha1.SecretSet) []string {
	namespaces := sets.New[string]()
	for _, request := range Requests(set) {
		namespaces.Insert(request.Namespace)
	}
	return sets.List(namespaces.Delete(set.Namespace))
}

// grants returns the namespaces that a set's spec lists, by object.
func grants(set *v1alpha1.SecretSet) map[reader.Object][]v1alpha1.Recipient {
	all := map[reader.Object][]v1alpha1.Recipient{}
	for _, entry := range set.Spec.Secrets {
		all[reader.Secret(string(entry.Name))] = entry.ShareWith
	}
	if bundle := set.Spec.TrustBundle; bundle != nil {
		all[reader.ConfigMap(string(bundle.Name))] = bundle.ShareWith
	}
	return all
}

// Recipients returns the other namespaces that a set shares anything with.
func Recipients(set *v1alpha1.SecretSet) []string {
	namespaces := sets.New[string]()
	for _, recipients := range grants(set) {
		for _, recipient := range recipients {
			namespaces.Insert(string(recipient.Namespace))
		}
	}
	return sets.List(namespaces.Delete(set.Namespace))
}

// Consents reports whether a set's spec shares an object with a namespace.
func Consents(set *v1alpha1.SecretSet, object reader.Object, namespace string) bool {
	return slices.Contains(grants(set)[object], v1alpha1.Recipient{Namespace: v1alpha1.NamespaceName(namespace)})
}

// StatusOf returns what a set's status says of the sharing of one of its objects.
func StatusOf(set *v1alpha1.SecretSet, object reader.Object) v1alpha1.Sharing {
	if bundle := set.Spec.TrustBundle; bundle != nil && object == reader.ConfigMap(string(bundle.Name)) {
		return ptr.Deref(set.Status.TrustBundle, v1alpha1.Sharing{})
	}
	for _, secret := range set.Status.Secrets {
		if object == reader.Secret(secret.Name) {
			return ptr.Deref(secret.Sharing, v1alpha1.Sharing{})
		}
	}
	return v1alpha1.Sharing{}
}

// Answer returns what some sets of the request's namespace say to a set in another, or in the same.
// Without consent the answer is always the same, so it tells nothing of that namespace.
func Answer(givers []*v1alpha1.SecretSet, request Request, asker string) state.Offer {
	offer := state.Offer{Refusal: state.Waiting(v1alpha1.ReasonNotShared,
		"no set in namespace %s shares it with namespace %s; "+
			"correct its name, or have its set list {namespace: %[2]s} under shareWith", request.Namespace, asker)}
	for _, giver := range givers {
		if request.Namespace != asker && !Consents(giver, request.Of, asker) {
			continue
		}
		status := StatusOf(giver, request.Of)
		offer.Refusal = state.NotOffered
		offer.RestartObstacle = cmp.Or(offer.RestartObstacle, status.RestartObstacle)
		if status.OfferedVersion != "" {
			offer.Version = status.OfferedVersion
			offer.IsKeptUp = meta.IsStatusConditionTrue(giver.Status.Conditions, v1alpha1.ConditionReady)
		}
	}
	return offer
}
