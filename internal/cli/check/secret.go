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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// supply is a manifest that provides a Secret: the Secret itself, or a resource that will write it.
type supply struct {
	*manifest.Object
	// claim is nil for the Secret's own manifest.
	claim *ownership.Claim
	// secret is the Secret as far as the manifest tells. Unless plain is set its values are placeholders,
	// and its Data is nil if the keys are unknown too.
	secret *corev1.Secret
	plain  bool
	// literals are the values that the files spell out.
	literals state.Data
	// shares is set if the supply leaves the keys of other writers alone, and merges if it also
	// leaves it to them to create the Secret.
	shares, merges bool
	// templates and inputs are those of ownership.Content.
	templates map[string]string
	inputs    []string
	// original is the Secret that this is a copy of, until fillCopy has looked at that.
	original types.NamespacedName
	// certificate is set if cert-manager issues the Secret, or its original.
	certificate *certificate
	// faults are why the API server would refuse the manifest.
	faults []report.Finding
}

func (s *supply) String() string {
	if s.claim != nil {
		return s.claim.String()
	}
	return s.GetKind() + " " + s.GetName()
}

// credit names the resource that writes the Secret, at the end of a message.
func (s *supply) credit() string {
	if s.claim == nil {
		return ""
	}
	return " (" + s.String() + ")"
}

// locate points a finding at the manifest's first line.
func (s *supply) locate(f report.Finding) report.Finding { return f.At(s.File, s.Line("")) }

// inGit reports whether applying the manifest sets the Secret's data.
func (s *supply) inGit() bool { return s.claim == nil && len(s.secret.Data) > 0 }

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
	s.literals = literalsOf(s.secret.Data)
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

// readClaim returns what the resource of a tool tells of a Secret.
func (in *Input) readClaim(t target, claim ownership.Claim, namespace string) *supply {
	content := t.Content()
	s := &supply{
		Object: t.object, claim: &claim,
		secret: &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: claim.Secret, Annotations: content.Annotations},
			Type:       content.Type,
		},
		literals: templateLiterals(content.Templates),
		shares:   t.Mode != ownership.Replaces, merges: t.Mode == ownership.Merges,
		templates: content.Templates, inputs: content.Inputs, original: content.Original,
	}
	if claim.Kind == certificateKind.Kind {
		s.certificate = in.readCertificate(t.object)
	}
	if content.Keys != nil {
		s.secret.Data = state.Data{}
	}
	for _, key := range content.Keys {
		s.secret.Data[key] = []byte(madeUp)
		if literal, isLiteral := s.literals[key]; isLiteral && len(literal) == 0 {
			s.secret.Data[key] = nil
		}
	}
	return s
}

// madeUp stands for a value that the files do not show.
const madeUp = "encrypted"

// placeholders returns data with the keys of encrypted mappings. SOPS leaves an empty value as it is.
func placeholders(mappings ...map[string]any) map[string][]byte {
	data := map[string][]byte{}
	for _, values := range mappings {
		for key, value := range values {
			data[key] = nil
			if value != "" {
				data[key] = []byte(madeUp)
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
