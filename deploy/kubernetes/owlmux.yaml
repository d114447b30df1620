# Three nodes on a PostgreSQL of yours, behind an Ingress that ends TLS. ../README.md says what to change.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: owlmux
spec:
  replicas: 3
  # Two builds never serve together. In a rolling update the new pods would
  # be refused while the old ones run, and the old ones wait for the new.
  strategy:
    type: Recreate
  selector:
    matchLabels: { app.kubernetes.io/name: owlmux }
  template:
    metadata:
      labels: { app.kubernetes.io/name: owlmux }
    spec:
      # Service links would set variables that start with OWLMUX_, and the server reads those as its flags.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: owlmux }
      containers:
        - name: owlmux
          # Name one build, never a tag that moves: a pod that pulled another would be refused.
          image: registry.example.com/owlmux-server:1
          args: [serve]
          envFrom:
            # OWLMUX_DATABASE_URL, OWLMUX_API_KEY and OWLMUX_SECRET
            - secretRef: { name: owlmux }
          env:
            - { name: OWLMUX_PUBLIC_URL, value: "https://owl.example.com" }
            # Where the Ingress controller connects from.
            - { name: OWLMUX_TRUSTED_PROXY, value: 10.244.0.0/16 }
            - { name: OWLMUX_ALLOW_PLAIN_HTTP, value: "true" }
            - { name: OWLMUX_LISTEN, value: ":8080" }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - { name: OWLMUX_PEER_LISTEN, value: "[$(POD_IP)]:8443" }
            - { name: OWLMUX_NODE, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            # For the operator's commands, through kubectl exec.
            - { name: OWLMUX_SERVER, value: "http://127.0.0.1:8080" }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: peer, containerPort: 8443 }
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            failureThreshold: 300 # a migration may take long
          # Not /ready: a node without its database returns by itself, and a drained one must stay out.
          livenessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 2
            failureThreshold: 2
          lifecycle:
            # The Ingress stops sending relays here before SIGTERM drains the node.
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: owlmux
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: owlmux }
---
apiVersion: v1
kind: Service
metadata:
  name: owlmux
spec:
  selector: { app.kubernetes.io/name: owlmux }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: owlmux
spec:
  tls:
    - hosts: [owl.example.com]
      secretName: owlmux-tls
  rules:
    - host: owl.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: owlmux, port: { name: http } }
---
# Port 8080 has no TLS, and believes X-Forwarded-For from the trusted network. So only these may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: owlmux
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: owlmux }
  ingress:
    - ports: [{ port: http }]
      from:
        - namespaceSelector:
            matchExpressions:
              - { key: kubernetes.io/metadata.name, operator: In, values: [ingress, monitoring] }
    - ports: [{ port: peer }]
      from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: owlmux }
