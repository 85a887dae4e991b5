package mongo

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"sync/atomic"
	"syscall"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/node"
)

// ReplicaSet runs its members as pods that mount the volumes ssl and ssl-internal, as Percona's do.
type ReplicaSet struct {
	Cluster *cluster.Cluster
	Name    string

	formed atomic.Bool
	latest atomic.Pointer[cluster.Process]
}

// Member is a node.Program.
func (r *ReplicaSet) Member(ctx context.Context, pod node.Pod) (node.Process, error) {
	ssl, sslErr := pod.Read("ssl")
	internal, internalErr := pod.Read("ssl-internal")
	member, err := NewNode(r.Cluster, ssl, internal)
	if err := errors.Join(sslErr, internalErr, err); err != nil {
		return node.Process{}, err
	}
	process, err := r.Cluster.Run(ctx, "mongod-"+pod.Namespace, nil, "mongod", slices.Concat(member.flags, memberFlags(r.Name, pod.Data), []string{
		// By default a member lingers for 15 seconds, to let its clients move.
		"--port=" + pod.Port, "--setParameter=shutdownTimeoutMillisForSignaledShutdown=500", "--setParameter=diagnosticDataCollectionEnabled=false",
	})...)
	if err != nil {
		return node.Process{}, err
	}
	r.latest.Store(process)
	return node.Process{
		Probe: func(ctx context.Context) error {
			return Client{CA: ssl["ca.crt"], TLS: ssl}.Use(ctx, pod.Port, func(ctx context.Context, db *mongo.Database) error {
				role, err := RoleOf(ctx, db)
				if err == nil && r.formed.Load() && !role.IsWritablePrimary && !role.Secondary {
					return errors.New("not yet a member again")
				}
				return err
			})
		},
		Stop: func() {
			if process.OS.Signal(syscall.SIGTERM) == nil {
				_, _ = process.OS.Wait()
			}
			process.Stop()
		},
	}, nil
}

// Form makes the running members a set in which any may lead, with the client's login as its root.
func (r *ReplicaSet) Form(ctx context.Context, client Client, ports []string) error {
	var addresses []string
	for _, port := range ports {
		addresses = append(addresses, "localhost:"+port)
	}
	settings := bson.M{"electionTimeoutMillis": 4000, "heartbeatIntervalMillis": 250}
	commands := []bson.D{initiate(r.Name, addresses, settings), CreateRoot(client.Login, len(ports))}
	client.Login = nil
	for _, command := range commands {
		if err := cluster.Until(ctx, func(ctx context.Context) (err error) {
			for _, port := range ports {
				if err = client.Use(ctx, port, func(ctx context.Context, db *mongo.Database) error {
					return db.Client().Database("admin").RunCommand(ctx, command).Err()
				}); err == nil {
					break
				}
			}
			return err
		}); err != nil {
			return err
		}
	}
	r.formed.Store(true)
	return nil
}

// Log returns what every member has logged.
func (r *ReplicaSet) Log() string { return r.latest.Load().Log() }

// Client is what a client knows and has.
type Client struct {
	// CA holds the roots that it trusts.
	CA []byte
	// TLS holds its tls.crt and tls.key.
	TLS map[string][]byte
	// Login may be nil.
	Login *options.Credential
}

func (c Client) config() (*tls.Config, error) {
	pair, err := tls.X509KeyPair(c.TLS["tls.crt"], c.TLS["tls.key"])
	config := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool(), ServerName: "localhost", MinVersion: tls.VersionTLS12}
	config.RootCAs.AppendCertsFromPEM(c.CA)
	return config, err
}

// Use calls use with new connections to one member. If those fail, it returns why at once.
func (c Client) Use(ctx context.Context, port string, use func(context.Context, *mongo.Database) error) error {
	config, err := c.config()
	if err != nil {
		return err
	}

	// The driver would otherwise retry, and hide the very failures that tests look for.
	attempt, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	settings := options.Client().SetHosts([]string{"127.0.0.1:" + port}).SetDirect(true).SetTLSConfig(config).
		SetRetryReads(false).SetRetryWrites(false).SetServerMonitoringMode(options.ServerMonitoringModePoll).
		SetServerMonitor(&event.ServerMonitor{ServerHeartbeatFailed: func(e *event.ServerHeartbeatFailedEvent) { fail(e.Failure) }})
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
