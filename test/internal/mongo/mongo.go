// Package mongo runs real mongod and mongos from the data of Secrets, as processes on loopback or
// from an image, with the TLS flags that Percona's entry point gives them. Unlike Percona's default,
// they accept no invalid certificate.
package mongo

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Node runs servers that share the same Secrets.
type Node struct {
	cluster   *cluster.Cluster
	dir       string
	flags     []string
	clientTLS *tls.Config
	processes []*cluster.Process
}

// NewNode projects the data of the Secrets ssl and sslInternal.
func NewNode(c *cluster.Cluster, ssl, internal map[string][]byte) (*Node, error) {
	n, err := newNode(c, "--tlsMode=requireTLS", "--clusterAuthMode=x509")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{
		"tlsCertificateKeyFile": slices.Concat(ssl["tls.key"], ssl["tls.crt"]),
		"tlsCAFile":             ssl["ca.crt"],
		"tlsClusterFile":        slices.Concat(internal["tls.key"], internal["tls.crt"]),
		"tlsClusterCAFile":      internal["ca.crt"],
	}
	for flag := range files {
		n.flags = append(n.flags, "--"+flag+"="+filepath.Join(n.dir, flag))
	}
	// The operator and the probes present ssl as their client certificate.
	n.clientTLS, err = Client{CA: ssl["ca.crt"], TLS: ssl}.config()
	return n, errors.Join(err, cluster.WriteFiles(n.dir, files))
}

// NewPlainNode runs servers without TLS, for members that know each other by a key file.
func NewPlainNode(c *cluster.Cluster) (*Node, error) { return newNode(c) }

func newNode(c *cluster.Cluster, flags ...string) (*Node, error) {
	dir, err := os.MkdirTemp(c.Dir, "node-")
	return &Node{cluster: c, dir: dir, flags: append(flags, "--bind_ip=127.0.0.1", "--nounixsocket")}, err
}

// Stop kills every server.
func (n *Node) Stop() {
	for _, process := range n.processes {
		process.Stop()
	}
}

// Log returns what the servers have logged.
func (n *Node) Log() string {
	if len(n.processes) == 0 {
		return ""
	}
	return n.processes[0].Log()
}

// Mongod starts members of a replica set and returns their addresses.
func (n *Node) Mongod(ctx context.Context, replicaSet string, members int, flags ...string) ([]string, error) {
	var addresses []string
	for range members {
		data, err := os.MkdirTemp(n.dir, "data-")
		if err != nil {
			return nil, err
		}
		address, err := n.start(ctx, "mongod", append(flags, memberFlags(replicaSet, data)...))
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// Mongos starts a router and returns its address.
func (n *Node) Mongos(ctx context.Context, configDB string) (string, error) {
	return n.start(ctx, "mongos", []string{"--configdb=" + configDB})
}

func (n *Node) start(ctx context.Context, program string, flags []string) (string, error) {
	port, err := cluster.FreePort(ctx)
	if err != nil {
		return "", err
	}
	process, err := n.cluster.Run(ctx, filepath.Base(n.dir), nil, program, slices.Concat(n.flags, flags, []string{"--port=" + port})...)
	if err != nil {
		return "", err
	}
	n.processes = append(n.processes, process)
	return "localhost:" + port, nil
}

// Run sends a command to the admin database of one server, on a new connection. login may be nil.
func (n *Node) Run(ctx context.Context, address string, login *options.Credential, command bson.D) (bson.Raw, error) {
	settings := options.Client().SetHosts([]string{address}).SetDirect(true).SetTLSConfig(n.clientTLS).SetServerSelectionTimeout(2 * time.Second)
	if login != nil {
		settings.SetAuth(*login)
	}
	client, err := mongo.Connect(settings)
	if err != nil {
		return nil, err
	}
	reply, err := client.Database("admin").RunCommand(ctx, command).Raw()
	return reply, errors.Join(err, client.Disconnect(ctx))
}

// Initiate asks the first member to form a replica set with the others, and to lead it.
func (n *Node) Initiate(ctx context.Context, replicaSet string, addresses []string) error {
	_, err := n.Run(ctx, addresses[0], nil, Initiate(replicaSet, addresses, bson.M{"electionTimeoutMillis": 3000}, "priority"))
	return err
}

func memberFlags(replicaSet, data string) []string {
	return []string{"--auth", "--replSet=" + replicaSet, "--dbpath=" + data, "--wiredTigerCacheSizeGB=0.25", "--oplogSize=32"}
}

// Initiate returns the command that forms a replica set. The fields onlyFirst are 1 for the first
// member and 0 for the others.
func Initiate(replicaSet string, addresses []string, settings bson.M, onlyFirst ...string) bson.D {
	var members bson.A
	for i, address := range addresses {
		member := bson.M{"_id": i, "host": address}
		for _, field := range onlyFirst {
			member[field] = max(1-i, 0)
		}
		members = append(members, member)
	}
	return bson.D{{Key: "replSetInitiate", Value: bson.M{"_id": replicaSet, "members": members, "settings": settings}}}
}

// CreateRoot returns the command that creates a root user, and waits until so many members have it.
func CreateRoot(login *options.Credential, copies int) bson.D {
	return bson.D{{Key: "createUser", Value: login.Username}, {Key: "pwd", Value: login.Password},
		{Key: "roles", Value: bson.A{"root"}}, {Key: "writeConcern", Value: bson.M{"w": copies, "wtimeout": 60_000}}}
}

// AdminOf returns the login of the user admin in the data of Percona's users Secret.
func AdminOf(users map[string][]byte) *options.Credential {
	return &options.Credential{Username: string(users["MONGODB_USER_ADMIN_USER"]), Password: string(users["MONGODB_USER_ADMIN_PASSWORD"])}
}
