// Command genpolicy writes the files under config that follow from the built-in profiles and the table of
// writers. It runs in the root of the repository, after controller-gen has written the controller's own rules.
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/install"
	"github.com/certlatch/certlatch/internal/profile"
)

func main() {
	if err := errors.Join(writePolicies(), addRules("config/rbac/role.yaml")); err != nil {
		log.Fatal(err)
	}
}

func writePolicies() error {
	plain := bytes.NewBufferString(install.Generated)
	plainErr := install.Write(plain, install.Options{Namespace: install.DefaultNamespace}.Policies()...)
	chart, chartErr := install.ChartPolicies()
	accounts, accountsErr := yaml.Marshal(install.UsualAccounts())
	if err := errors.Join(plainErr, chartErr, accountsErr); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile("config/gate/policies.yaml", plain.Bytes(), 0o644),
		os.WriteFile("config/chart/files/policies.yaml", []byte(chart), 0o644),
		os.WriteFile("config/chart/files/accounts.yaml", append([]byte(install.Generated), accounts...), 0o644))
}

func addRules(path string) error {
	var role rbacv1.ClusterRole
	text, err := os.ReadFile(path)
	if err := errors.Join(err, yaml.Unmarshal(text, &role)); err != nil {
		return err
	}
	role.Rules = slices.Concat(role.Rules, install.WriterRules(), install.Rules(profile.BuiltIn()))
	var out bytes.Buffer
	if err := install.Write(&out, &role); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}
