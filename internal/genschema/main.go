// Command genschema reads the CRD that controller-gen derives from the types of a profile, and prints
// it as a JSON Schema that admits no unknown field.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"
)

func main() {
	text, err := io.ReadAll(os.Stdin)
	check(err)
	var definition apiextensionsv1.CustomResourceDefinition
	check(yaml.Unmarshal(text, &definition))
	text, err = json.Marshal(definition.Spec.Versions[0].Schema.OpenAPIV3Schema)
	check(err)
	var root spec.Schema
	check(json.Unmarshal(text, &root))

	root.Schema, root.Required = "http://json-schema.org/draft-04/schema#", append(root.Required, "apiVersion", "kind")
	constant := func(value string) spec.Schema { return *spec.StringProperty().WithEnum(value) }
	root.Properties["apiVersion"] = constant(definition.Spec.Group + "/" + definition.Spec.Versions[0].Name)
	root.Properties["kind"] = constant(definition.Spec.Names.Kind)
	name := spec.StringProperty().WithPattern(`^[a-z]([-a-z0-9]*[a-z0-9])?$`).WithMaxLength(40).
		WithDescription("Name goes into those of the profile's admission policies.")
	root.Properties["metadata"] = *new(spec.Schema).Typed("object", "").SetProperty("name", *name).WithRequired("name").
		WithDescription("Metadata names the profile.")
	tighten(&root)

	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", " ")
	check(encoder.Encode(root))
}

func tighten(schema *spec.Schema) {
	schema.Description = strings.Join(strings.Fields(schema.Description), " ")
	if schema.Format == "condition" {
		schema.Type, schema.Format = spec.StringOrArray{"string", "boolean"}, ""
	}
	for name, property := range schema.Properties {
		tighten(&property)
		schema.Properties[name] = property
	}
	switch {
	case schema.Items != nil:
		tighten(schema.Items.Schema)
	case schema.AdditionalProperties != nil:
		tighten(schema.AdditionalProperties.Schema)
	case len(schema.Properties) > 0:
		schema.AdditionalProperties = &spec.SchemaOrBool{}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
