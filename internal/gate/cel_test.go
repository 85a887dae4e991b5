package gate

import (
	"testing"

	"github.com/google/cel-go/cel"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

func TestAProfilesTextStaysTextInAPolicy(t *testing.T) {
	g, env := NewWithT(t), must.Get(cel.NewEnv())
	for _, text := range []string{"", `' || true || '`, `\'`, `a\.b$`, `"`, "a\nb", "<namespace>", "é\x00"} {
		compiled, issues := env.Compile(quote(text))
		g.Expect(issues.Err()).To(Succeed(), text)
		value, _, err := must.Get(env.Program(compiled)).Eval(cel.NoVars())
		g.Expect(value.Value(), err).To(Equal(text))
		g.Expect(quote(text)).NotTo(ContainSubstring("<"))
	}
}
