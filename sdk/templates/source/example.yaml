plugins:
  my-plugin: true
servers:
  demo:
    source: my-plugin
    greeting: Welcome
