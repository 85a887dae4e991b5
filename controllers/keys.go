package controllers

import (
	"context"
	"crypto"
	"crypto/x509"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
)

const maxKeyWorkers = 4

// keyMaker makes RSA keys outside the reconcile, since one can keep a core busy for seconds. It
// leaves a core to the rest, and namespaces take turns. Nothing here needs to outlast a restart.
type keyMaker struct {
	mutex   sync.Mutex
	sets    map[client.ObjectKey]*wantedKeys
	workers int
	// turn is how long a set may go on beginning keys before it saves them and queues again.
	turn time.Duration
	// clock counts arrivals and turns.
	clock int
	// wake has a set looked at again. Start sets it.
	wake func(set client.ObjectKey)
}

// wantedKeys has the keys that a set's last plan asked for.
type wantedKeys struct {
	uid  types.UID
	held bool
	// made has a nil value for a key that is being made, and waiting those that are yet to be begun.
	made    map[state.KeyRequest]*madeKey
	waiting []state.KeyRequest
	// lastTurn is zero until its first.
	arrived, lastTurn int
}

type madeKey struct {
	key crypto.Signer
	err error
}

func newKeyMaker() *keyMaker {
	return &keyMaker{turn: time.Second, sets: map[client.ObjectKey]*wantedKeys{}}
}

// Start makes it a source of the controller, whose reconciles begin only after this.
func (m *keyMaker) Start(_ context.Context, queue requestQueue) error {
	m.wake = func(set client.ObjectKey) { queue.Add(reconcile.Request{NamespacedName: set}) }
	return nil
}

// generator is the state.Generator of one decision. It notes which RSA keys that asks for.
type generator struct {
	state.Random
	made  map[state.KeyRequest]*madeKey
	asked []state.KeyRequest
}

func (g *generator) PrivateKey(request state.KeyRequest) (crypto.Signer, error) {
	if request.Spec.Algorithm != x509.RSA {
		return g.Random.PrivateKey(request)
	}
	g.asked = append(g.asked, request)
	if made := g.made[request]; made != nil {
		return made.key, made.err
	}
	return nil, state.ErrPending
}

// generatorFor returns one that has the keys which have been made for a set so far.
func (m *keyMaker) generatorFor(set *v1alpha1.SecretSet) *generator {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if known := m.sets[client.ObjectKeyFromObject(set)]; known != nil && known.uid == set.UID {
		return &generator{made: maps.Clone(known.made)}
	}
	return &generator{}
}

// want has the keys made that a set's plan asked for, and drops the set's others. So a key stays
// until it is in the store, and is not made again if its write or its certificate fails.
func (m *keyMaker) want(set *v1alpha1.SecretSet, asked []state.KeyRequest) {
	name := client.ObjectKeyFromObject(set)
	if len(asked) == 0 {
		m.forget(name)
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	keys := m.sets[name]
	if keys == nil || keys.uid != set.UID {
		m.clock++
		keys = &wantedKeys{uid: set.UID, arrived: m.clock, made: map[state.KeyRequest]*madeKey{}}
		m.sets[name] = keys
	}
	keys.held = isHeld(set)
	maps.DeleteFunc(keys.made, func(request state.KeyRequest, _ *madeKey) bool {
		return !slices.Contains(asked, request)
	})
	keys.waiting = nil
	for _, request := range asked {
		if _, begun := keys.made[request]; !begun && !slices.Contains(keys.waiting, request) {
			keys.waiting = append(keys.waiting, request)
		}
	}
	for range min(len(keys.waiting), min(max(runtime.GOMAXPROCS(0)-1, 1), maxKeyWorkers)-m.workers) {
		m.workers++
		go m.work()
	}
}

func (m *keyMaker) forget(set client.ObjectKey) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.sets, set)
}

// work makes keys until none is waiting.
func (m *keyMaker) work() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for set, keys := m.next(); keys != nil; set, keys = m.next() {
		m.clock++
		keys.lastTurn = m.clock
		for began := time.Now(); len(keys.waiting) > 0; {
			m.makeFirst(keys)
			if time.Since(began) >= m.turn {
				break
			}
		}
		m.wake(set)
	}
	m.workers--
}

// makeFirst makes the first key that is waiting. It lets go of the mutex meanwhile.
func (m *keyMaker) makeFirst(keys *wantedKeys) {
	request := keys.waiting[0]
	keys.waiting = keys.waiting[1:]
	keys.made[request] = nil
	m.mutex.Unlock()
	key, err := request.Spec.Generate()
	m.mutex.Lock()
	keys.made[request] = &madeKey{key, err}
}

// next returns the set whose turn it is, or nil keys. That is one in the namespace which has gone
// longest without a turn, and the same among its sets. Of those that have had none, one that holds
// its database goes first.
func (m *keyMaker) next() (client.ObjectKey, *wantedKeys) {
	lastTurns, waiting := map[string]int{}, []client.ObjectKey{}
	for set, keys := range m.sets {
		lastTurns[set.Namespace] = max(lastTurns[set.Namespace], keys.lastTurn)
		if len(keys.waiting) > 0 {
			waiting = append(waiting, set)
		}
	}
	if len(waiting) == 0 {
		return client.ObjectKey{}, nil
	}
	rank := func(set client.ObjectKey) []int {
		keys, idle := m.sets[set], 1
		if keys.held {
			idle = 0
		}
		return []int{lastTurns[set.Namespace], keys.lastTurn, idle, keys.arrived}
	}
	first := slices.MinFunc(waiting, func(a, b client.ObjectKey) int { return slices.Compare(rank(a), rank(b)) })
	return first, m.sets[first]
}
