package profile_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/profile"
)

// An application that was restarted on a password which the database does not have would be cut off.
func TestCrunchyHasAppliedOnlyThePasswordThatItsVerifierIsFor(t *testing.T) {
	// The password and the salt are those of the example in RFC 7677.
	const pencil = "SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU="
	for _, tc := range []struct {
		password, verifier string
		want               bool
	}{{"pencil", pencil, true}, {"\uff50encil", pencil, true}, {"pen", pencil, false}, {"pencil", "", false}, {"pencil", "stale", false}} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db-pguser-db"}, Data: map[string][]byte{"password": []byte(tc.password)}}
		if tc.verifier != "" {
			secret.Data["verifier"] = []byte(tc.verifier)
		}
		NewWithT(t).Expect(read("PostgresCluster", "spec: {}").HasApplied(profile.PasswordChange{Secret: secret})).To(Equal(tc.want), "%v", tc)
	}
}
