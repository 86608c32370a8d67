plugins:
  my-plugin: true
servers:
  demo:
    url: http://127.0.0.1:9000/mcp
    auth: {scheme: my-plugin, token_file: /path/to/token}
