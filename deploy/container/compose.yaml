# One node with its private database, and an automatic certificate for OWLMUX_PUBLIC_URL.
services:
  owlmux:
    build:
      context: ../..
      dockerfile: deploy/container/Containerfile
    image: owlmux-server
    hostname: owlmux
    environment:
      OWLMUX_PUBLIC_URL: ${OWLMUX_PUBLIC_URL:?set it in .env to an address that leads to this host, such as https://owl.example.com}
      OWLMUX_ACME: "true"
      OWLMUX_LISTEN: ":8443"
    ports:
      - "443:8443"
    volumes:
      - owlmux:/var/lib/owlmux
    restart: unless-stopped
    # SIGTERM drains, and then stops the database.
    stop_grace_period: 90s
    # It collects the processes of a PostgreSQL that crashed.
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  # The database, the keys and the certificate. `down --volumes` deletes them.
  owlmux:
    name: owlmux
