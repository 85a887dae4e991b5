# Generated from the profiles by `make generate`. DO NOT EDIT.
cassandra:
- cass-operator-controller-manager
- cass-operator
- k8ssandra-operator-cass-operator
cloudnative-pg:
- cnpg-manager
- cloudnative-pg
- cnpg-cloudnative-pg
crunchy:
- pgo
k8ssandra:
- k8ssandra-operator
mariadb:
- mariadb-operator
percona-mongodb:
- percona-server-mongodb-operator
- psmdb-operator
percona-xtradb:
- percona-xtradb-cluster-operator
- pxc-operator
rabbitmq:
- rabbitmq-cluster-operator
scylla:
- scylla-operator
zalando:
- postgres-operator
