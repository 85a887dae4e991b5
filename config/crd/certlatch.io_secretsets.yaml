---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: secretsets.certlatch.io
spec:
  group: certlatch.io
  names:
    kind: SecretSet
    listKind: SecretSetList
    plural: secretsets
    shortNames:
    - sset
    singular: secretset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.database.name
      name: Database
      type: string
    - jsonPath: .spec.database.kind
      name: Kind
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Released")].status
      name: Released
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SecretSet looks after the TLS and credential Secrets of one database. It waits for those that others
          issue, generates the rest, and holds the database until all of them are right.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which Secrets the database needs and who provides
              each.
            properties:
              database:
                description: |-
                  Database is the database to hold, in the set's namespace. It need not exist yet, and can have
                  only one set. Without this field the set only provides Secrets. Once the database has started,
                  changing or removing this field needs an override. A StatefulSet brings along every other
                  whose pods have the label certlatch.io/set with this set's name.
                properties:
                  group:
                    description: Group is the resource's API group. It may be left
                      out while the kind is unambiguous.
                    maxLength: 253
                    type: string
                  kind:
                    description: |-
                      Kind is that of the database resource, such as StatefulSet. The controller must have a profile
                      for it, either built in or from the cluster's administrator.
                    maxLength: 63
                    pattern: ^[A-Za-z][A-Za-z0-9]*$
                    type: string
                  name:
                    description: Name is the resource's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - kind
                - name
                type: object
              deletion:
                description: |-
                  Deletion says what becomes of the Secrets and the store when the set is deleted. By default
                  they stay.
                properties:
                  policy:
                    description: |-
                      Policy is Retain, the default, or Delete to remove the Secrets that certlatch made, the store
                      and the trust bundle. The set itself goes at once. The rest follows when no database, workload
                      or volume that may depend on it is left, and no set claims it.
                    enum:
                    - Retain
                    - Delete
                    type: string
                required:
                - policy
                type: object
              freeze:
                description: Freeze configures the time during the database's first
                  start in which its Secrets may not change.
                properties:
                  timeout:
                    description: |-
                      Timeout ends the freeze even if the database never becomes ready. The default is 30m, the maximum
                      is 24h, and 0s turns the freeze off. A change does not affect a freeze that has begun.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 24h, in the units h, m and s, such
                        as 45m
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(h|m|s))+$') &&
                        duration(self) <= duration('24h')
                type: object
              issuer:
                description: |-
                  Issuer chooses who signs generated certificates. Give exactly one of its fields, or omit it for
                  the set's built-in CA. If the issuer fails, certlatch waits for it and never uses another.
                maxProperties: 1
                minProperties: 1
                properties:
                  ca:
                    description: |-
                      CA signs with a CA whose key is in a Secret: your own, or one that a set generates with the
                      role ca for several sets to share.
                    properties:
                      name:
                        description: |-
                          Name is a Secret in the set's namespace with the CA's tls.crt and tls.key. If the CA is an
                          intermediate, its root must be in ca.crt or at the end of tls.crt.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        x-kubernetes-validations:
                        - message: names that end in -certlatch-store are kept for
                            the stores of SecretSets
                          rule: '!self.endsWith(''-certlatch-store'')'
                    required:
                    - name
                    type: object
                  certManager:
                    description: CertManager sends CertificateRequests to an issuer
                      of cert-manager, or to an external one.
                    properties:
                      group:
                        description: Group is the issuer's API group. The default
                          is cert-manager.io.
                        maxLength: 253
                        type: string
                      kind:
                        description: Kind is the issuer's kind. The default is Issuer.
                        maxLength: 63
                        type: string
                      name:
                        description: Name is the issuer's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      trust:
                        description: |-
                          Trust names either a Secret or a ConfigMap whose CAs become ca.crt. Use it for an issuer that
                          does not return its root.
                        maxProperties: 1
                        minProperties: 1
                        properties:
                          configMap:
                            description: ConfigMap holds the certificates, by default
                              under the key ca.crt.
                            properties:
                              key:
                                description: Key is the key, if it is not the default.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                                x-kubernetes-validations:
                                - message: names that end in -certlatch-store are
                                    kept for the stores of SecretSets
                                  rule: '!self.endsWith(''-certlatch-store'')'
                            required:
                            - name
                            type: object
                          secret:
                            description: Secret holds the certificates, by default
                              under the key ca.crt.
                            properties:
                              key:
                                description: Key is the key, if it is not the default.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                                x-kubernetes-validations:
                                - message: names that end in -certlatch-store are
                                    kept for the stores of SecretSets
                                  rule: '!self.endsWith(''-certlatch-store'')'
                            required:
                            - name
                            type: object
                        type: object
                    required:
                    - name
                    type: object
                  stepCA:
                    description: StepCA asks a step-ca server directly.
                    properties:
                      password:
                        description: |-
                          Password is the Secret with the provisioner's password, by default under the key password.
                          The Secret must have the annotation certlatch.io/issuer-url, with the value of url.
                        properties:
                          key:
                            description: Key is the key, if it is not the default.
                            maxLength: 253
                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                            type: string
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                            x-kubernetes-validations:
                            - message: names that end in -certlatch-store are kept
                                for the stores of SecretSets
                              rule: '!self.endsWith(''-certlatch-store'')'
                        required:
                        - name
                        type: object
                      provisioner:
                        description: Provisioner is the name of a JWK provisioner.
                        maxLength: 253
                        minLength: 1
                        type: string
                      rootFingerprint:
                        description: |-
                          RootFingerprint is the SHA-256 of the server's root certificate, as step certificate
                          fingerprint prints it. Nothing is sent to a server that has another root.
                        maxLength: 64
                        pattern: ^[0-9a-fA-F]{64}$
                        type: string
                      url:
                        description: |-
                          URL is the server's address, as https://HOST or https://HOST:PORT. The controller must be
                          configured to allow it.
                        maxLength: 300
                        type: string
                        x-kubernetes-validations:
                        - message: must be https://HOST or https://HOST:PORT, with
                            no path or user name
                          rule: self.matches('^https://([A-Za-z0-9]([-.A-Za-z0-9]*[A-Za-z0-9])?|[[][0-9a-fA-F:.]+[]])(:[0-9]{1,5})?/?$')
                    required:
                    - password
                    - provisioner
                    - rootFingerprint
                    - url
                    type: object
                  vault:
                    description: Vault asks the PKI engine of a Vault server.
                    properties:
                      auth:
                        description: Auth says how to log in. Give either kubernetes
                          or token.
                        maxProperties: 1
                        minProperties: 1
                        properties:
                          kubernetes:
                            description: Kubernetes logs in with a short-lived token
                              of a ServiceAccount.
                            properties:
                              mount:
                                description: Mount is where the auth method is mounted.
                                  The default is kubernetes.
                                maxLength: 253
                                pattern: ^\w[-.\w]*(/\w[-.\w]*)*$
                                type: string
                              role:
                                description: Role is the auth role to log in with.
                                maxLength: 253
                                pattern: ^\w[-.\w]*$
                                type: string
                              serviceAccountName:
                                description: |-
                                  ServiceAccountName is a ServiceAccount in the set's namespace. It must have the annotation
                                  certlatch.io/issuer-url, with the value of url, and a Role must let certlatch create its tokens.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - role
                            - serviceAccountName
                            type: object
                          token:
                            description: |-
                              Token is the Secret with a Vault token, by default under the key token. The Secret must have
                              the annotation certlatch.io/issuer-url, with the value of url.
                            properties:
                              key:
                                description: Key is the key, if it is not the default.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                                x-kubernetes-validations:
                                - message: names that end in -certlatch-store are
                                    kept for the stores of SecretSets
                                  rule: '!self.endsWith(''-certlatch-store'')'
                            required:
                            - name
                            type: object
                        type: object
                      mount:
                        description: Mount is where the PKI engine is mounted. The
                          default is pki.
                        maxLength: 253
                        pattern: ^\w[-.\w]*(/\w[-.\w]*)*$
                        type: string
                      namespace:
                        description: Namespace is a namespace of Vault Enterprise
                          or OpenBao.
                        maxLength: 253
                        pattern: ^\w[-.\w]*(/\w[-.\w]*)*$
                        type: string
                      role:
                        description: Role is the PKI role to sign with.
                        maxLength: 253
                        pattern: ^\w[-.\w]*$
                        type: string
                      serverTrust:
                        description: |-
                          ServerTrust names either a Secret or a ConfigMap with the CAs that verify the server's own
                          certificate. The default is the public CAs.
                        maxProperties: 1
                        minProperties: 1
                        properties:
                          configMap:
                            description: ConfigMap holds the certificates, by default
                              under the key ca.crt.
                            properties:
                              key:
                                description: Key is the key, if it is not the default.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                                x-kubernetes-validations:
                                - message: names that end in -certlatch-store are
                                    kept for the stores of SecretSets
                                  rule: '!self.endsWith(''-certlatch-store'')'
                            required:
                            - name
                            type: object
                          secret:
                            description: Secret holds the certificates, by default
                              under the key ca.crt.
                            properties:
                              key:
                                description: Key is the key, if it is not the default.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                                x-kubernetes-validations:
                                - message: names that end in -certlatch-store are
                                    kept for the stores of SecretSets
                                  rule: '!self.endsWith(''-certlatch-store'')'
                            required:
                            - name
                            type: object
                        type: object
                      trust:
                        description: |-
                          Trust names either a Secret or a ConfigMap whose CAs become ca.crt. Use it for a mount that does
                          not hold its root.
                        maxProperties: 1
                        minProperties: 1
                        properties:
                          configMap:
                            description: ConfigMap holds the certificates, by default
                              under the key ca.crt.
                            properties:
                              key:
                                description: Key is the key, if it is not the default.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                                x-kubernetes-validations:
                                - message: names that end in -certlatch-store are
                                    kept for the stores of SecretSets
                                  rule: '!self.endsWith(''-certlatch-store'')'
                            required:
                            - name
                            type: object
                          secret:
                            description: Secret holds the certificates, by default
                              under the key ca.crt.
                            properties:
                              key:
                                description: Key is the key, if it is not the default.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                                x-kubernetes-validations:
                                - message: names that end in -certlatch-store are
                                    kept for the stores of SecretSets
                                  rule: '!self.endsWith(''-certlatch-store'')'
                            required:
                            - name
                            type: object
                        type: object
                      url:
                        description: |-
                          URL is the server's address, as https://HOST or https://HOST:PORT. The controller must be
                          configured to allow it.
                        maxLength: 300
                        type: string
                        x-kubernetes-validations:
                        - message: must be https://HOST or https://HOST:PORT, with
                            no path or user name
                          rule: self.matches('^https://([A-Za-z0-9]([-.A-Za-z0-9]*[A-Za-z0-9])?|[[][0-9a-fA-F:.]+[]])(:[0-9]{1,5})?/?$')
                    required:
                    - auth
                    - role
                    - url
                    type: object
                type: object
              overrides:
                description: |-
                  Overrides give consent to something that certlatch will not do by itself, such as replacing a
                  lost password. Each is for one event, so an override that is left in git cannot act twice.
                items:
                  description: Override gives consent to one event.
                  properties:
                    token:
                      description: |-
                        Token is copied from a field named overrideToken in the status. That of a Secret consents to what
                        its message describes, that of the freeze ends it, that of a rotation approves a step, and
                        status.overrideToken moves the set to another database.
                      maxLength: 63
                      minLength: 1
                      type: string
                  required:
                  - token
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - token
                x-kubernetes-list-type: map
              restart:
                description: Restart says who restarts the database's pods when its
                  certificates change.
                properties:
                  mode:
                    description: |-
                      Mode is Automatic, the default, or Manual to have certlatch only report that pods need a
                      restart. Some operators restart them either way.
                    enum:
                    - Automatic
                    - Manual
                    type: string
                type: object
              rotation:
                description: Rotation configures the change from one CA to another.
                properties:
                  approval:
                    description: |-
                      Approval is Automatic, the default, or Manual. With Manual, the certificates of a new CA wait
                      until status.rotation.overrideToken is in spec.overrides, so that clients can get the new root
                      first.
                    enum:
                    - Automatic
                    - Manual
                    type: string
                type: object
              secrets:
                description: |-
                  Secrets lists Secrets by the name under which the database reads them, and says who provides
                  each.
                items:
                  description: SecretEntry describes one Secret.
                  properties:
                    from:
                      description: |-
                        From names a source, which is a Secret that someone else writes. certlatch checks it, delivers a
                        copy under this entry's name, and keeps the last good copy if the source goes bad. It cannot be
                        combined with source: Generate.
                      properties:
                        keys:
                          description: Keys renames keys of the source. The others
                            keep their names.
                          items:
                            description: KeyMapping delivers a key of the source under
                              another name.
                            properties:
                              from:
                                description: From is the key in the source.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: Name is the key that the database reads.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                            required:
                            - from
                            - name
                            type: object
                          maxItems: 64
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        name:
                          description: Name is the source Secret.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                          x-kubernetes-validations:
                          - message: names that end in -certlatch-store are kept for
                              the stores of SecretSets
                            rule: '!self.endsWith(''-certlatch-store'')'
                        namespace:
                          description: |-
                            Namespace is that of the source, if it is not the set's own. A set there must list this set's
                            namespace under the Secret's shareWith.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        passwordChanges:
                          description: |-
                            PasswordChanges is Automatic, the default, to deliver a changed password if the database's
                            operator can apply it, or Manual to wait for an override. A password that the operator cannot
                            apply always waits for one.
                          enum:
                          - Automatic
                          - Manual
                          type: string
                        trust:
                          description: |-
                            Trust names either a Secret or a ConfigMap with CAs. They are delivered as ca.crt, in place of
                            any that the source has.
                          maxProperties: 1
                          minProperties: 1
                          properties:
                            configMap:
                              description: ConfigMap holds the certificates, by default
                                under the key ca.crt.
                              properties:
                                key:
                                  description: Key is the key, if it is not the default.
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: names that end in -certlatch-store are
                                      kept for the stores of SecretSets
                                    rule: '!self.endsWith(''-certlatch-store'')'
                              required:
                              - name
                              type: object
                            secret:
                              description: Secret holds the certificates, by default
                                under the key ca.crt.
                              properties:
                                key:
                                  description: Key is the key, if it is not the default.
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: names that end in -certlatch-store are
                                      kept for the stores of SecretSets
                                    rule: '!self.endsWith(''-certlatch-store'')'
                              required:
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    keys:
                      description: |-
                        Keys must be present in the Secret and not empty. They replace username and password for the role
                        password, and add to the keys of a database's own role. They are needed to generate the role
                        opaque. A key with a template is added to any role's keys, and is the only kind that tls takes.
                      items:
                        description: Key is one key of a Secret's data.
                        properties:
                          length:
                            description: |-
                              Length is the number of random letters and digits to generate, if there is no value. The default
                              is 32. A value is generated once, so a later change of length has no effect.
                            format: int32
                            maximum: 1024
                            minimum: 8
                            type: integer
                          name:
                            description: Name is the key's name in the Secret.
                            maxLength: 253
                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                            type: string
                          template:
                            description: |-
                              Template derives the value from the Secret's other keys, in Go's template syntax, as in
                              redis://:{{ .password | urlescape }}@cache. The value changes in the same write as they do.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          value:
                            description: |-
                              Value is written as it is when the Secret is generated. Whoever can read the SecretSet can
                              read it, so use it for user names and the like.
                            maxLength: 1024
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .length
                          message: give value or length, not both
                          rule: '!has(self.value) || !has(self.length)'
                        - fieldPath: .template
                          message: a key with a template takes no value or length
                          rule: '!has(self.template) || (!has(self.value) && !has(self.length))'
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    keystore:
                      description: |-
                        Keystore describes the Java keystore and truststore, for a role that has them. A database that
                        names them decides their keys itself.
                      properties:
                        format:
                          description: |-
                            Format is JKS or PKCS12, for files that certlatch builds. The default is PKCS12, or what the
                            database is set up for. Files that others build may have either format.
                          enum:
                          - JKS
                          - PKCS12
                          type: string
                        keystoreKey:
                          description: KeystoreKey is the Secret's key for the keystore.
                            The default is keystore.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        passwordKey:
                          description: |-
                            PasswordKey is the Secret's key for one password that both files share. By default each has its
                            own, under keystore-password and truststore-password.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        truststoreKey:
                          description: TruststoreKey is the Secret's key for the truststore.
                            The default is truststore.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                      type: object
                    metadata:
                      description: |-
                        Metadata is put on a Secret that certlatch writes. Only someone who may read the namespace's
                        Secrets can set it.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations may have no key under certlatch.io/.
                          maxProperties: 32
                          type: object
                          x-kubernetes-validations:
                          - message: keys under certlatch.io/ are certlatch's own
                            rule: self.all(key, !key.startsWith('certlatch.io/'))
                        labels:
                          additionalProperties:
                            type: string
                          description: Labels may have no key under certlatch.io/.
                          maxProperties: 32
                          type: object
                          x-kubernetes-validations:
                          - message: keys under certlatch.io/ are certlatch's own
                            rule: self.all(key, !key.startsWith('certlatch.io/'))
                      type: object
                    name:
                      description: Name is the Secret that the database reads.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                      x-kubernetes-validations:
                      - message: names that end in -certlatch-store are kept for the
                          stores of SecretSets
                        rule: '!self.endsWith(''-certlatch-store'')'
                    role:
                      description: |-
                        Role says what the Secret is for, which decides how it is checked and generated. Any set may
                        use tls, password, opaque, keystore, pullSecret and ca. Each kind of database adds its own,
                        named after the fields that refer to Secrets.
                      maxLength: 63
                      pattern: ^[a-z][A-Za-z0-9]*$
                      type: string
                    shareWith:
                      description: |-
                        ShareWith lists the namespaces whose sets may copy the Secret, with from.namespace. Only someone
                        who may read the namespace's Secrets can set it.
                      items:
                        description: Recipient is someone who may ask for a copy.
                        properties:
                          namespace:
                            description: Namespace may have a copy, if a set there
                              asks for one.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - namespace
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-map-keys:
                      - namespace
                      x-kubernetes-list-type: map
                    source:
                      default: External
                      description: |-
                        Source is External if someone else writes the Secret and certlatch waits for it, or Generate
                        if certlatch makes it. The default is External.
                      enum:
                      - External
                      - Generate
                      type: string
                    tls:
                      description: |-
                        TLS describes the certificate. It is a request if the certificate is generated, and a requirement
                        if someone else issues it. It adds to what the database itself needs. To generate the role tls,
                        give dnsNames, ipAddresses or subject.commonName.
                      properties:
                        allowedDomains:
                          description: |-
                            AllowedDomains limits the names that certlatch works out from the database to these domains and
                            their subdomains. Use it for an issuer that would refuse other names. It does not limit dnsNames.
                          items:
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        dnsNames:
                          description: DNSNames must all be covered by the certificate.
                            A wildcard covers one label.
                          items:
                            maxLength: 253
                            pattern: ^(\*\.)?[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?(\.[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?)*$
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        duration:
                          description: |-
                            Duration is the lifetime to ask for, from 10s to 87600h. An issuer may grant less. The default is
                            2160h (90 days), but cert-manager, step-ca and Vault use their own. An external certificate may
                            have any lifetime.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be from 10s to 87600h, in the units h, m
                              and s, such as 720h
                            rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(h|m|s))+$')
                              && duration(self) >= duration('10s') && duration(self)
                              <= duration('87600h')
                        ipAddresses:
                          description: IPAddresses must all be in the certificate.
                          items:
                            maxLength: 45
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        privateKey:
                          description: PrivateKey chooses the kind of key. A generated
                            key is ECDSA P-256 by default.
                          properties:
                            algorithm:
                              description: Algorithm is ECDSA or RSA.
                              enum:
                              - ECDSA
                              - RSA
                              type: string
                            size:
                              description: |-
                                Size is in bits: 256 (the default) or 384 for ECDSA, and 2048 (the default), 3072 or 4096 for
                                RSA. For an external key it is a minimum.
                              format: int32
                              type: integer
                          required:
                          - algorithm
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .size
                            message: must be 256 or 384 for ECDSA, and 2048, 3072
                              or 4096 for RSA
                            rule: '!has(self.size) || self.size in (self.algorithm
                              == ''RSA'' ? [2048, 3072, 4096] : [256, 384])'
                        subject:
                          description: Subject gives attributes that the certificate's
                            subject must have.
                          properties:
                            commonName:
                              description: |-
                                CommonName is the attribute CN. For a generated certificate the default is the Secret's name
                                or, with cert-manager, step-ca and Vault, one of its DNS names.
                              maxLength: 64
                              minLength: 1
                              type: string
                            organizationalUnits:
                              description: OrganizationalUnits are the attributes
                                OU.
                              items:
                                maxLength: 64
                                minLength: 1
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                            organizations:
                              description: Organizations are the attributes O.
                              items:
                                maxLength: 64
                                minLength: 1
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                          type: object
                        usages:
                          description: |-
                            Usages are what the certificate must be good for: serverAuth, clientAuth or both.
                            A generated certificate has both by default.
                          items:
                            description: Usage is an extended key usage.
                            enum:
                            - serverAuth
                            - clientAuth
                            type: string
                          maxItems: 2
                          type: array
                          x-kubernetes-list-type: set
                      type: object
                    waive:
                      description: Waive turns off checks that flag a likely mistake,
                        for a Secret that is meant as it is.
                      items:
                        description: Waiver turns off one check.
                        properties:
                          check:
                            description: |-
                              Check is DNSNames (the certificate must cover the database's hosts), Intermediates (ca.crt must
                              have them, for a database that looks only there), Keystore (certlatch must
                              be able to read a Java keystore), or one of those that a value must pass: Whitespace (none at
                              either end, and no line break), Placeholder (not a template, reference, path or example),
                              Ciphertext (not still encrypted), Wrapping (not in quotes, JSON or NAME=value), Encoding
                              (visible UTF-8 text, and not encoded twice), Sample (not a password or a key that an operator or a
                              chart has published) or Length (at most 55 bytes, for bcrypt).
                            enum:
                            - DNSNames
                            - Whitespace
                            - Placeholder
                            - Ciphertext
                            - Wrapping
                            - Encoding
                            - Length
                            - Keystore
                            - Intermediates
                            - Sample
                            type: string
                        required:
                        - check
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-map-keys:
                      - check
                      x-kubernetes-list-type: map
                  required:
                  - name
                  - role
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .from
                    message: 'from cannot be combined with source: Generate'
                    rule: '!has(self.from) || !has(self.source) || self.source !=
                      ''Generate'''
                  - fieldPath: .from
                    message: from must name another Secret than the entry does
                    rule: '!has(self.from) || has(self.from.__namespace__) || self.from.name
                      != self.name'
                  - fieldPath: .keys
                    message: keys is needed to generate an opaque Secret
                    rule: self.role != 'opaque' || !has(self.source) || self.source
                      != 'Generate' || has(self.keys)
                  - fieldPath: .tls
                    message: 'a generated certificate needs a name: give tls.dnsNames,
                      tls.ipAddresses or tls.subject.commonName'
                    rule: self.role != 'tls' || !has(self.source) || self.source !=
                      'Generate' || (has(self.tls) && (has(self.tls.dnsNames) || has(self.tls.ipAddresses)
                      || (has(self.tls.subject) && has(self.tls.subject.commonName))))
                  - fieldPath: .tls
                    message: tls applies only to a role that holds a certificate
                    rule: '!has(self.tls) || !(self.role in [''password'', ''opaque''])'
                  - fieldPath: .keys
                    message: keys does not apply to the role tls, which always has
                      tls.crt, tls.key and ca.crt, except to add templates
                    rule: '!has(self.keys) || self.role != ''tls'' || self.keys.all(k,
                      has(k.template))'
                  - fieldPath: .source
                    message: a pull secret cannot be generated
                    rule: self.role != 'pullSecret' || !has(self.source) || self.source
                      != 'Generate'
                  - fieldPath: .keys
                    message: 'a template needs source: Generate or from, because certlatch
                      does not write an external Secret'
                    rule: has(self.from) || (has(self.source) && self.source == 'Generate')
                      || !has(self.keys) || !self.keys.exists(k, has(k.template))
                  - fieldPath: .metadata
                    message: 'metadata needs source: Generate or from, because certlatch
                      does not write an external Secret'
                    rule: has(self.from) || (has(self.source) && self.source == 'Generate')
                      || !has(self.metadata)
                  - fieldPath: .shareWith
                    message: a CA's key is never shared; share spec.trustBundle, or
                      a certificate that the CA has signed
                    rule: '!has(self.shareWith) || self.role != ''ca'''
                  - fieldPath: .shareWith
                    message: a copy from another namespace cannot be shared on; have
                      the set that it comes from share it
                    rule: '!has(self.shareWith) || !has(self.from) || !has(self.from.__namespace__)'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              trustBundle:
                description: TrustBundle publishes the set's CAs in a ConfigMap, for
                  clients.
                properties:
                  from:
                    description: |-
                      From makes the ConfigMap a copy of the trust bundle of a set in another namespace, in place of
                      this set's own CAs. That set must list this set's namespace under trustBundle.shareWith.
                    properties:
                      name:
                        description: Name is the other set's trustBundle.name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        x-kubernetes-validations:
                        - message: names that end in -certlatch-store are kept for
                            the stores of SecretSets
                          rule: '!self.endsWith(''-certlatch-store'')'
                      namespace:
                        description: Namespace is that of the other set.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  name:
                    description: |-
                      Name is the ConfigMap, in the set's namespace. Its key ca.crt has every CA that the set's
                      certificates need, and gets a new CA before any certificate depends on it.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    x-kubernetes-validations:
                    - message: names that end in -certlatch-store are kept for the
                        stores of SecretSets
                      rule: '!self.endsWith(''-certlatch-store'')'
                  shareWith:
                    description: |-
                      ShareWith lists the namespaces whose sets may copy the bundle, with trustBundle.from. Only
                      someone who may read the namespace's Secrets can set it.
                    items:
                      description: Recipient is someone who may ask for a copy.
                      properties:
                        namespace:
                          description: Namespace may have a copy, if a set there asks
                            for one.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - namespace
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - namespace
                    x-kubernetes-list-type: map
                required:
                - name
                type: object
                x-kubernetes-validations:
                - fieldPath: .shareWith
                  message: a copy from another namespace cannot be shared on; have
                    the set that it comes from share it
                  rule: '!has(self.from) || !has(self.shareWith)'
              unlisted:
                default: Wait
                description: |-
                  Unlisted says what to do about Secrets that the database needs and that are not listed in
                  secrets: Wait for someone else to write them, or Generate them. The default is Wait.
                enum:
                - Wait
                - Generate
                type: string
            type: object
            x-kubernetes-validations:
            - message: give spec.database, spec.secrets or both, or spec.trustBundle.from
              rule: has(self.database) || (has(self.secrets) && self.secrets.size()
                > 0) || (has(self.trustBundle) && has(self.trustBundle.from))
          status:
            default:
              observedGeneration: -1
            description: Status reports what the set waits for. All of it can be rebuilt.
            properties:
              conditions:
                description: |-
                  Conditions are Ready (every Secret known so far is present and valid), Released (the
                  database's operator has been let through), InUse (its pods and every reader have the
                  Secrets as they are now), Published (the trust bundle is current), and, while they are true, Reconciling (the set
                  waits) and Stalled (the spec has a fault).
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              export:
                description: Export is written by certlatch export, and is absent
                  until the store has been exported.
                properties:
                  storeVersion:
                    description: StoreVersion is the resourceVersion that the store
                      had. If it has another now, it has changed since.
                    type: string
                required:
                - storeVersion
                type: object
              freeze:
                description: Freeze is present during the database's first start,
                  while its Secrets may not change.
                properties:
                  overrideToken:
                    description: |-
                      OverrideToken lets an object change once, as the value of its annotation certlatch.io/unfreeze.
                      In spec.overrides it ends the freeze.
                    type: string
                  until:
                    description: Until is when the freeze ends, unless the database
                      is ready before then.
                    format: date-time
                    type: string
                required:
                - overrideToken
                - until
                type: object
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation that this status describes, or -1 until the controller has
                  seen the set.
                format: int64
                type: integer
              overrideToken:
                description: |-
                  OverrideToken is present while Ready has the reason DatabaseChanged. Once added to
                  spec.overrides, it gives consent to what the message of Ready describes.
                type: string
              readers:
                description: |-
                  Readers lists the workloads that have yet to load a change, at most 64, here and in the
                  namespaces that have copies. Those that need a person come first.
                items:
                  description: ReaderStatus reports on a workload that has yet to
                    load a change.
                  properties:
                    expiry:
                      description: Expiry is that of the certificate which it has
                        loaded, if that has been replaced.
                      format: date-time
                      type: string
                    kind:
                      description: Kind is that of the workload, such as Deployment,
                        or Pod for a pod that has none.
                      type: string
                    message:
                      description: Message gives the cause and the fix.
                      type: string
                    name:
                      description: Name is the workload's.
                      type: string
                    namespace:
                      description: Namespace is the workload's.
                      type: string
                    objects:
                      description: Objects are those of the set in which it is behind,
                        as Secret/name or ConfigMap/name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    since:
                      description: Since is when the first change came that it has
                        not loaded.
                      format: date-time
                      type: string
                    state:
                      description: State is Restarting or Reloading while it may catch
                        up by itself, and Behind if someone has to act.
                      type: string
                  required:
                  - kind
                  - message
                  - name
                  - namespace
                  - objects
                  - since
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              requests:
                description: |-
                  Requests lists the renew, rotate and rotate-passwords annotations whose present value the
                  controller has seen.
                items:
                  description: RequestStatus acknowledges an annotation that asks
                    for new material.
                  properties:
                    annotation:
                      description: Annotation is the annotation's name.
                      type: string
                    due:
                      description: Due names the Secrets that have yet to get what
                        the annotation asks for.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: set
                    value:
                      description: Value is the value that was seen.
                      type: string
                  required:
                  - annotation
                  - value
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - annotation
                x-kubernetes-list-type: map
              rotation:
                description: Rotation is present while the database moves from one
                  CA to another.
                properties:
                  message:
                    description: Message says why the CA changes, and what the step
                      waits for.
                    type: string
                  overrideToken:
                    description: |-
                      OverrideToken is present while the step waits for an approval, or for a reader or another set
                      that may never follow. Add it to spec.overrides to go on.
                    type: string
                  since:
                    description: Since is when the step began.
                    format: date-time
                    type: string
                  step:
                    description: |-
                      Step is Trust (both roots are trusted), Switch (the new certificates are delivered) or Drop
                      (the old root is removed).
                    type: string
                required:
                - message
                - since
                - step
                type: object
              secrets:
                description: Secrets reports on every Secret of the set, listed or
                  not.
                items:
                  description: SecretStatus reports on one Secret.
                  properties:
                    expiry:
                      description: Expiry is the earliest expiry in the certificate's
                        chain.
                      format: date-time
                      type: string
                    message:
                      description: Message gives the cause and the fix. It never holds
                        a secret value.
                      type: string
                    name:
                      description: Name is the Secret that the database reads.
                      type: string
                    overrideToken:
                      description: OverrideToken, once added to spec.overrides, gives
                        consent to what the message describes.
                      type: string
                    owner:
                      description: Owner is certlatch if this set writes the Secret,
                        and external otherwise.
                      type: string
                    passwordObstacle:
                      description: PasswordObstacle says why a password that the operator
                        could change is not among them.
                      type: string
                    reason:
                      description: Reason is Valid, or names what is wrong. On a Ready
                        Secret any other reason is a warning.
                      type: string
                    role:
                      description: Role is what the Secret is for.
                      type: string
                    rotatablePasswords:
                      description: |-
                        RotatablePasswords are the keys that a request for new passwords would replace. Once the
                        database has started, they are the generated ones that its operator can change in it.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    sharing:
                      description: Sharing is present while the Secret is shared,
                        or is a copy of another set's.
                      properties:
                        copies:
                          description: Copies lists those that other sets keep, as
                            namespace/name.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        loadedVersion:
                          description: LoadedVersion is the resourceVersion of a copy's
                            source, while every reader of the copy has that.
                          type: string
                        offeredVersion:
                          description: OfferedVersion is the resourceVersion that
                            has passed the checks, and that others may copy.
                          type: string
                        restartObstacle:
                          description: RestartObstacle says why the readers of a copy
                            are not to be restarted on it yet.
                          type: string
                      type: object
                    state:
                      description: State is Ready, Waiting (it may come right by itself)
                        or Faulty (someone has to act).
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              settled:
                description: Settled is there if the set had nothing left to do when
                  this status was written.
                properties:
                  inputs:
                    description: Inputs is a digest of the names and resource versions
                      that the status rests on.
                    type: string
                  until:
                    description: Until is when the passing of time alone calls for
                      another look.
                    format: date-time
                    type: string
                required:
                - inputs
                type: object
              sharedCA:
                description: SharedCA is present if spec.issuer is a CA in a Secret.
                properties:
                  completed:
                    description: |-
                      Completed is Trust once all the set's pods and readers trust the CA, and Switch once they also
                      have certificates from no other. It is absent before that.
                    type: string
                  key:
                    description: Key identifies the CA, by a digest of its public
                      key.
                    type: string
                required:
                - key
                type: object
              trustBundle:
                description: TrustBundle is present while the trust bundle is shared,
                  or is a copy.
                properties:
                  copies:
                    description: Copies lists those that other sets keep, as namespace/name.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  loadedVersion:
                    description: LoadedVersion is the resourceVersion of a copy's
                      source, while every reader of the copy has that.
                    type: string
                  offeredVersion:
                    description: OfferedVersion is the resourceVersion that has passed
                      the checks, and that others may copy.
                    type: string
                  restartObstacle:
                    description: RestartObstacle says why the readers of a copy are
                      not to be restarted on it yet.
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name may have at most 63 characters, because it is used
            as a label value
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
