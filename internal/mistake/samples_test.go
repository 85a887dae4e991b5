package mistake

import (
	"encoding/pem"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSamples(t *testing.T) {
	for _, c := range []struct {
		key, value string
		want       bool
	}{
		{"MONGODB_CLUSTER_ADMIN_PASSWORD", "clusterAdmin123456", true},
		{"root", "root_password\n", true},
		{"root-password", "MariaDB11!", true},
		{"password", "postgres", true},
		{"AWS_ACCESS_KEY_ID", "REPLACE-WITH-AWS-ACCESS-KEY", true},
		{"AWS_SECRET_ACCESS_KEY", "UkVQTEFDRS1XSVRILUFXUy1TRUNSRVQtS0VZ", true},
		{"ACCESS_SECRET_KEY", "minioadmin", true},
		{"mongodb-key", "REPLICA_\nSET_KEY", true},
		{"credentials", "[default]\naws_access_key_id = backups\naws_secret_access_key = minio_secret\n", true},
		{"agent.yaml", "# The agent.\r\nauth_token: \"the_token\"\r\n", true},

		{"MONGODB_CLUSTER_ADMIN_USER", "clusterAdmin", false},
		{"username", "postgres", false},
		{"dbname", "app", false},
		{"AWS_ACCESS_KEY_ID", "minioadmin", false},
		{"password", "clusterAdmin1234567", false},
		{"password", "", false},
		{"keystore-password", "cassandra", false},
		{"cassandra.yaml", "authenticator: cassandra\nkeystore_password: cassandra\n", false},
		{"values.yaml", "existingSecret: postgres\nsecretKey: password\n# password: postgres\n", false},
		{"credentials", "aws_access_key_id = minioadmin\naws_secret_access_key = hunter2\n", false},
	} {
		if got := IsSample(c.key, []byte(c.value), false); got != c.want {
			t.Errorf("%s with %q: got %t", c.key, c.value, got)
		}
	}
	NewWithT(t).Expect(IsSample("root", []byte("password"), true)).To(BeTrue())
}

// The repository has no published key, so the test publishes one.
func TestAPublishedKeyIsFoundAmongOtherBlocks(t *testing.T) {
	block := func(content string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte(content)}))
	}
	samples[digest([]byte("published"))] = sampleKey
	t.Cleanup(func() { delete(samples, digest([]byte("published"))) })
	NewWithT(t).Expect(IsSample("server.pem", []byte(block("own")+block("published")), false)).To(BeTrue())
	NewWithT(t).Expect(IsSample("server.pem", []byte(block("own")), false)).To(BeFalse())
}

func TestEachSampleIsADigestWithASource(t *testing.T) {
	g, count := NewWithT(t), 0
	for _, source := range strings.Split(sampleList, "\n\n")[1:] {
		g.Expect(source).To(MatchRegexp(`^> \S+/\S+ [0-9a-f]{8} \S+(\n[0-9a-f]{16} (value|word|key))+\n?$`))
		count += strings.Count(strings.TrimSpace(source), "\n")
	}
	g.Expect(samples).To(HaveLen(count))
}
