package custody_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// The safety of every key rests on these fields, so no other stage may decide them.
func TestOnlyCustodyMarksAValueAsDependedOn(t *testing.T) {
	g := NewWithT(t)
	marking := regexp.MustCompile(`[rR]ecord\.(Served|Pins|Marks|MetOldData|Found|Generated)(\[.*\])? = |\.Pin\(|\.AddDependent\(`)
	var folders []string
	for _, pattern := range []string{"../*.go", "../*/*.go", "../../snapshot/*.go", "../../../controllers/*.go"} {
		for _, file := range must.Get(filepath.Glob(pattern)) {
			if !strings.HasSuffix(file, "_test.go") && marking.Match(must.Get(os.ReadFile(file))) {
				folders = append(folders, filepath.Dir(file))
			}
		}
	}
	g.Expect(folders).To(HaveEach("../custody"))
}
