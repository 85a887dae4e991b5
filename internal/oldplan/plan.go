// Package oldplan is kept to be compared with package plan. It decides what to do for one SecretSet. Decide does no I/O and draws no random values:
// a Snapshot and the time go in, and a Plan comes out. Complete makes the material that it orders.
package oldplan

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Snapshot is everything that a decision depends on.
type Snapshot struct {
	Set *v1alpha1.SecretSet
	// Fault, if set, keeps the set from doing anything but report it.
	Fault *Fault

	// Database is nil if the set has none.
	Database *profile.Database
	Presence profile.Presence
	// Volumes are the database's claims, whether or not they hold data yet.
	Volumes []profile.Volume
	Gate    gate.State
	// HasPolicy is whether the database's admission policy is installed and bound.
	HasPolicy bool
	// FreezeUnconfirmed is set if the API server should enforce a freeze of this database, and was
	// not seen to do so before Secrets were read.
	FreezeUnconfirmed bool

	Entries []Entry
	// Secrets has the entries' Secrets, their sources and the set's Inputs, with nil for those that
	// do not exist.
	Secrets map[string]*corev1.Secret
	// Unread has the cause and the fix for each of those that was too large to be read.
	Unread map[string]string
	// ConfigMaps has the set's Inputs, and ServiceAccounts those that Accounts names.
	ConfigMaps      map[string]*corev1.ConfigMap
	ServiceAccounts map[string]*corev1.ServiceAccount
	Claims          []ownership.Claim
	// UnknownClaims says why Claims may be incomplete, or is "".
	UnknownClaims string
	// Others are the other sets that name any of the same Secrets.
	Others []*v1alpha1.SecretSet

	Store *store.Store
	// Authority is the store's CA, or nil if it has none.
	Authority *pki.Authority

	// Neighbours are the unrelated stores that have a record of a Secret which the set writes, by name.
	Neighbours map[string]*store.Store
	// Predecessors names the deleted sets that had the same database, or likewise none.
	Predecessors []string

	// IssuerRefusal says why the administrator does not allow the set's issuer, or is "".
	IssuerRefusal string
	// Members are the database's pods, if NeedsMembers.
	Members *Members
	// Answers has what the remote issuer has said so far, by the ID of each request.
	Answers map[string]Answer

	// made has the results of earlier orders.
	made map[order]material
}

// Plan is what to do: write Store, then Secrets, then Status. A plan that has orders is only a
// draft; see Complete.
type Plan struct {
	// Store is nil if the set has a Fault.
	Store *store.Store
	// Releases is whether writing Store releases the database.
	Releases bool
	// Secrets are to be updated if they have a resourceVersion, and created otherwise.
	Secrets []*corev1.Secret
	Status  v1alpha1.SecretSetStatus
	// TrustBundle, if set, is written like them, and after them.
	TrustBundle *corev1.ConfigMap
	// Marks are the volumes that are to get Store.Mark, once Store is saved.
	Marks []profile.Volume
	// Restart, if set, is the value for the database's restart field.
	Restart string
	// Requests are for the remote issuer, once Store is saved. Any other request is finished.
	Requests []issuer.Request
	// Events tell of the writes, once they are done.
	Events []Event
	// IssuanceFailures counts the orders and requests that failed.
	IssuanceFailures int
	// Recheck is when time alone will change the decision, or zero.
	Recheck time.Time

	// decision is what made the plan, for it to be amended after a write has failed.
	decision *decision
	orders   map[order]recipe
	// wantsRSA is set if a certificate or a CA that is under way has an RSA key.
	wantsRSA bool
}

// HasOrders reports whether material must be made before the plan can be carried out.
func (p *Plan) HasOrders() bool { return len(p.orders) > 0 }

// IsSlow reports whether making that material may take seconds.
func (p *Plan) IsSlow() bool { return p.HasOrders() && p.wantsRSA }
