- name: the example
  file: examples/scylla/database.yaml
  needs: orders-agent-config/scylla-manager-agent.yaml orders-tls!
  origins: {named: orders-agent-config orders-tls}
- name: a rack that names nothing
  spec: {datacenter: {racks: [{}]}}
  owns: [db-local-serving-certs]
- name: an agent config, and volumes of which two are mounted
  spec:
    datacenter:
      racks:
      - {}
      - scyllaAgentConfig: a
        volumes:
        - {name: server, secret: {secretName: b}}
        - {name: agent, projected: {sources: [{secret: {name: c}}]}}
        - {name: spare, secret: {secretName: unused}}
        volumeMounts: [{name: server}]
        agentVolumeMounts: [{name: agent}]
  needs: a/scylla-manager-agent.yaml b! c!
- name: Alternator with the operator's certificate
  spec: {alternator: {}}
  owns: [db-alternator-local-serving-certs]
- name: Alternator with the user's certificate
  spec: {alternator: {servingCertificate: {type: UserManaged, userManagedOptions: {secretName: x}}}}
  needs: db-alternator-local-serving-certs
  leaves: [db-alternator-local-serving-certs]
  origins: {named: db-alternator-local-serving-certs}
- name: up
  status: {readyMembers: 1, conditions: [{type: Available, status: "True"}]}
  ready: true
  started: true
