package mongo

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Pair is a replica set of two members that know each other by X.509. It tries certificates without
// a restart, which would take seconds. Its members use TLS between them, and it commands them
// without, so that it keeps control whatever they load.
type Pair struct {
	node      *Node
	addresses []string
	clients   []*mongo.Client
}

// StartPair forms the set on the data of a TLS Secret.
func StartPair(ctx context.Context, c *cluster.Cluster, data map[string][]byte) (_ *Pair, err error) {
	node, err := newNode(c, "--tlsMode=preferTLS", "--clusterAuthMode=x509")
	if err != nil {
		return nil, err
	}
	p := &Pair{node: node}
	defer func() {
		if err != nil {
			p.Stop()
		}
	}()
	if err := p.project(data); err != nil {
		return nil, err
	}
	p.addresses, err = node.Mongod(ctx, "pair", 2, "--tlsCertificateKeyFile="+filepath.Join(node.dir, "tls.pem"), "--tlsCAFile="+filepath.Join(node.dir, "ca.crt"))
	if err != nil {
		return nil, err
	}
	login, err := node.Form(ctx, "pair", p.addresses)
	if err != nil {
		return nil, err
	}
	for _, address := range p.addresses {
		client, err := mongo.Connect(options.Client().SetHosts([]string{address}).SetDirect(true).SetAuth(*login))
		if err != nil {
			return nil, err
		}
		p.clients = append(p.clients, client)
	}
	return p, nil
}

// Stop kills the members.
func (p *Pair) Stop() {
	defer p.node.Stop()
	for _, client := range p.clients {
		_ = client.Disconnect(context.Background())
	}
}

func (p *Pair) project(data map[string][]byte) error {
	return cluster.WriteFiles(p.node.dir, map[string][]byte{"tls.pem": slices.Concat(data["tls.key"], data["tls.crt"]), "ca.crt": data["ca.crt"]})
}

// Try has both members load the data of a TLS Secret, and one call the other on a new connection.
// It returns what they have against it.
func (p *Pair) Try(ctx context.Context, data map[string][]byte) error {
	if err := p.project(data); err != nil {
		return err
	}
	for _, client := range p.clients {
		if err := client.Database("admin").RunCommand(ctx, bson.D{{Key: "rotateCertificates", Value: 1}}).Err(); err != nil {
			return err
		}
	}
	admin := p.clients[0].Database("admin")
	if err := admin.RunCommand(ctx, bson.D{{Key: "dropConnections", Value: 1}, {Key: "hostAndPort", Value: p.addresses[1:]}}).Err(); err != nil {
		return err
	}
	// A heartbeat needs a member's rights. The third outcome seen is of one that began after the drop.
	var seen []time.Time
	return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		var status struct {
			Members []struct {
				Health    int       `bson:"health"`
				Heartbeat time.Time `bson:"lastHeartbeat"`
				Message   string    `bson:"lastHeartbeatMessage"`
			}
		}
		if err := admin.RunCommand(ctx, bson.D{{Key: "replSetGetStatus", Value: 1}}).Decode(&status); err != nil {
			return false, err
		}
		peer := status.Members[1]
		seen = slices.CompactFunc(append(seen, peer.Heartbeat), time.Time.Equal)
		if len(seen) == 3 && peer.Health == 0 {
			return false, fmt.Errorf("the heartbeat failed: %s", peer.Message)
		}
		return len(seen) == 3, nil
	})
}

// Form initiates a replica set in which only the first member votes, so that it leads whatever
// happens to the others. It returns the login of a root user once every member has it.
func (n *Node) Form(ctx context.Context, replicaSet string, addresses []string) (*options.Credential, error) {
	login := &options.Credential{Username: "root", Password: "root"}
	for _, command := range []bson.D{
		Initiate(replicaSet, addresses, bson.M{"heartbeatIntervalMillis": 50}, "priority", "votes"),
		CreateRoot(login, len(addresses)),
	} {
		if err := cluster.Within(ctx, 2*time.Minute, func(ctx context.Context) error {
			_, err := n.Run(ctx, addresses[0], nil, command)
			return err
		}); err != nil {
			return nil, err
		}
	}
	return login, nil
}
