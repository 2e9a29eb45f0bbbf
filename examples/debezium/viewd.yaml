name: billing
kafka:
  brokers: [localhost:9092]
state:
  dir: data
http:
  listen: 127.0.0.1:8080
