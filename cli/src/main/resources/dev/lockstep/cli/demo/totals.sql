SELECT (SELECT count(*) FROM ${schema}.transfers),
       (SELECT sum(balance) FROM ${schema}.checking),
       (SELECT sum(balance) FROM ${schema}.savings)
