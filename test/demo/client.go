package main

import (
	"context"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/mongo"
)

const clientCertificate = `{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: checkout, namespace: shop}, spec: {
  secretName: checkout-tls, commonName: checkout, usages: [digital signature, client auth],
  issuerRef: {kind: ClusterIssuer, name: company-ca}}}`

// serveClient needs a node.
func (d demo) serveClient(ctx context.Context) {
	say("5. The members accept each other, and mongos is created.")
	d.await(ctx, "state=ready", "psmdb", "orders", "--output=jsonpath=state={.status.state}")
	d.kubectl(ctx, "get", "pods")
	d.certlatch(ctx, "status")

	say("6. A client that trusts only the company's CA writes through mongos.")
	must.Get(d.Kubectl(ctx, clientCertificate, "apply", "--filename=-"))
	d.await(ctx, "checkout-tls", "secrets")
	issued := d.secret(ctx, "checkout-tls")
	checkout := mongo.Client{CA: issued["ca.crt"], TLS: issued, Login: mongo.AdminOf(d.secret(ctx, "orders-users")), Retries: true}

	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	const address = "orders-mongos.shop.svc.cluster.local:27017"
	must.Do(checkout.Use(ctx, address, func(ctx context.Context, shop *driver.Database) error {
		orders := shop.Collection("orders")
		must.Get(orders.InsertOne(ctx, bson.M{"_id": "first", "item": "a latch"}))
		fmt.Printf("\nWrote to %s, and read back: %s\n", address, must.Get(orders.FindOne(ctx, bson.M{"_id": "first"}).Raw()))
		return nil
	}))
}

func (d demo) secret(ctx context.Context, name string) map[string][]byte {
	var secret corev1.Secret
	must.Do(d.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret))
	return secret.Data
}
