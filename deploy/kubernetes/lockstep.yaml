# Each ${NAME} is a key of the secret "lockstep". S3 takes the pod's own AWS credentials.
name: shop
source:
  url: ${SOURCE_URL}
lake:
  catalog:
    type: rest
    uri: ${CATALOG_URI}
    warehouse: ${WAREHOUSE}
parallelism: 2
