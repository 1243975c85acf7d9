package dev.lockstep.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.Json;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.signer.AwsS3V4Signer;
import software.amazon.awssdk.auth.signer.params.AwsS3V4SignerParams;
import software.amazon.awssdk.http.SdkHttpFullRequest;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.regions.Region;

/** A catalog's endpoint that signs a client's requests to S3, with credentials for one table. */
final class RequestSigner implements Filter {
  private static final Pattern PATH = Pattern.compile("/v1/namespaces/([^/]*)/tables/([^/]*)/sign");

  private final Function<TableIdentifier, Map<String, String>> credentials;

  RequestSigner(Function<TableIdentifier, Map<String, String>> credentials) {
    this.credentials = credentials;
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain others)
      throws IOException, ServletException {
    Matcher path =
        PATH.matcher(URLDecoder.decode(((HttpServletRequest) request).getRequestURI(), UTF_8));
    if (!path.matches()) {
      others.doFilter(request, response);
      return;
    }
    JsonNode unsigned = Json.mapper().readTree(request.getInputStream());
    Object answer;
    try {
      answer = sign(unsigned, credentials.apply(TableIdentifier.of(path.group(1), path.group(2))));
    } catch (NoSuchTableException e) {
      ((HttpServletResponse) response).setStatus(403);
      answer = Map.of("error", Map.of("code", 403, "type", "Forbidden", "message", e.getMessage()));
    }
    response.setContentType("application/json");
    response.getOutputStream().write(Json.write(answer).getBytes(UTF_8));
  }

  @SuppressWarnings("deprecation") // Iceberg's client is built on this signer.
  private static Map<String, Object> sign(JsonNode unsigned, Map<String, String> keys) {
    SdkHttpFullRequest.Builder request =
        SdkHttpFullRequest.builder()
            .uri(URI.create(unsigned.get("uri").asText()))
            .method(SdkHttpMethod.fromValue(unsigned.get("method").asText()));
    unsigned
        .get("headers")
        .properties()
        .forEach(
            header ->
                header
                    .getValue()
                    .forEach(value -> request.appendHeader(header.getKey(), value.asText())));
    SdkHttpFullRequest signed =
        AwsS3V4Signer.create()
            .sign(
                request.build(),
                AwsS3V4SignerParams.builder()
                    .awsCredentials(
                        AwsSessionCredentials.create(
                            keys.get("s3.access-key-id"),
                            keys.get("s3.secret-access-key"),
                            keys.get("s3.session-token")))
                    .enablePayloadSigning(false)
                    .enableChunkedEncoding(false)
                    .doubleUrlEncode(false)
                    .normalizePath(false)
                    .signingRegion(Region.of(S3Server.REGION))
                    .signingName("s3")
                    .build());
    return Map.of("uri", unsigned.get("uri").asText(), "headers", signed.headers());
  }
}
