package oldplan

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"testing/cryptotest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// Compare decides with both packages, on the same random values, and panics unless they agree.
func Compare(snap *state.Snapshot, now time.Time) *plan.Plan {
	Decisions++
	salt = fmt.Sprint(Decisions, now.UnixNano())
	defer seed("whatever follows")
	var before string
	if Decisions%8 == 1 {
		before = encode(snap.Store)
	}
	decided := plan.Decide(snap, now, seeded{})
	if before != "" && encode(snap.Store) != before {
		panic("the snapshot was changed")
	}
	old, err := Complete(context.Background(), convert(snap), func() time.Time { return now })
	if err != nil {
		panic(err)
	}
	agree("", old, decided)
	if Decisions%8 == 0 {
		draft, dry := Decide(convert(snap), now), plan.Decide(snap, now, state.DryRun{})
		if draft.HasOrders() != dry.Generating {
			panic("the dry runs differ in what they generate")
		}
		if dry.Generating {
			draft.Restart = ""
		}
		agree("dry run: ", draft, dry)
	}
	if len(old.Secrets) > 0 && Decisions%4 == 0 {
		failures := map[string]error{old.Secrets[Decisions/4%len(old.Secrets)].Name: errors.New("over quota")}
		again := plan.Decide(snap, now, seeded{})
		old.SecretsFailed(failures)
		again.SecretsFailed(failures)
		// The old one moves Published to the end of its conditions.
		for _, conditions := range [][]metav1.Condition{old.Status.Conditions, again.Status.Conditions} {
			slices.SortFunc(conditions, func(a, b metav1.Condition) int { return cmp.Compare(a.Type, b.Type) })
		}
		// It also leaves an event about several Secrets in its place when the first of them fails.
		slices.SortFunc(old.Events, func(a, b Event) int { return cmp.Compare(a.Message, b.Message) })
		slices.SortFunc(again.Events, func(a, b state.Event) int { return cmp.Compare(a.Message, b.Message) })
		agree("failed write: ", old, again)
	}
	return decided
}

// Decisions counts the calls of Compare.
var Decisions int

func convert(s *state.Snapshot) *Snapshot {
	old := &Snapshot{
		Set: s.Set, Database: s.Database, Presence: s.Presence, Volumes: s.Volumes, Gate: s.Gate, HasPolicy: s.HasPolicy,
		FreezeUnconfirmed: s.FreezeUnconfirmed, Secrets: s.Secrets, Unread: s.Unread, ConfigMaps: s.ConfigMaps,
		ServiceAccounts: s.ServiceAccounts, Claims: s.Claims, Others: s.Others, Answers: map[string]Answer{},
	}
	for id, answer := range s.Answers {
		old.Answers[id] = Answer(answer)
	}
	if s.Members != nil {
		old.Members = (*Members)(s.Members)
	}
	if s.Fault != nil && s.Fault.Reason == v1alpha1.ReasonDuplicateDatabase {
		old.Fault = &Fault{s.Fault.Reason, s.Fault.Message}
		return old
	}
	var err error
	if old.Entries, err = Entries(s.Set, s.Database); err != nil {
		old.Fault = SpecFault(err)
		return old
	}
	old.OpenStores(s.StoreSecret, Related(old))
	return old
}

// Related returns the other stores that bear on a set. A test sets it.
var Related func(*Snapshot) []OtherStore

// RelatedStores picks them as the controller did.
func (s *Snapshot) RelatedStores(secrets map[string]*corev1.Secret, exists func(set string) bool) (others []OtherStore) {
	related := sets.New[string]()
	for name, secret := range secrets {
		set, isStore := store.SetOf(name)
		summary := store.Summarize(secret)
		if isStore && summary.Database != "" && summary.Database == profile.Of(s.Set) {
			related.Insert(set)
		}
		for _, entry := range s.Entries {
			if entry.Writes() && slices.Contains(summary.Secrets, entry.Name) {
				related.Insert(set)
			}
			if entry.Writes() && entry.Name == name {
				related.Insert(secret.Labels[v1alpha1.SetLabel])
			}
		}
	}
	if spec := s.Set.Spec.TrustBundle; spec != nil && s.ConfigMaps[string(spec.Name)] != nil {
		related.Insert(s.ConfigMaps[string(spec.Name)].Labels[v1alpha1.SetLabel])
	}
	for _, set := range sets.List(related.Delete("", s.Set.Name)) {
		if secret := secrets[store.Name(set)]; secret != nil {
			others = append(others, OtherStore{Secret: secret, Orphaned: !exists(set)})
		}
	}
	return others
}

func agree(what string, old *Plan, decided *plan.Plan) {
	type request struct {
		ID       string
		CSR      []byte
		Usages   []x509.ExtKeyUsage
		Duration time.Duration
	}
	requests := func(all []issuer.Request) (plain []request) {
		for _, r := range all {
			plain = append(plain, request{r.ID, r.CSR.Raw, r.Usages, r.Duration})
		}
		return plain
	}
	for field, pair := range map[string][2]any{
		"Store": {old.Store, decided.Store}, "Releases": {old.Releases, decided.Releases}, "Secrets": {old.Secrets, decided.Secrets},
		"Status": {old.Status, decided.Status}, "TrustBundle": {old.TrustBundle, decided.TrustBundle}, "Marks": {old.Marks, decided.Marks},
		"Restart": {old.Restart, decided.Restart}, "Requests": {requests(old.Requests), requests(decided.Requests)},
		"Events": {old.Events, decided.Events}, "IssuanceFailures": {old.IssuanceFailures, decided.IssuanceFailures},
		"Recheck": {old.Recheck.UTC(), decided.Recheck.UTC()},
	} {
		if reflect.DeepEqual(pair[0], pair[1]) {
			continue
		}
		if a, b := encode(pair[0]), encode(pair[1]); a != b {
			at := 0
			for at < min(len(a), len(b)) && a[at] == b[at] {
				at++
			}
			from := max(at-300, 0)
			panic(Disagreement(fmt.Sprintf("%s%s differs:\nold %.700s\nnew %.700s", what, field, a[from:], b[from:])))
		}
	}
}

// Disagreement is what Compare panics with.
type Disagreement string

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	if string(text) == "[]" {
		return "null"
	}
	return string(text)
}

var (
	salt   string
	stream *mathrand.ChaCha8
)

// Seed takes over the process's source of random values.
func Seed(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1)
	stream = (*mathrand.ChaCha8)(reflect.ValueOf(rand.Reader).Elem().FieldByName("r").UnsafePointer())
}

func seed(parts ...any) { stream.Seed(sha256.Sum256(fmt.Appendln([]byte(salt), parts...))) }

type seeded struct{ state.Random }

func (g seeded) Value(secret string, key credentials.Key) ([]byte, error) {
	seed(secret, key.Name)
	return g.Random.Value(secret, key)
}

func (g seeded) PrivateKey(request state.KeyRequest) (crypto.Signer, error) {
	seed(request.Secret, request.IsCA)
	return g.Random.PrivateKey(request)
}

func (g seeded) Keystore(s keystore.File, content keystore.Content, password string, now time.Time) ([]byte, error) {
	seed(s.Key)
	return g.Random.Keystore(s, content, password, now)
}

var filling string
