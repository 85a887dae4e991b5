package check

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// supply is a manifest that provides a Secret: the Secret itself, or a resource that will write it.
type supply struct {
	*manifest.Object
	// secret is the Secret as far as the manifest tells. Unless plain is set its values are placeholders,
	// and it has none if the keys are unknown too.
	secret *corev1.Secret
	plain  bool
	// shares is set if the supply leaves the keys of other writers alone.
	shares bool
	// faults are why the API server would refuse the manifest.
	faults []report.Finding
}

func (s *supply) String() string { return s.GetKind() + " " + s.GetName() }

// locate points a finding at the manifest's first line.
func (s *supply) locate(f report.Finding) report.Finding { return f.At(s.File, s.Line("")) }

// inGit reports whether applying the manifest sets the Secret's data.
func (s *supply) inGit() bool { return s.GetKind() == secretKind.Kind && len(s.secret.Data) > 0 }

func readSecret(object *manifest.Object) *supply {
	secretType, _ := object.Object["type"].(string)
	s := &supply{Object: object, secret: &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: object.GetNamespace(), Name: object.GetName(),
			Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		},
		Type: cmp.Or(corev1.SecretType(secretType), corev1.SecretTypeOpaque),
		Data: map[string][]byte{},
	}}
	if _, encrypted := object.Object["sops"].(map[string]any); encrypted || object.Unfilled {
		s.secret.Data = placeholders(mapping(object, "data"), mapping(object, "stringData"))
		return s
	}
	s.readData("data", base64.StdEncoding.DecodeString)
	s.readData("stringData", func(text string) ([]byte, error) { return []byte(text), nil })
	// A manifest with no data that declares an owner is for a Secret whose data comes from elsewhere.
	s.shares = len(s.secret.Data) == 0
	s.plain = len(s.faults) == 0 && (!s.shares || s.secret.Annotations[v1alpha1.OwnerAnnotation] == "")
	return s
}

func (s *supply) readData(field string, decode func(string) ([]byte, error)) {
	refuse := func(line int, format string, args ...any) {
		cause := fmt.Sprintf(format, args...)
		fault := report.Errorf(v1alpha1.ReasonInvalidSecret, "Secret %s/%s: %s", s.GetNamespace(), s.GetName(), cause)
		s.faults = append(s.faults, fault.At(s.File, line))
	}
	values := mapping(s.Object, field)
	if values == nil && s.Object.Object[field] != nil {
		refuse(s.LineAt(field), "%s is not a mapping; give it keys and values", field)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		const most = 10
		text, isText := values[key].(string)
		value, err := decode(text)
		switch {
		case len(s.faults) == most:
			return
		case len(validation.IsConfigMapKey(key)) > 0:
			// A mistake such as password=value makes the value part of the key.
			refuse(s.LineAt(field, key),
				"a key in %s has other characters than letters, digits, -, _ and .; correct it", field)
		case !isText && values[key] != nil:
			refuse(s.LineAt(field, key), "%s in %s is not text; put it in quotes", key, field)
		case err != nil:
			refuse(s.LineAt(field, key), "%s in %s is not base64; encode it, or move it to stringData", key, field)
		default:
			s.secret.Data[key] = value
		}
	}
}

// readClaim returns what a Certificate, an ExternalSecret or a SealedSecret tells of its Secret.
func readClaim(object *manifest.Object, claim ownership.Claim) *supply {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: claim.Secret}}
	s := &supply{Object: object, secret: secret}
	annotations := func(path ...string) map[string]string {
		found, _, _ := unstructured.NestedStringMap(object.Object, append(path, "annotations")...)
		return found
	}
	switch claim.Kind {
	case "Certificate":
		secret.Annotations = annotations("spec", "secretTemplate")
	case "ExternalSecret":
		policy := mapping(object, "spec", "target")["creationPolicy"]
		s.shares = policy == "Merge" || policy == "CreateOrMerge"
		secret.Annotations = object.GetAnnotations()
		if mapping(object, "spec", "target", "template") != nil {
			secret.Annotations = annotations("spec", "target", "template", "metadata")
		}
	case "SealedSecret":
		secret.Annotations = annotations("spec", "template", "metadata")
		s.shares = secret.Annotations["sealedsecrets.bitnami.com/patch"] == "true"
		if !s.shares {
			encrypted := mapping(object, "spec", "encryptedData")
			secret.Data = placeholders(encrypted, mapping(object, "spec", "template", "data"))
		}
	}
	return s
}

// placeholders returns data with the keys of encrypted mappings. SOPS leaves an empty value as it is.
func placeholders(mappings ...map[string]any) map[string][]byte {
	data := map[string][]byte{}
	for _, values := range mappings {
		for key, value := range values {
			data[key] = nil
			if value != "" {
				data[key] = []byte("encrypted")
			}
		}
	}
	return data
}

func mapping(object *manifest.Object, path ...string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	fields, _ := value.(map[string]any)
	return fields
}
