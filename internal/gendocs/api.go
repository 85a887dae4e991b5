package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/config/crd"
	"github.com/certlatch/certlatch/internal/profile/format"
)

type schema = apiextensionsv1.JSONSchemaProps

// apiReference lists every field of the CRD's schema.
func apiReference() (string, error) {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal([]byte(crd.SecretSet), &definition); err != nil {
		return "", err
	}
	root := definition.Spec.Versions[0].Schema.OpenAPIV3Schema
	var page strings.Builder
	for _, name := range []string{"spec", "status"} {
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\n", name, describe(root.Properties[name]))
		writeFields(&page, root.Properties[name], "")
	}
	return page.String(), nil
}

// profileReference lists every field of a profile.
func profileReference() (string, error) {
	var root schema
	// The type of a condition is a list, which this kind of schema has no place for.
	text := regexp.MustCompile(`\[\s*"string",\s*"boolean"\s*\]`).ReplaceAll(format.Schema, []byte(`"condition"`))
	if err := yaml.Unmarshal(text, &root); err != nil {
		return "", err
	}
	var page strings.Builder
	for _, name := range slices.Sorted(maps.Keys(root.Properties)) {
		if name != "apiVersion" && name != "kind" {
			fmt.Fprintf(&page, "\n### %s\n\n%s\n", name, describe(root.Properties[name]))
			var fields strings.Builder
			if writeFields(&fields, root.Properties[name], ""); fields.Len() > 0 {
				page.WriteString("\n" + fields.String())
			}
		}
	}
	return page.String(), nil
}

func writeFields(page *strings.Builder, object schema, indent string) {
	if object.Items != nil {
		object = *object.Items.Schema
	}
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		facts := typeOf(field)
		if slices.Contains(object.Required, name) {
			facts += ", required"
		}
		fmt.Fprintf(page, "%s- **`%s`** (%s): %s\n", indent, name, facts, describe(field))
		// The fields of a condition are the same in every Kubernetes API.
		if name != "conditions" {
			writeFields(page, field, indent+"  ")
		}
	}
}

func typeOf(field schema) string {
	switch {
	case field.MaxItems != nil:
		return fmt.Sprintf("list of up to %d %ss", *field.MaxItems, field.Items.Schema.Type)
	case field.Items != nil:
		return "list of " + field.Items.Schema.Type + "s"
	case field.Minimum != nil && field.Maximum != nil:
		return fmt.Sprintf("%s from %v to %v", field.Type, *field.Minimum, *field.Maximum)
	default:
		return field.Type
	}
}

func describe(field schema) string {
	return escape(strings.Join(strings.Fields(field.Description), " "))
}
