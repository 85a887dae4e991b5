package gitops

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// The health statuses of Argo CD that the examples use.
const (
	healthy     = "Healthy"
	progressing = "Progressing"
	degraded    = "Degraded"
	suspended   = "Suspended"
	missing     = "Missing"
)

type health struct {
	Status  string `json:"status"`
	Message string `json:"message"`
}

func haveHealth(status string, texts ...string) types.GomegaMatcher {
	return And(HaveField("Status", status), HaveField("Message", ContainAll(texts...)))
}

// healthChecks is the data of argocd-cm.
type healthChecks map[string]string

func (c healthChecks) script(object *unstructured.Unstructured) string {
	kind := object.GroupVersionKind()
	return c["resource.customizations.health."+kind.Group+"_"+kind.Kind]
}

// assess runs the object's script within Argo CD's limits: one second, and neither the string nor
// the math library. Argo CD's reduced os library is left out too.
func (c healthChecks) assess(object *unstructured.Unstructured) health {
	GinkgoHelper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable} {
		Expect(state.CallByParam(lua.P{Fn: state.NewFunction(open), Protect: true})).To(Succeed())
	}
	limited, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	state.SetContext(limited)
	state.SetGlobal("obj", toLua(state, object.Object))
	Expect(state.DoString(c.script(object))).To(Succeed())

	result, ok := state.Get(-1).(*lua.LTable)
	Expect(ok).To(BeTrue(), "no script returns a table for %s", object.GetKind())
	return health{lua.LVAsString(result.RawGetString("status")), lua.LVAsString(result.RawGetString("message"))}
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case map[string]any:
		table := state.NewTable()
		for key, field := range value {
			table.RawSetString(key, toLua(state, field))
		}
		return table
	case []any:
		table := state.NewTable()
		for i, item := range value {
			table.RawSetInt(i+1, toLua(state, item))
		}
		return table
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	default:
		return lua.LNil
	}
}
