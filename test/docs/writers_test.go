package docs

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/pkg/ownership"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestEveryKindOfWriterIsListed(t *testing.T) {
	page := ReadFile("docs/reference/writers.md")
	for _, kind := range ownership.ClaimKinds() {
		NewWithT(t).Expect(page).To(MatchRegexp(`(?m)^\|[^|]+\|[^|]*\b%s\b`, kind.Kind))
	}
}
