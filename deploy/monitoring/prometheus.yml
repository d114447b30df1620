rule_files: [alerts.yml]

scrape_configs:
  # The alerts and the dashboard look for this name.
  - job_name: owlmux
    scrape_interval: 15s
    authorization:
      credentials_file: owlmux.key
    # Name each node, and never a load balancer. For one that serves HTTPS itself, add `scheme: https` and its public name.
    static_configs:
      - targets: ["127.0.0.1:8080"]
