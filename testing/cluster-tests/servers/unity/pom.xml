<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.lockstep</groupId>
  <artifactId>lockstep-unity-server</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>The libraries of Unity Catalog's open server, for install-parts.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <!-- The server is built against 1.41.1, and runs on this one too. -->
        <groupId>com.linecorp.armeria</groupId>
        <artifactId>armeria-bom</artifactId>
        <version>1.35.0</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.unitycatalog</groupId>
      <artifactId>unitycatalog-server</artifactId>
      <version>0.8.0</version>
    </dependency>
  </dependencies>
</project>
