// Package crd embeds the definition of the SecretSet resource.
package crd

import _ "embed"

// SecretSet is the CustomResourceDefinition, as YAML.
//
//go:embed certlatch.io_secretsets.yaml
var SecretSet string
