plugins:
  my-plugin: true
servers:
  demo:
    url: tcp://127.0.0.1:9000
    transport: my-plugin
