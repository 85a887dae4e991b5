package mongo

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Client is what a client knows and has.
type Client struct {
	// CA holds the roots that it trusts.
	CA []byte
	// TLS holds its tls.crt and tls.key.
	TLS map[string][]byte
	// Login may be nil.
	Login *options.Credential
	// Retries lets the driver try again, as it does by default, after anything but a failure of TLS.
	Retries bool
}

func (c Client) config() (*tls.Config, error) {
	pair, err := tls.X509KeyPair(c.TLS["tls.crt"], c.TLS["tls.key"])
	config := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	config.RootCAs.AppendCertsFromPEM(c.CA)
	return config, err
}

// Use calls use with new connections to one server, or to routers whose addresses have commas
// between them. If those fail, it returns why at once.
func (c Client) Use(ctx context.Context, address string, use func(context.Context, *mongo.Database) error) error {
	config, err := c.config()
	if err != nil {
		return err
	}

	// The driver would otherwise retry, and hide the very failures that tests look for.
	attempt, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	hosts := strings.Split(address, ",")
	settings := options.Client().SetHosts(hosts).SetDirect(len(hosts) == 1).SetTLSConfig(config).
		SetRetryReads(c.Retries).SetRetryWrites(c.Retries).SetServerMonitoringMode(options.ServerMonitoringModePoll).
		SetServerMonitor(&event.ServerMonitor{ServerHeartbeatFailed: func(e *event.ServerHeartbeatFailedEvent) {
			if !c.Retries || strings.Contains(e.Failure.Error(), "tls: ") {
				fail(e.Failure)
			}
		}})
	if c.Login != nil {
		settings.SetAuth(*c.Login)
	}
	client, err := mongo.Connect(settings)
	if err != nil {
		return err
	}
	defer func() { _ = client.Disconnect(attempt) }()
	return errors.Join(use(attempt, client.Database("shop")), context.Cause(attempt))
}

// Role is what a member is at the moment.
type Role struct {
	IsWritablePrimary bool `bson:"isWritablePrimary"`
	Secondary         bool
}

// RoleOf asks a member.
func RoleOf(ctx context.Context, db *mongo.Database) (role Role, err error) {
	err = db.RunCommand(ctx, bson.D{{Key: "hello", Value: 1}}).Decode(&role)
	return role, err
}
