package format

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// Schema is the JSON Schema of a profile, which make generate derives from this package's types.
//
//go:embed schema.json
var Schema []byte

var parsedSchema = sync.OnceValue(func() *spec.Schema {
	var parsed spec.Schema
	if err := json.Unmarshal(Schema, &parsed); err != nil {
		panic(fmt.Errorf("the embedded schema: %w", err))
	}
	return &parsed
})

type fault struct{ field, cause string }

// schemaFaults returns how a document breaks the schema, in the order of the fields' names.
func schemaFaults(document map[string]any) (faults []fault) {
	for _, err := range validate.NewSchemaValidator(parsedSchema(), nil, "", strfmt.Default).Validate(document).Errors {
		if broken, ok := errors.AsType[*openapierrors.Validation](err); ok {
			faults = append(faults, explain(broken))
		} else {
			faults = append(faults, fault{"kind", err.Error()})
		}
	}
	slices.SortFunc(faults, func(a, b fault) int { return cmp.Compare(a.field, b.field) })
	return faults
}

func explain(broken *openapierrors.Validation) fault {
	field := strings.TrimPrefix(broken.Name, ".")
	switch broken.Code() {
	case openapierrors.UnallowedPropertyCode:
		field = strings.TrimPrefix(fmt.Sprint(field, ".", broken.Value), ".")
		return fault{field, "a profile has no such field; check its spelling and its indentation"}
	case openapierrors.RequiredFailCode:
		return fault{field, "it is missing; add it"}
	}
	_, cause, _ := strings.Cut(broken.Error(), " in body ")
	return fault{field, "it " + cause}
}
