package dev.lockstep.cluster;

import dev.lockstep.core.json.Json;
import java.net.URI;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.services.sts.StsClient;

/** One MinIO on loopback for all tests. */
final class S3Server {
  static final String REGION = "us-east-1";
  static final String LIST = "s3:ListBucket";
  static final String ACCESS_KEY = "lockstep";
  static final String SECRET_KEY = UUID.randomUUID().toString();

  /** The same, where the AWS SDK looks for them. */
  static final Map<String, String> CREDENTIALS =
      Map.of(
          "AWS_REGION",
          REGION,
          "AWS_ACCESS_KEY_ID",
          ACCESS_KEY,
          "AWS_SECRET_ACCESS_KEY",
          SECRET_KEY);

  private static @Nullable S3Server shared;

  private final AtomicInteger buckets = new AtomicInteger();
  private final int port = Parts.freePort();
  private final StaticCredentialsProvider root =
      StaticCredentialsProvider.create(AwsBasicCredentials.create(ACCESS_KEY, SECRET_KEY));
  private final StsClient sts =
      StsClient.builder()
          .endpointOverride(URI.create(endpoint()))
          .region(Region.of(REGION))
          .credentialsProvider(root)
          .build();
  private final S3Client client;

  private S3Server() {
    Program minio =
        new Program(
            "minio",
            Map.of(
                "MINIO_ROOT_USER",
                ACCESS_KEY,
                "MINIO_ROOT_PASSWORD",
                SECRET_KEY,
                "MINIO_BROWSER",
                "off",
                "MINIO_UPDATE",
                "off"),
            List.of(
                Parts.installed("programs/bin/minio"),
                "server",
                "--quiet",
                "--address",
                Parts.LOOPBACK + ":" + port,
                Parts.newFolder("buckets")));
    minio.awaitThat("MinIO to answer", () -> Http.get(port, "/minio/health/cluster").isEmpty());
    client =
        S3Client.builder()
            .endpointOverride(URI.create(endpoint()))
            .region(Region.of(REGION))
            .forcePathStyle(true)
            .credentialsProvider(root)
            .build();
  }

  static synchronized S3Server shared() {
    if (shared == null) {
      shared = new S3Server();
    }
    return shared;
  }

  String endpoint() {
    return "http://" + Parts.LOOPBACK + ":" + port;
  }

  /** Creates a bucket, and returns its location. */
  String newBucket() {
    String bucket = "lake-" + buckets.incrementAndGet();
    client.createBucket(request -> request.bucket(bucket));
    return "s3://" + bucket;
  }

  /** Creates a bucket, and returns the catalog properties of a warehouse in it. */
  Map<String, String> newWarehouse() {

    return new HashMap<>(
        Map.of(
            "warehouse",
            newBucket() + "/warehouse",
            "client.region",
            REGION,
            "s3.endpoint",
            endpoint(),
            "s3.path-style-access",
            "true",
            "s3.access-key-id",
            ACCESS_KEY,
            "s3.secret-access-key",
            SECRET_KEY));
  }

  /**
   * Catalog properties with credentials that may do this in one folder, up to a time. STS gives
   * none for less than fifteen minutes, so their policy ends them.
   */
  Map<String, String> credentialsFor(String folder, Instant end, String... actions) {
    URI place = URI.create(folder);
    String bucket = "arn:aws:s3:::" + place.getHost();
    String prefix = (place.getPath() + "/*").substring(1);
    Instant last = end.truncatedTo(ChronoUnit.SECONDS);
    Map<String, Object> inTime = Map.of("DateLessThan", Map.of("aws:CurrentTime", last.toString()));
    Map<String, Object> inFolder = new HashMap<>(inTime);
    inFolder.put("StringLike", Map.of("s3:prefix", prefix));
    List<Map<String, Object>> statements =
        Stream.of(actions)
            .map(
                action ->
                    action.equals(LIST)
                        ? Map.of(
                            "Effect",
                            "Allow",
                            "Action",
                            action,
                            "Resource",
                            bucket,
                            "Condition",
                            inFolder)
                        : Map.of(
                            "Effect",
                            "Allow",
                            "Action",
                            action,
                            "Resource",
                            bucket + "/" + prefix,
                            "Condition",
                            inTime))
            .toList();
    String policy = Json.write(Map.of("Version", "2012-10-17", "Statement", statements));
    var granted = sts.assumeRole(request -> request.policy(policy)).credentials();
    return Map.of(
        "s3.access-key-id", granted.accessKeyId(),
        "s3.secret-access-key", granted.secretAccessKey(),
        "s3.session-token", granted.sessionToken(),
        "s3.session-token-expires-at-ms", Long.toString(last.toEpochMilli()));
  }

  /** The location of every object in a warehouse's bucket. */
  List<String> objects(String warehouse) {
    String bucket = URI.create(warehouse).getHost();
    return client.listObjectsV2Paginator(request -> request.bucket(bucket)).contents().stream()
        .map(S3Object::key)
        .map(key -> "s3://" + bucket + "/" + key)
        .toList();
  }
}
