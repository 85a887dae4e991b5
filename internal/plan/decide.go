// Package plan decides what to do for one SecretSet. It does no I/O: a snapshot, the time and a
// generator of new material go in, and a Plan comes out.
package plan

import (
	"time"

	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/publish"
	"github.com/certlatch/certlatch/internal/plan/readers"
	"github.com/certlatch/certlatch/internal/plan/release"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/rotation"
	"github.com/certlatch/certlatch/internal/plan/secrets"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/plan/status"
	"github.com/certlatch/certlatch/internal/plan/trigger"
)

// Decide works out what to write and what to report. It does not change the snapshot.
func Decide(snap *state.Snapshot, now time.Time, generator state.Generator) *Plan {
	if snap.Fault != nil {
		return Refuse(snap, snap.Fault, now)
	}
	if fault := custody.GuardBinding(snap); fault != nil {
		return Refuse(snap, fault, now)
	}

	// What is known of each Secret, and what is asked of it?
	d := custody.Open(snap, now, generator)
	d.Next.Freeze = release.Thaw(d)
	d.Next.Freeze, d.Next.Frozen = release.Admit(d)
	asked := trigger.Read(snap)
	d.Next.Asked = asked.Seen
	asked.MarkDue(d)

	// Is each right, and what must be written?
	decided := secrets.Decide(d, asked.CA)

	// May the database start, and what does it depend on from now on?
	gate := release.Decide(d, decided.Right)
	d.Next.Released, d.Next.Freeze = gate.Released, gate.Freeze
	if gate.Releases {
		d.Next.Freeze, d.Next.Frozen = release.Admit(d)
	}
	d.Next.Siblings, gate.ReleasesSiblings = release.Siblings(d, gate.Serves)
	unmarked := custody.RecordDependence(d, gate.Serves)
	custody.ForgetUnneeded(d)

	// Do clients and pods have the present certificates?
	bundle := publish.Decide(d)
	pods := rollout.Decide(d, gate.Releases)
	d.Next.Rollout = pods.Rollout
	for _, name := range pods.Swapped {
		// A question of the Secret's own comes first.
		if s := d.Secret(name); s.Outcome.Token == "" {
			s.Outcome = pods.Warning.And(s.Outcome)
		}
	}

	applications := readers.Decide(d, bundle, pods)
	d.Next.Editions, d.Next.Copies = applications.Editions, applications.Copies

	// If so, a change of CA takes its next step.
	rotated := rotation.Next(d.Next.Rotation, rotation.Gather(d, rotation.Stages{
		Decided: decided.Decided, SharedCA: decided.SharedCA,
		Bundle: bundle, Pods: pods.Progress, Readers: applications.Progress,
	}))
	d.Next.Rotation = rotated.Rotation

	d.Next.Shed()
	return newPlan(stages{d, decided, gate, unmarked, bundle, pods, applications, rotated})
}

// Refuse returns the plan of a set that can do nothing but report a fault.
func Refuse(snap *state.Snapshot, fault *state.Fault, now time.Time) *Plan {
	p := &Plan{Status: status.OfFault(snap, fault, now)}
	if freeze := p.Status.Freeze; freeze != nil {
		p.Recheck = freeze.Until.Time
	}
	return p
}
