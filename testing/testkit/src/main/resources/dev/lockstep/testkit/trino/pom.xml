<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of the tests' Trino, which shares no library version with Lockstep. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.lockstep</groupId>
  <artifactId>lockstep-test-trino</artifactId>
  <version>0</version>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.trino</groupId>
        <artifactId>trino-root</artifactId>
        <version>483</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.trino</groupId>
      <artifactId>trino-testing</artifactId>
      <version>483</version>
    </dependency>
    <dependency>
      <groupId>io.trino</groupId>
      <artifactId>trino-iceberg</artifactId>
      <version>483</version>
    </dependency>
    <dependency>
      <groupId>io.trino</groupId>
      <artifactId>trino-memory</artifactId>
      <version>483</version>
    </dependency>
    <dependency>
      <groupId>org.xerial</groupId>
      <artifactId>sqlite-jdbc</artifactId>
      <version>3.53.4.0</version>
    </dependency>
  </dependencies>
</project>
