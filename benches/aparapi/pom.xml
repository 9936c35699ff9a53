<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sunda</groupId><artifactId>aparapi</artifactId><version>1</version>
  <!-- Only used to fetch the jars. -->
  <dependencies>
    <dependency><groupId>com.aparapi</groupId><artifactId>aparapi</artifactId><version>3.0.2</version></dependency>
  </dependencies>
</project>
