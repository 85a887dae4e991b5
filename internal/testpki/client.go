package testpki

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
)

// ClientConfig trusts only the roots. If own has data, the client presents its tls.crt to any server that asks.
func ClientConfig(roots []byte, own map[string][]byte) (*tls.Config, error) {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(roots) {
		return nil, errors.New("the client has no root to trust")
	}
	if own == nil {
		return config, nil
	}
	pair, err := tls.X509KeyPair(own["tls.crt"], own["tls.key"])
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, err
}
