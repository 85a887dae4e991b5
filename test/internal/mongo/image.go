package mongo

import "github.com/certlatch/certlatch/test/internal/node"

// launcher runs MongoDB's own build on the flags for Percona's. It drops those for encryption at
// rest, which that build lacks, and has the server take little memory and stop promptly.
const launcher = `#!/bin/sh
program=${0##*/}
[ "$1" != --version ] || exec "/usr/bin/$program" --version
for flag; do
	shift
	case $flag in
	--enableEncryption | --encryptionKeyFile=* | --encryptionCipherMode=* | --relaxPermChecks | --wiredTigerCacheSizeGB=*) ;;
	*) set -- "$@" "$flag" ;;
	esac
done
case $program in
mongod) set -- "$@" --wiredTigerCacheSizeGB=0.25 --oplogSize=32 --setParameter=shutdownTimeoutMillisForSignaledShutdown=500 ;;
esac
exec "/usr/bin/$program" "$@" --setParameter=diagnosticDataCollectionEnabled=false
`

// entryPoint is for the operator's stand-in. The real operator brings its own.
const entryPoint = `set -e
cat /etc/mongodb-ssl/tls.key /etc/mongodb-ssl/tls.crt > /tmp/tls.pem
cat /etc/mongodb-ssl-internal/tls.key /etc/mongodb-ssl-internal/tls.crt > /tmp/tls-internal.pem
exec "$0" "$@" --bind_ip_all --tlsMode=requireTLS --clusterAuthMode=x509 \
	--tlsCertificateKeyFile=/tmp/tls.pem --tlsCAFile=/etc/mongodb-ssl/ca.crt \
	--tlsClusterFile=/tmp/tls-internal.pem --tlsClusterCAFile=/etc/mongodb-ssl-internal/ca.crt`

// Image has the mongod and mongos of the PATH, in place of Percona's. Its entry point takes the
// name of one, and its flags.
func Image() *node.Image {
	return node.Shell().Install("mongod", "mongos").
		Write("/usr/local/bin/mongod", launcher).Write("/usr/local/bin/mongos", launcher).Running("sh", "-c", entryPoint)
}
