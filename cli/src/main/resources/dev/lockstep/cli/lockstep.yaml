# Names the replication slot, the publication and the mirror's namespace in the lake.
name: '%s'

source:
  # The password comes from PGPASSWORD or ~/.pgpass. ${NAME} reads any environment variable.
  url: %s
  # tables: [public.*]        # default: all tables, also those created later
  # exclude: [public.tmp_*]

lake:
  path: ./lake                # or `catalog:` with Iceberg's own catalog properties

capture-interval: 5s          # how fresh the live views are
apply-interval: 5m            # how often changes are merged into the target tables
