name: shop
source:
  url: postgresql://postgres@postgres/shop
lake:
  catalog:
    type: rest
    uri: http://catalog:8181
    warehouse: s3://lake/warehouse
    s3.endpoint: http://s3:9000
    s3.path-style-access: true
parallelism: 2
