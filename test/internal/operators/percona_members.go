package operators

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/test/internal/mongo"
)

// deployment is a database whose pods run MongoDB. The real operator begins through a shell in a
// pod. Its stand-in logs in with the members' own certificate instead.
type deployment struct {
	percona
	client mongo.Client
}

func newDeployment(db percona, ssl, internal *corev1.Secret) deployment {
	return deployment{db, mongo.Client{CA: ssl.Data["ca.crt"], TLS: internal.Data, Login: &options.Credential{AuthMechanism: "MONGODB-X509"}}}
}

// hosts returns the addresses of a component's pods, or that of the routers' Service.
func (c component) hosts(db percona) (hosts []string) {
	service := db.GetName() + "-" + c.Name
	domain := fmt.Sprintf("%s.%s.svc.cluster.local:%d", service, db.GetNamespace(), mongoPort)
	if c.Name == routers {
		return []string{domain}
	}
	for i := range max(c.Size, 1) {
		hosts = append(hosts, fmt.Sprintf("%s-%d.%s", service, i, domain))
	}
	return hosts
}

func (c component) seedList(db percona) string { return c.Name + "/" + strings.Join(c.hosts(db), ",") }

// form makes a replica set of a component's pods, or gives the routers their shards. It may be called again.
func (d deployment) form(ctx context.Context, c component, users map[string][]byte) error {
	if c.Name != routers {
		initiate := mongo.Initiate(c.Name, c.hosts(d.percona), bson.M{"electionTimeoutMillis": 4000})
		return d.run(ctx, c, append([]bson.D{initiate}, forEach(users, "createUser")...))
	}
	var commands []bson.D
	for _, shard := range d.spec.Replsets {
		commands = append(commands, bson.D{{Key: "addShard", Value: shard.seedList(d.percona)}})
	}
	return d.run(ctx, c, commands)
}

// applyUsers sets changed passwords, and only then notes them in the operator's own copy.
func (s *standIn) applyUsers(ctx context.Context, d deployment, users, applied *corev1.Secret) error {
	if maps.EqualFunc(users.Data, applied.Data, bytes.Equal) {
		return nil
	}
	for _, c := range d.spec.components() {
		if err := d.run(ctx, c, forEach(users.Data, "updateUser")); err != nil {
			return err
		}
	}
	applied.Data = users.Data
	return s.Update(ctx, applied)
}

// forEach returns a command for each user of the Secret.
func forEach(users map[string][]byte, verb string) (commands []bson.D) {
	for key, name := range users {
		if role, isName := strings.CutSuffix(key, "_USER"); isName {
			commands = append(commands, bson.D{
				{Key: verb, Value: string(name)}, {Key: "pwd", Value: string(users[role+"_PASSWORD"])}, {Key: "roles", Value: bson.A{"root"}},
			})
		}
	}
	return commands
}

// run tries each host, since only the one that leads takes writes.
func (d deployment) run(ctx context.Context, c component, commands []bson.D) (err error) {
	const alreadyInitialized, userExists = 23, 51003
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for _, host := range c.hosts(d.percona) {
		err = d.client.Use(ctx, host, func(ctx context.Context, db *driver.Database) error {
			for _, command := range commands {
				err := db.Client().Database("admin").RunCommand(ctx, command).Err()
				if answer, _ := errors.AsType[driver.CommandError](err); err != nil && answer.Code != alreadyInitialized && answer.Code != userExists {
					return err
				}
			}
			return nil
		})
		if err == nil {
			break
		}
	}
	return err
}
