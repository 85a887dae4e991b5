package plan

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// sharedAuthority makes the CA of an entry with the role ca, once.
func (d *decision) sharedAuthority(it *item) result {
	if len(it.record.Data) > 0 {
		return result{}
	}
	made, unfilled := d.drawAuthority(it)
	if unfilled.ready() {
		it.record.Type = corev1.SecretTypeTLS
		d.drawn(it, made)
	}
	return unfilled
}

func (d *decision) drawAuthority(it *item) (map[string][]byte, result) {
	if lost := d.guardDraw(it, "its CA"); !lost.ready() {
		return nil, lost
	}
	made, unfilled := d.collect(it, "authority", newAuthority(d.authoritySubject(it.Name), pki.KeySpec{}))
	if unfilled.ready() {
		d.event(it, "Generated", "generated a CA")
	}
	return made, unfilled
}

func (d *decision) authoritySubject(name string) pki.Subject {
	return pki.Subject{Organizations: []string{"certlatch"}, OrganizationalUnits: []string{d.Set.Namespace}, CommonName: commonName(name)}
}

func (d *decision) checkAuthority(it *item, data map[string][]byte) result {
	authority, fault := pki.OpenAuthority(data, d.now)
	if fault != nil {
		return d.weigh(it, []*finding.Finding{fault})
	}
	d.recheckAt(authority.Expiry().Add(time.Second))
	return result{expiry: authority.Expiry()}
}
