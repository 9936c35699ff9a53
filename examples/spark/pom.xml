<!-- A Spark job. Spark's jars are copied to target/spark, for a cluster on this machine, and Sunda's to target/sunda.jar. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>pricing</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- ./x dist makes it. -->
    <sunda.repository>${project.baseUri}../../target/repository</sunda.repository>
  </properties>

  <repositories>
    <repository>
      <id>sunda</id>
      <url>${sunda.repository}</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>sunda</groupId>
      <artifactId>sunda</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.13</artifactId>
      <version>4.3.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>pricing</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <outputDirectory>target/spark/jars</outputDirectory>
              <excludeGroupIds>sunda</excludeGroupIds>
            </configuration>
          </execution>
          <execution>
            <id>sunda</id>
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <outputDirectory>target</outputDirectory>
              <includeGroupIds>sunda</includeGroupIds>
              <stripVersion>true</stripVersion>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
