package oldplan

import (
	"slices"

	"github.com/certlatch/certlatch/pkg/finding"
)

// Event is something that was done to a Secret or, if Secret is "", to the set as a whole. If it was
// done to several Secrets, the message names them and Secret is the first.
type Event struct{ Secret, Reason, Message string }

const issuedEvent = "Issued"

// deed is one thing that was done. Certificates are issued in bulk and each event costs a write, so
// those that were issued alike share one.
type deed struct {
	reason, what string
	secrets      []string
}

func (d *decision) event(it *item, reason, what string) {
	at := slices.IndexFunc(d.deeds, func(done deed) bool { return reason == issuedEvent && done.reason == reason && done.what == what })
	if at < 0 {
		d.deeds, at = append(d.deeds, deed{reason: reason, what: what}), len(d.deeds)
	}
	d.deeds[at].secrets = append(d.deeds[at].secrets, it.Name)
}

func (d *decision) hasEvent(it *item) bool {
	return slices.ContainsFunc(d.deeds, func(done deed) bool { return slices.Contains(done.secrets, it.Name) })
}

func (d *decision) secretEvents() []Event {
	var events []Event
	for _, done := range d.deeds {
		subject, names := "Secret ", make([]string, len(done.secrets))
		for i, name := range done.secrets {
			names[i] = d.Set.Namespace + "/" + name
		}
		if len(names) > 1 {
			subject = "Secrets "
		}
		events = append(events, Event{Secret: done.secrets[0], Reason: done.reason, Message: printable(subject + finding.List(names) + ": " + done.what)})
	}
	return events
}
