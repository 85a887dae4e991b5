package backend

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// rejection is a reply with a status other than success.
type rejection struct {
	status int
	// body is only ever searched. A set's author may be unable to reach the server, and must not
	// get to read its replies through status.
	body string
}

func (r *rejection) Error() string { return fmt.Sprintf("HTTP status %d", r.status) }

// isTemporary reports whether the same request may succeed later, with nobody having acted.
func (r *rejection) isTemporary() bool {
	passing := []int{http.StatusRequestTimeout, http.StatusPreconditionFailed, http.StatusTooManyRequests}
	return slices.Contains(passing, r.status) || r.status >= http.StatusInternalServerError
}

// hint explains the rejections that have a status, if it is set, and contain a text.
type hint struct {
	status  int
	text    string
	meaning string
}

// server names a server in messages.
type server struct {
	product string
	url     v1alpha1.IssuerURL
	// trustFix says what to do if its certificate is not trusted.
	trustFix string
}

func (s server) String() string { return s.product + " at " + string(s.url) }

// explain puts the failure of a step into words that are all ours, and the same each time.
func (s server) explain(step string, err error, hints ...hint) error {
	rejected, ok := errors.AsType[*rejection](err)
	if !ok {
		return fmt.Errorf("%s %s", s, s.whyUnanswered(err))
	}
	for _, hint := range hints {
		if (hint.status == 0 || hint.status == rejected.status) && strings.Contains(rejected.body, hint.text) {
			return refusedf("%s refused %s: %s", s, step, hint.meaning)
		}
	}
	switch {
	case rejected.status < http.StatusBadRequest:
		return refusedf("%s answered with a redirect, which certlatch does not follow; "+
			"set url to the server that answers by itself", s)
	case rejected.isTemporary():
		return fmt.Errorf("%s failed %s with %w; check that it is healthy", s, step, rejected)
	}
	return refusedf("%s refused %s with %v; its log gives the reason", s, step, rejected)
}

func (s server) whyUnanswered(err error) string {
	switch {
	case errors.Is(err, errLinkLocal):
		return "has a link-local or metadata address, which certlatch does not connect to; use another address"
	case errors.Is(err, errTooLarge):
		return "sent a reply of more than 1 MiB; check the url"
	case is[*net.DNSError](err):
		return "cannot be found in DNS; check the url"
	case errors.Is(err, context.DeadlineExceeded):
		return "did not answer in time; check that it runs, and that no network policy keeps certlatch from it"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "refuses connections; check that it runs, and the port in the url"
	case is[x509.HostnameError](err):
		return "has a certificate for other names; use one of those in the url"
	case is[x509.CertificateInvalidError](err):
		return "has a certificate that has expired or is otherwise invalid; renew it"
	case is[*tls.CertificateVerificationError](err):
		return "has a certificate that is not trusted; " + s.trustFix
	case is[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch):
		return "does not speak TLS; turn TLS on, as certlatch sends nothing without it"
	}
	return "broke off, or did not answer as " + s.product + " does; check the url, and that the server is healthy"
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
