// Package rabbitmq has an image with the distribution's RabbitMQ, and a client for it.
package rabbitmq

import (
	"context"
	"errors"
	"os"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/node"
)

// packages is the folder that make unpacks them in.
func packages() string { return cluster.Path("bin", "debian-rabbitmq") }

// IsInstalled reports whether Image can be made.
func IsInstalled() bool {
	_, err := os.Stat(packages())
	return err == nil
}

// Image runs the server as the user 999, with its files where the usual image has them.
func Image() *node.Image {
	image := node.Shell().WithBash().Unpacked(packages(), "usr/lib/erlang", "usr/lib/rabbitmq", "usr/bin/erl", "usr/bin/escript", "usr/bin/epmd")
	for _, program := range []string{"rabbitmq-server", "rabbitmqctl", "rabbitmq-plugins", "rabbitmq-queues", "rabbitmq-upgrade"} {
		image.Write("/usr/bin/"+program, "#!/bin/sh\nexec /usr/lib/rabbitmq/bin/"+program+` "$@"`)
	}
	// Erlang's schedulers would spin at the other tests' expense.
	return image.Setting("HOME=/var/lib/rabbitmq", "LANG=C.UTF-8", "RABBITMQ_LOGS=-", "RABBITMQ_LOG_BASE=/var/lib/rabbitmq",
		"ERL_FLAGS=+S 1 +sbwt none +sbwtdcpu none +sbwtdio none +Q 1024").
		Write("/etc/passwd", "rabbitmq:x:999:999::/var/lib/rabbitmq:/bin/sh\n").As("999").Running("rabbitmq-server")
}

// Client is what a client knows and has.
type Client struct {
	// URI has the login, and the name that the server's certificate must have.
	URI string
	// CA holds the roots that the client trusts.
	CA []byte
	// TLS, if set, holds the client's tls.crt and tls.key.
	TLS map[string][]byte
}

// Publish leaves a lasting message in a queue, on a new connection. It returns how many were there before.
func (c Client) Publish(ctx context.Context, queue string) (before int, err error) {
	config, err := testpki.ClientConfig(c.CA, c.TLS)
	if err != nil {
		return 0, err
	}
	connection, err := amqp.DialTLS(c.URI, config)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, connection.Close()) }()
	channel, err := connection.Channel()
	if err != nil {
		return 0, err
	}
	const durable = true
	declared, err := channel.QueueDeclare(queue, durable, false, false, false, nil)
	if err := errors.Join(err, channel.Confirm(false)); err != nil {
		return 0, err
	}
	receipt, err := channel.PublishWithDeferredConfirmWithContext(ctx, "", queue, true, false, amqp.Publishing{DeliveryMode: amqp.Persistent})
	if err == nil && !receipt.Wait() {
		err = errors.New("the server did not confirm the message")
	}
	return declared.Messages, err
}
