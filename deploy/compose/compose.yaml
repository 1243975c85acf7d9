# A whole stack to try out: PostgreSQL, Flink, S3, a REST catalog and Trino. Its passwords are
# public, so its ports are on loopback only.
name: lockstep

x-aws: &aws
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: lockstep
  AWS_SECRET_ACCESS_KEY: lockstep-example

x-flink: &flink
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  restart: on-failure
  environment:
    <<: *aws
    PGPASSWORD: lockstep-example
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 2
      taskmanager.memory.managed.size: 0b
  volumes:
    - ./lockstep.yaml:/etc/lockstep/lockstep.yaml:ro

services:
  postgres:
    image: postgres:18.0
    command: [postgres, -c, wal_level=logical, -c, max_slot_wal_keep_size=10GB]
    environment:
      POSTGRES_DB: shop
      POSTGRES_PASSWORD: lockstep-example
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      # Over TCP: the server that sets the database up listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      retries: 30

  s3:
    image: chrislusf/seaweedfs:4.18
    # The image's own entry point would reserve gigabytes of disk in advance.
    entrypoint: [weed]
    command: [server, -dir=/data, -volume.max=0, -master.volumeSizeLimitMB=64, -master.peers=none,
              -s3, -s3.port=9000, -s3.port.iceberg=0]
    # These keys become its administrator's, whose first write creates the bucket.
    environment: *aws

  catalog:
    image: apache/iceberg-rest-fixture:1.10.0
    depends_on: [s3]
    environment:
      <<: *aws
      CATALOG_URI: jdbc:sqlite:/tmp/catalog.db
      CATALOG_CLIENTS: "1"
      CATALOG_WAREHOUSE: s3://lake/warehouse
      CATALOG_IO__IMPL: org.apache.iceberg.aws.s3.S3FileIO
      CATALOG_S3_ENDPOINT: http://s3:9000
      CATALOG_S3_PATH__STYLE__ACCESS: "true"

  jobmanager:
    <<: *flink
    # Without the "--", Flink takes -c for its own option.
    command: [standalone-job, --job-classname, dev.lockstep.job.ClusterMain, --, -c, /etc/lockstep/lockstep.yaml]
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      postgres:
        condition: service_healthy
      catalog:
        condition: service_started

  taskmanager:
    <<: *flink
    command: [taskmanager]
    depends_on: [jobmanager]

  trino:
    image: trinodb/trino:483
    depends_on: [catalog]
    environment: *aws
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./trino-catalog.properties:/etc/trino/catalog/lockstep.properties:ro
