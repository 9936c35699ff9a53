<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sunda</groupId>
  <artifactId>sunda</artifactId>
  <version>@VERSION@</version>
  <name>Sunda</name>
  <description>A Java agent that runs unmodified loops and streams on SIMD lanes or on a GPU, on Linux x86-64 and AArch64</description>
  <licenses>
    <license>
      <name>MIT</name>
    </license>
    <license>
      <name>Apache-2.0</name>
      <comments>You may choose either. META-INF/THIRD-PARTY-LICENSES.txt has the licences of what the native parts contain.</comments>
    </license>
  </licenses>
</project>
