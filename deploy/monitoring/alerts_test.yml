# promtool test rules alerts_test.yml
# Node a has the fault, and node b stays just short of it.
rule_files: [alerts.yml]

tests:
  - name: one node loses its lease, and later the other is gone
    interval: 1m
    input_series:
      - { series: 'owlmux_lease_remaining_seconds{job="owlmux", instance="a"}', values: 0x20 }
      - { series: 'owlmux_lease_remaining_seconds{job="owlmux", instance="b"}', values: 11x9 stale }
    alert_rule_test:
      - { alertname: OwlMuxNoNodeServes, eval_time: 11m }
      - alertname: OwlMuxNoNodeServes
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No node is known to hold a lease. Check the nodes and PostgreSQL with owlmux-server doctor.

  - name: a node is down for longer than a restart
    interval: 1m
    input_series:
      - { series: 'up{job="owlmux", instance="a"}', values: 1 0x10 }
      - { series: 'up{job="owlmux", instance="b"}', values: 1 1 1 0 1 }
    alert_rule_test:
      - { alertname: OwlMuxNodeDown, eval_time: 2m }
      - alertname: OwlMuxNodeDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, job: owlmux, instance: a }
            exp_annotations:
              summary: a is down, cannot check a key without PostgreSQL, or refuses Prometheus's key.

  - name: a node does not get a new lease
    interval: 1m
    input_series:
      - { series: 'owlmux_lease_remaining_seconds{job="owlmux", instance="a"}', values: 11 0x10 }
      - { series: 'owlmux_lease_remaining_seconds{job="owlmux", instance="b"}', values: 11 11 11 0 11 }
    alert_rule_test:
      - { alertname: OwlMuxNodeStaysOut, eval_time: 2m }
      - alertname: OwlMuxNodeStaysOut
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, job: owlmux, instance: a }
            exp_annotations:
              summary: a has no lease. It cannot reach PostgreSQL, or was fenced and needs a restart.

  - name: a lease is lost, which a restart is not
    interval: 1m
    input_series:
      - { series: 'owlmux_fences_total{job="owlmux", instance="a"}', values: 0x20 1x5 }
      - { series: 'owlmux_fences_total{job="owlmux", instance="b"}', values: 3x20 0x5 }
    alert_rule_test:
      - { alertname: OwlMuxLeaseLost, eval_time: 20m }
      - alertname: OwlMuxLeaseLost
        eval_time: 22m
        exp_alerts:
          - exp_labels: { severity: warning, job: owlmux, instance: a }
            exp_annotations:
              summary: a lost its lease, and its tabs detached. Check its link to PostgreSQL, and its load.

  - name: hops keep failing, and not only round a crash
    interval: 1m
    input_series:
      - { series: 'owlmux_hops_total{job="owlmux", instance="a", result="unreachable"}', values: 0+2x20 }
      - { series: 'owlmux_hops_total{job="owlmux", instance="b", result="unreachable"}', values: 0 0 9x18 }
      - { series: 'owlmux_hops_total{job="owlmux", instance="b", result="open"}', values: 0+9x20 }
    alert_rule_test:
      - { alertname: OwlMuxPeerUnreachable, eval_time: 5m }
      - alertname: OwlMuxPeerUnreachable
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning, job: owlmux, instance: a, result: unreachable }
            exp_annotations:
              summary: a cannot reach another node. Check the peer addresses with owlmux-server doctor.

  - name: failures add up over the entrances
    interval: 1m
    input_series:
      - { series: 'owlmux_authentication_failures_total{job="owlmux", instance="a", entrance="http"}', values: 0+40x30 }
      - { series: 'owlmux_authentication_failures_total{job="owlmux", instance="a", entrance="tunnel"}', values: 0+40x30 }
      - { series: 'owlmux_authentication_failures_total{job="owlmux", instance="b", entrance="http"}', values: 0+50x30 }
    alert_rule_test:
      - { alertname: OwlMuxAuthenticationFailures, eval_time: 10m }
      - alertname: OwlMuxAuthenticationFailures
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: a refuses more than one credential a second. Its log names the clients.

  - name: files run short
    interval: 1m
    input_series:
      - { series: 'process_open_fds{job="owlmux", instance="a"}', values: 900x10 }
      - { series: 'process_max_fds{job="owlmux", instance="a"}', values: 1000x10 }
      - { series: 'process_open_fds{job="owlmux", instance="b"}', values: 700x10 }
      - { series: 'process_max_fds{job="owlmux", instance="b"}', values: 1000x10 }
    alert_rule_test:
      - { alertname: OwlMuxFewFilesLeft, eval_time: 4m }
      - alertname: OwlMuxFewFilesLeft
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, job: owlmux, instance: a }
            exp_annotations:
              summary: a has used 80% of its open files. Raise the limit, or add a node.

  - name: a certificate has six days left, and another eight
    interval: 1m
    input_series:
      - { series: 'owlmux_tls_certificate_expiry_timestamp_seconds{job="owlmux", instance="a"}', values: 518400x20 }
      - { series: 'owlmux_tls_certificate_expiry_timestamp_seconds{job="owlmux", instance="b"}', values: 691200x20 }
    alert_rule_test:
      - { alertname: OwlMuxCertificateExpires, eval_time: 14m }
      - alertname: OwlMuxCertificateExpires
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, job: owlmux, instance: a }
            exp_annotations:
              summary: a has no certificate that lasts another week. Renew its files, or read its log for the CA's answer.
