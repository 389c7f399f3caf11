<?xml version="1.0" encoding="UTF-8"?>
<!-- Lets Maven resolve one artifact, named on the command line, with its dependencies. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>coldgraph</groupId>
  <artifactId>standin</artifactId>
  <version>1</version>
  <build>
    <directory>${work}/maven</directory>
  </build>
  <dependencies>
    <dependency>
      <groupId>${wanted.group}</groupId>
      <artifactId>${wanted.artifact}</artifactId>
      <version>${wanted.version}</version>
    </dependency>
  </dependencies>
</project>
