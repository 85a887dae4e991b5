// Command genpolicy prints the gate's admission policies, as generated from the profiles.
package main

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/gate"
)

func main() {
	fmt.Println("# Generated from the profiles by `make generate`. DO NOT EDIT.")
	for _, object := range gate.Manifests() {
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
