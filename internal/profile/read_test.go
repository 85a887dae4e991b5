package profile_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/profile"
)

// BenchmarkRead reads the first sample of each profile, as the controller does whenever a database changes.
func BenchmarkRead(b *testing.B) {
	for _, p := range profile.BuiltIn() {
		b.Run(p.Name, func(b *testing.B) {
			var cases []expectation
			readBeside(NewWithT(b), p, "cases.yaml", &cases)
			resource := cases[0].read(p).Resource
			for b.Loop() {
				p.Read(resource)
			}
		})
	}
}
