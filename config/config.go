// Package config embeds the manifests of an installation.
package config

import "embed"

// Files has what config/default installs besides the gate, and the gate as the chart has it.
//
//go:embed crd/certlatch.io_secretsets.yaml manager/manager.yaml rbac/access.yaml rbac/role.yaml
//go:embed chart/files/policies.yaml
var Files embed.FS
