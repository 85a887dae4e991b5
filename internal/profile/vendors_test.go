package profile_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// What is particular to an operator is in its profile or, for K8ssandra, in files of that name.
func TestGenericCodeNamesNoVendor(t *testing.T) {
	vendor := regexp.MustCompile(`(?i)percona|psmdb|xtradb|cnpg|cloudnative|scylla|cassandra|k8ssandra|zalando|crunchy|rabbitmq|mariadb`)
	repository := os.DirFS("../..")
	for _, folder := range []string{"api", "cmd", "controllers", "internal", "pkg"} {
		NewWithT(t).Expect(fs.WalkDir(repository, folder, func(name string, _ fs.DirEntry, err error) error {
			// The format lists the names of the strategies, and build.go finds them.
			isExempt := regexp.MustCompile(`_test\.go$|/k8ssandra\w*\.go$|^internal/profile/(build|format/profile)\.go$`).MatchString(name)
			if err == nil && strings.HasSuffix(name, ".go") && !isExempt {
				if found := vendor.Find(must.Get(fs.ReadFile(repository, name))); found != nil {
					t.Errorf("%s names %s", name, found)
				}
			}
			return err
		})).To(Succeed())
	}
}
