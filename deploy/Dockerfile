# From the project's root:
#   mvn -DskipTests package && docker build -f deploy/Dockerfile -t lockstep:0.1.0 .
FROM flink:2.2.1-java17

# Flink's own S3 file system, for a deployment that keeps state there. The lake does not use it.
RUN mkdir plugins/s3-fs-presto && cp opt/flink-s3-fs-presto-*.jar plugins/s3-fs-presto/

# In application mode, every jar in usrlib is on the job's class path.
COPY job/target/lockstep-job.jar flink-cdc/target/lockstep-flink-cdc.jar usrlib/ /opt/flink/usrlib/
