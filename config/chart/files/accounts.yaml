# Generated from the profiles by `make generate`. DO NOT EDIT.
percona-mongodb: [percona-server-mongodb-operator,psmdb-operator]
scylla: [scylla-operator]
cassandra: [cass-operator-controller-manager,cass-operator,k8ssandra-operator-cass-operator]
k8ssandra: [k8ssandra-operator]
cloudnative-pg: [cnpg-manager,cloudnative-pg,cnpg-cloudnative-pg]
