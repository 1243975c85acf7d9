<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lockstep</groupId>
    <artifactId>lockstep</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>lockstep-optional</artifactId>
  <packaging>pom</packaging>
  <description>Jars for usrlib. Each holds one of Iceberg's modules and the client that it needs.</description>

  <modules>
    <module>azure</module>
    <module>gcs</module>
    <module>hive</module>
  </modules>

  <build>
    <finalName>${project.artifactId}</finalName>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <configuration>
            <!-- Or a second build would shade the jar that the first one shaded. -->
            <forceCreation>true</forceCreation>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <configuration>
            <artifactSet>
              <!-- The job has these. -->
              <excludes>
                <exclude>com.fasterxml.jackson.core:*</exclude>
                <exclude>org.jspecify:*</exclude>
                <exclude>org.slf4j:*</exclude>
              </excludes>
            </artifactSet>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
