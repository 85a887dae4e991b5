package consumers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/mongo"
	"github.com/certlatch/certlatch/test/internal/postgres"
)

const oddPassword = `"p@ss:/'$%{x}\ ü#=`

func passes(format credentials.Format, value string) bool {
	return len(credentials.Check(data{"k": []byte(value)}, []credentials.Key{{Name: "k", Format: format}})) == 0
}

func keyFileFlag(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "key")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return "--keyFile=" + path
}

func TestKeyFiles(t *testing.T) {
	RequiresPrograms(t, "mongod")
	t.Parallel()
	excused := stricter(t)
	for _, sample := range testpki.KeyFiles() {
		t.Run(sample.Name, func(t *testing.T) {
			// mongod reads its key first, so it gets as far as the missing folder only with a good one.
			log, _ := exec.CommandContext(t.Context(), "mongod", keyFileFlag(t, sample.Text),
				"--dbpath="+filepath.Join(t.TempDir(), "missing"), "--bind_ip=127.0.0.1", "--port=0", "--nounixsocket").CombinedOutput()
			accepted, passed := strings.Contains(string(log), "NonExistentPath"), passes(credentials.KeyFile, sample.Text)
			if passed && !accepted || excused[sample.Name] != (accepted && !passed) {
				t.Errorf("passed: %v; accepted: %v; listed as stricter in docs/reference/checks.md: %v\n%.1500s", passed, accepted, excused[sample.Name], log)
			}
		})
	}
}

func TestMembersShareAKeySavedInThreeWays(t *testing.T) {
	RequiresPrograms(t, "mongod")
	t.Parallel()
	g := NewWithT(t)
	node, err := mongo.NewPlainNode(processes(t))
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(node.Stop)
	var members []string
	for _, sample := range testpki.KeyFiles()[:3] {
		member, err := node.Mongod(t.Context(), "keys", 1, keyFileFlag(t, sample.Text))
		g.Expect(err).NotTo(HaveOccurred())
		members = append(members, member...)
	}
	root, err := node.Form(t.Context(), "keys", members)
	g.Expect(err).NotTo(HaveOccurred())

	createUser := func(name, password string) error {
		_, err := node.Run(t.Context(), members[0], root, mongo.CreateRoot(&options.Credential{Username: name, Password: password}, 3))
		return err
	}
	g.Expect(passes(credentials.Text, oddPassword)).To(BeTrue())
	g.Expect(createUser("odd", oddPassword)).To(Succeed())
	g.Expect(node.Run(t.Context(), members[2], &options.Credential{Username: "odd", Password: oddPassword}, bson.D{{Key: "usersInfo", Value: 1}})).
		Error().NotTo(HaveOccurred())
	for _, password := range []string{"from echo\n", "two\nlines", "up\x1b[Aarrow"} {
		g.Expect(passes(credentials.Text, password)).To(BeFalse())
		g.Expect(createUser("mistaken", password)).To(MatchError(ContainSubstring("PROHIBITED")))
	}
}

func TestPostgreSQLTakesAnOddPassword(t *testing.T) {
	RequiresPrograms(t, "initdb")
	t.Parallel()
	g, good := NewWithT(t), testpki.Samples()[0].Data
	server, err := postgres.Start(t.Context(), postgres.Config{TLS: good, Password: oddPassword})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Stop)
	client := postgres.Client{Host: testpki.Host, CA: good["ca.crt"], Password: oddPassword}
	g.Expect(server.Query(t.Context(), client, "select current_user")).To(Equal("postgres"))
	client.Password = strings.Trim(oddPassword, `"`)
	g.Expect(server.Query(t.Context(), client, "select 1")).Error().To(MatchError(ContainSubstring("password authentication failed")))
}
