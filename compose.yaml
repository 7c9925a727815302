# docker compose up -d
# docker compose exec mandeld cat /var/lib/mandeld/token

services:
  mandeld:
    build:
      context: .
      dockerfile: Containerfile
    environment:
      # A missing GPU is then a failure to start, and not a fall back to the CPU.
      MANDELD_DEVICES: cuda
    ports:
      # The token travels in the clear, so reach it from elsewhere by SSH or through a TLS proxy.
      - 127.0.0.1:8484:8484
    volumes:
      - state:/var/lib/mandeld
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, utility, video]
    restart: unless-stopped
    stop_grace_period: 60s
    ulimits:
      nofile: 65536
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

volumes:
  state:
