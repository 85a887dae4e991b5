package snapshot

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// offers finds what the set may copy, and adds that to what it wants. Nothing is read in another
// namespace without its consent.
func (l loader) offers(ctx context.Context, wanted *Wanted) {
	snap := l.snap
	snap.Offers = map[reader.Object]state.Offer{}
	for _, request := range share.Requests(snap.Set) {
		by, names := BySecret, &wanted.OfEntries.Secrets
		if !request.Of.IsSecret() {
			by, names = ByConfigMap, &wanted.OfEntries.ConfigMaps
		}
		givers, err := l.source.SetsIn(ctx, request.Namespace, by, request.Of.Name())
		if request.Namespace == snap.Set.Namespace {
			givers = slices.DeleteFunc(slices.Clone(givers), l.isOwn)
		}
		offer := share.Answer(givers, request, snap.Set.Namespace)
		if err != nil {
			offer = state.Offer{Refusal: state.Waiting(v1alpha1.ReasonNotShared, "%v", err)}
		}
		snap.Offers[request.Copy] = offer
		if offer.Version != "" && request.Namespace != snap.Set.Namespace {
			*names = append(*names, request.Namespace+"/"+request.Of.Name())
		}
	}
}

// receivers finds the sets that ask for what this one shares. A namespace that cannot be read stops
// nothing else.
func (l loader) receivers(ctx context.Context) error {
	snap := l.snap
	snap.Unreachable = map[string]string{}
	for _, namespace := range share.Recipients(snap.Set) {
		found, err := l.source.SetsIn(ctx, namespace, ByGiver, snap.Set.Namespace)
		if err != nil {
			snap.Unreachable[namespace] = err.Error()
		}
		snap.Receivers = append(snap.Receivers, found...)
	}
	return nil
}

// relays finds the Secrets that the set would send on, and that another set has copied. Otherwise an
// author who may not read Secrets could slip one into what somebody else shares.
func (l loader) relays(ctx context.Context) error {
	snap := l.snap
	snap.Relayed = map[string]string{}
	for _, entry := range snap.Entries {
		name := cmp.Or(entry.From, entry.Name)
		secret := snap.Secrets[name]
		if !entry.Sends() || secret == nil || state.IsForeign(name) {
			continue
		}
		writer := ownership.SetOf(secret)
		if writer == "" || writer == snap.Set.Name || secret.Annotations[v1alpha1.OwnerAnnotation] != "" {
			continue
		}
		stored, err := l.source.Secret(ctx, store.Name(writer))
		if err != nil {
			return err
		}
		if stored == nil || !hasGenerated(stored, name) {
			snap.Relayed[name] = writer
		}
	}
	return nil
}

func hasGenerated(stored *corev1.Secret, secret string) bool {
	content, err := store.Decode(stored)
	return err == nil && content.Secrets[secret] != nil && content.Secrets[secret].Generated
}

func (l loader) peers(ctx context.Context) (err error) {
	if ca := l.snap.Issuer.CA; ca != "" && l.snap.Store.Rotation != nil {
		l.snap.Peers, err = l.otherSets(ctx, ByCA, ca)
	}
	return err
}

// receipt reads the Secret by which the operator shows that it has applied a password.
func (l loader) receipt(ctx context.Context) (err error) {
	snap := l.snap
	if snap.Database == nil || snap.Database.Receipt == "" {
		return nil
	}
	for _, editions := range snap.Store.Editions {
		if len(editions) > 0 && editions[len(editions)-1].Unapplied {
			snap.Receipt, err = l.source.Secret(ctx, snap.Database.Receipt)
			return err
		}
	}
	return nil
}

func (l loader) readers(ctx context.Context) error {
	if l.snap.ReadersAreInDoubt() {
		AddReaders(ctx, l.source, l.snap)
	}
	return nil
}

// AddReaders looks at the pods, as Load does by itself only while they are in doubt. A failure is
// noted in the snapshot, because it must not keep a certificate from being renewed.
func AddReaders(ctx context.Context, source Source, snap *state.Snapshot) {
	if snap.Readers != nil || snap.Fault != nil {
		return
	}
	pods, err := source.Readers(ctx, snap.Set.Namespace, snap.Objects(), lastChange(snap))
	snap.Readers = &state.Readers{Pods: pods, OfCopies: map[string][]reader.Pod{}}
	for namespace, objects := range unkeptCopies(snap) {
		pods, unread := source.Readers(ctx, namespace, objects, time.Time{})
		snap.Readers.OfCopies[namespace], err = pods, cmp.Or(err, unread)
	}
	if err != nil {
		snap.Readers = &state.Readers{Unread: err.Error()}
	}
}

// lastChange is a time by which the set's objects had their present data. A pod that is created
// later has that, so any list of pods that began later will do.
func lastChange(snap *state.Snapshot) time.Time {
	times := []time.Time{{}}
	for _, object := range snap.Objects() {
		var written time.Time
		if secret := snap.Secrets[object.Name()]; secret != nil && object.IsSecret() {
			written = ownership.LastWrite(secret)
		} else if configMap := snap.ConfigMaps[object.Name()]; configMap != nil {
			written = ownership.LastWrite(configMap)
		}
		times = append(times, written.Add(time.Second))
		for _, edition := range snap.Store.Editions[object] {
			times = append(times, edition.Since)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// unkeptCopies returns, by namespace and during a rotation, the copies that no set asks for any more.
func unkeptCopies(snap *state.Snapshot) map[string][]reader.Object {
	unkept := map[string][]reader.Object{}
	for _, c := range snap.Store.Copies {
		asks := func(set *v1alpha1.SecretSet) bool {
			return set.Namespace == c.Namespace &&
				slices.Contains(share.Requests(set),
					share.Request{Copy: c.Object, Namespace: snap.Set.Namespace, Of: c.Of})
		}
		if snap.Store.Rotation != nil && share.Consents(snap.Set, c.Of, c.Namespace) &&
			!slices.ContainsFunc(snap.Receivers, asks) {
			unkept[c.Namespace] = append(unkept[c.Namespace], c.Object)
		}
	}
	return unkept
}
