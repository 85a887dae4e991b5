package operators

import (
	"crypto/rand"
	"encoding/base64"
)

// PerconaUsers returns the data of a complete users Secret, with new passwords.
func PerconaUsers() map[string][]byte {
	data := map[string][]byte{}
	for role, name := range map[string]string{
		"BACKUP": "backup", "CLUSTER_ADMIN": "clusterAdmin", "CLUSTER_MONITOR": "clusterMonitor",
		"DATABASE_ADMIN": "databaseAdmin", "USER_ADMIN": "userAdmin",
	} {
		data["MONGODB_"+role+"_USER"] = []byte(name)
		data["MONGODB_"+role+"_PASSWORD"] = []byte(rand.Text())
	}
	return data
}

// PerconaEncryptionKey returns the data of a Secret with a new encryption key.
func PerconaEncryptionKey() map[string][]byte {
	key := make([]byte, 32)
	_, _ = rand.Read(key)
	return map[string][]byte{"encryption-key": base64.StdEncoding.AppendEncode(nil, key)}
}
