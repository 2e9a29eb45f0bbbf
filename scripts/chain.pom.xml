<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars that the tests of internal/chain run. Nothing is built from this file. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>viewd</groupId>
  <artifactId>chain</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <sink>3.6.0.Final</sink>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-runtime</artifactId>
      <version>4.4.0</version>
    </dependency>
    <!-- Its tables are kept in memory, which saves 70 MB of RocksDB. -->
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-streams</artifactId>
      <version>4.4.0</version>
      <exclusions>
        <exclusion><groupId>org.rocksdb</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-postgres</artifactId>
      <version>3.7.1.Final</version>
    </dependency>
    <!-- For the JDBC sink, below. -->
    <dependency>
      <groupId>org.hibernate.orm</groupId>
      <artifactId>hibernate-agroal</artifactId>
      <version>7.2.19.Final</version>
    </dependency>
    <dependency>
      <groupId>io.agroal</groupId>
      <artifactId>agroal-pool</artifactId>
      <version>2.8</version>
    </dependency>
    <dependency>
      <groupId>io.apicurio</groupId>
      <artifactId>apicurio-registry-utils-converter</artifactId>
      <version>2.6.13.Final</version>
      <exclusions>
        <exclusion><groupId>io.apicurio</groupId><artifactId>apicurio-registry-serdes-jsonschema-serde</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
      <version>1.12.2</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.17</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.17</version>
    </dependency>
  </dependencies>

  <!-- Debezium's poms name this repository. Everything here is in Maven Central, so it is turned off. -->
  <repositories>
    <repository>
      <id>confluent</id>
      <url>https://repository.invalid/</url>
      <releases><enabled>false</enabled></releases>
      <snapshots><enabled>false</enabled></snapshots>
    </repository>
  </repositories>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <!-- The JDBC sink is of another release than the source connector, and so has a plugin folder of its own. -->
          <execution>
            <phase>validate</phase>
            <goals><goal>copy</goal></goals>
            <configuration>
              <outputDirectory>${outputDirectory}/plugins/jdbc</outputDirectory>
              <artifactItems>
                <item><groupId>io.debezium</groupId><artifactId>debezium-connector-jdbc</artifactId><version>${sink}</version></item>
                <item><groupId>io.debezium</groupId><artifactId>debezium-sink</artifactId><version>${sink}</version></item>
                <item><groupId>io.debezium</groupId><artifactId>debezium-connector-common</artifactId><version>${sink}</version></item>
                <item><groupId>io.debezium</groupId><artifactId>debezium-connect-plugins</artifactId><version>${sink}</version></item>
                <item><groupId>io.debezium</groupId><artifactId>debezium-openlineage-api</artifactId><version>${sink}</version></item>
                <item><groupId>io.debezium</groupId><artifactId>debezium-api</artifactId><version>${sink}</version></item>
                <item><groupId>io.debezium</groupId><artifactId>debezium-config</artifactId><version>${sink}</version></item>
                <item><groupId>io.debezium</groupId><artifactId>debezium-util</artifactId><version>${sink}</version></item>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
