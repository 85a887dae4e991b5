package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/config/crd"
)

// setSchema admits a SecretSet with the API server's own code and the shipped CRD.
type setSchema struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

var loadSchema = sync.OnceValue(func() *setSchema {
	must := func(err error) {
		if err != nil {
			panic(fmt.Errorf("the embedded CRD: %w", err))
		}
	}
	var definition apiextensionsv1.CustomResourceDefinition
	must(yaml.Unmarshal([]byte(crd.SecretSet), &definition))
	var properties apiextensions.JSONSchemaProps
	versioned := definition.Spec.Versions[0].Schema.OpenAPIV3Schema
	must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(versioned, &properties, nil))
	structural, err := schema.NewStructural(&properties)
	must(err)
	openAPI, _, err := validation.NewSchemaValidator(&properties)
	must(err)
	return &setSchema{structural, openAPI, cel.NewValidator(structural, true, celconfig.PerCallLimit)}
})

// admit returns the set with its defaults, or why the API server would refuse to create it.
func (s *setSchema) admit(manifest *unstructured.Unstructured) (*v1alpha1.SecretSet, field.ErrorList) {
	if got, want := manifest.GetAPIVersion(), v1alpha1.GroupVersion.String(); got != want {
		return nil, field.ErrorList{field.NotSupported(field.NewPath("apiVersion"), got, []string{want})}
	}
	object := manifest.DeepCopy().Object
	delete(object, "status")

	metadataPath := field.NewPath("metadata")
	metadata, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object,
		objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, field.ErrorList{field.Invalid(metadataPath, field.OmitValueType{}, err.Error())}
	}
	faults := apivalidation.ValidateObjectMeta(metadata, true, apivalidation.NameIsDNSSubdomain, metadataPath)
	unknown = append(unknown, pruning.PruneWithOptions(object, s.structural, true,
		schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	for _, path := range unknown {
		faults = append(faults, field.Forbidden(field.NewPath(path), "unknown field"))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
	defaulting.Default(object, s.structural)
	if fault := tooLong(nil, object, s.structural); fault != nil {
		return nil, append(faults, fault)
	}
	faults = append(faults, validation.ValidateCustomResource(nil, object, s.openAPI)...)
	faults = append(faults, listtype.ValidateListSetsAndMaps(nil, s.structural, object)...)
	if len(faults) == 0 {
		// The rules assume that the types and the sizes are right.
		const budget = celconfig.RuntimeCELCostBudget
		faults, _ = s.rules.Validate(context.Background(), nil, s.structural, object, nil, budget)
	}
	if len(faults) > 0 {
		return nil, faults
	}
	set := &v1alpha1.SecretSet{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, set); err != nil {
		return nil, field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	return set, nil
}

// tooLong finds a list with too many items. The validator would go through them all the same, and compare
// the fault of each with that of every other.
func tooLong(path *field.Path, value any, s *schema.Structural) *field.Error {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if property, found := s.Properties[key]; found {
				if fault := tooLong(path.Child(key), value[key], &property); fault != nil {
					return fault
				}
			}
		}
	case []any:
		limits := s.ValueValidation
		if limits != nil && limits.MaxItems != nil && int64(len(value)) > *limits.MaxItems {
			return field.TooMany(path, len(value), int(*limits.MaxItems))
		}
		for i := 0; i < len(value) && s.Items != nil; i++ {
			if fault := tooLong(path.Index(i), value[i], s.Items); fault != nil {
				return fault
			}
		}
	}
	return nil
}

// describe leaves out the value, which may be a password that was put in the wrong place.
func describe(fault *field.Error) string {
	withoutValue := *fault
	if fault.Type != field.ErrorTypeDuplicate {
		withoutValue.BadValue = field.OmitValueType{}
	}
	if fault.Field == "<nil>" {
		return withoutValue.ErrorBody()
	}
	return withoutValue.Error()
}
