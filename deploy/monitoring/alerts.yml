groups:
  - name: owlmux
    rules:
      - alert: OwlMuxNoNodeServes
        expr: absent(owlmux_lease_remaining_seconds{job="owlmux"} > 0)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No node is known to hold a lease. Check the nodes and PostgreSQL with owlmux-server doctor.

      - alert: OwlMuxNodeDown
        expr: up{job="owlmux"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is down, cannot check a key without PostgreSQL, or refuses Prometheus's key."

      - alert: OwlMuxNodeStaysOut
        expr: owlmux_lease_remaining_seconds{job="owlmux"} <= 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has no lease. It cannot reach PostgreSQL, or was fenced and needs a restart."

      - alert: OwlMuxLeaseLost
        expr: increase(owlmux_fences_total{job="owlmux"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} lost its lease, and its tabs detached. Check its link to PostgreSQL, and its load."

      # A node's crash fails hops too, but only until its lease ends.
      - alert: OwlMuxPeerUnreachable
        expr: rate(owlmux_hops_total{job="owlmux", result="unreachable"}[3m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach another node. Check the peer addresses with owlmux-server doctor."

      - alert: OwlMuxAuthenticationFailures
        expr: sum by (instance) (rate(owlmux_authentication_failures_total{job="owlmux"}[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} refuses more than one credential a second. Its log names the clients."

      - alert: OwlMuxFewFilesLeft
        expr: process_open_fds{job="owlmux"} / process_max_fds{job="owlmux"} > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has used 80% of its open files. Raise the limit, or add a node."

      - alert: OwlMuxCertificateExpires
        expr: owlmux_tls_certificate_expiry_timestamp_seconds{job="owlmux"} - time() < 7 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has no certificate that lasts another week. Renew its files, or read its log for the CA's answer."
