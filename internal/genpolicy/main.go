// Command genpolicy prints the gate's admission policies, as generated from the profiles.
package main

import (
	"flag"
	"fmt"
	"log"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
)

var (
	forChart = flag.Bool("chart", false, "leave placeholders for what the chart's values decide")
	accounts = flag.Bool("accounts", false, "print the chart's defaults for the operators' ServiceAccounts instead")
)

func usualAccounts(p *profile.Profile) string { return strings.Join(p.Operator.ServiceAccounts, ",") }

func main() {
	flag.Parse()
	fmt.Println("# Generated from the profiles by `make generate`. DO NOT EDIT.")
	if *accounts {
		for _, p := range profile.All() {
			if p.Operator != nil {
				fmt.Printf("%s: [%s]\n", p.Name, usualAccounts(p))
			}
		}
		return
	}
	installation := gate.Installation{Namespace: "certlatch-system", Accounts: usualAccounts}
	if *forChart {
		installation.Namespace = "<namespace>"
		installation.Accounts = func(p *profile.Profile) string { return "<" + p.Name + ">" }
	}
	for _, object := range installation.Manifests() {
		text, err := manifest(object)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("---\n%s", text)
	}
}

func manifest(object runtime.Object) ([]byte, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	return yaml.Marshal(fields)
}
