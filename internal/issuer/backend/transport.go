package backend

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"
)

const (
	// maxReply leaves room for a chain of 16 large certificates, or a page of 100 provisioners.
	maxReply     = 1 << 20
	maxHeaders   = 64 << 10
	replyTimeout = 15 * time.Second
)

var (
	errTooLarge  = errors.New("the reply is too large")
	errLinkLocal = errors.New("the address is link-local")

	// awsMetadata is the one metadata address of a large cloud that is not link-local.
	awsMetadata = netip.MustParseAddr("fd00:ec2::254")
)

// transport carries the requests of one call to Sign, to a server that a set's author chose. It
// bounds every reply, and turns any but a success into a rejection, so that no client library
// follows a redirect or quotes the server.
type transport struct {
	// ctx is that of Sign, as some of step's client takes none.
	ctx  context.Context
	base *http.Transport
}

func newTransport(ctx context.Context, config *tls.Config) transport {
	return transport{ctx: ctx, base: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dialer.DialContext,
		TLSClientConfig:        config,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxHeaders,
	}}
}

// dialer checks an address once it is resolved, so that no name can stand in for a refused one.
var dialer = &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
	host, _, err := net.SplitHostPort(address)
	return errors.Join(err, checkHost(host))
}}

// checkHost keeps certlatch away from the services of the node that it runs on.
func checkHost(host string) error {
	address, _ := netip.ParseAddr(host)
	address = address.Unmap().WithZone("")
	if address.IsLinkLocalUnicast() || address == awsMetadata {
		return errLinkLocal
	}
	return nil
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// Behind a proxy, the dialer sees only the proxy's address.
	if err := checkHost(request.URL.Hostname()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(t.ctx, replyTimeout)
	defer cancel()
	response, err := t.base.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	_ = response.Body.Close()
	switch {
	case err != nil || ctx.Err() != nil:
		return nil, errors.Join(err, ctx.Err())
	case len(body) > maxReply:
		return nil, errTooLarge
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, &rejection{status: response.StatusCode, body: string(body)}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
