version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_FIELD
    - COMMENT_RPC
    - COMMENT_SERVICE
